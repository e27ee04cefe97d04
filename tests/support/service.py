import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from os import environ
from pathlib import Path

import httpx


@dataclass
class Server:
    """`scratch` is its folder for temporary files, and `log` its stderr."""

    url: str
    scratch: Path
    log: Path
    http: httpx.Client

    def get(self, route, status=200, headers=None, **asked):
        answer = self.http.get(route, params=asked or None, headers=headers)
        assert answer.status_code == status, answer.text
        return answer

    def post(self, route, files, status=200, **asked):
        answer = self.http.post(route, params=asked, files=files)
        assert answer.status_code == status, answer.text
        return answer

    def rows(self, route, **asked):
        return self.get(route, **asked).json()["rows"]


@contextmanager
def running_server(store, folder, *options):
    """`genefloor serve` on a free port of loopback."""
    (scratch := folder / "scratch").mkdir(parents=True)
    command = [sys.executable, "-m", "genefloor", "serve", "--store", store, "--port", "0"]
    settings = environ | {"TMPDIR": str(scratch), "GENEFLOOR_CACHE": str(folder / "cache")}
    with (
        (log := folder / "log").open("w") as stream,
        subprocess.Popen([*command, *options], stderr=stream, env=settings) as process,
    ):
        try:
            while not (found := re.search(r"at (http://127.0.0.1:\d+)/ until", log.read_text())):
                try:
                    process.wait(0.05)
                except subprocess.TimeoutExpired:
                    continue
                raise AssertionError(log.read_text())
            with httpx.Client(base_url=f"{found[1]}/v1/", trust_env=False, timeout=120) as http:
                yield Server(found[1], scratch, log, http)
        finally:
            process.terminate()
    assert "Traceback" not in log.read_text(), log.read_text()
