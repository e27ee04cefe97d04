"""Kill builds, publications and pulls at random moments, and check the stores after each.

Usage: python -m benchmarks.kills [--kills 100] [--seed 1]
"""

import argparse
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import genefloor
from genefloor.demo.tour import run_demo

RECIPE = """
[[dataset]]
name = "round {round}"
matrix = "cells.h5ad"
species = "simulated"
tissue = "brain"
cell_type = "cell_type"
"""

# The clock starts once everything is imported, so that kills land in the work and not in start-up.
_COMMAND = """
import sys, pandas, pooch, filelock, pyarrow.acero, genefloor.cli, genefloor.api.recipes
import genefloor.resource.pulling, genefloor.resource.remote
print(flush=True)
genefloor.cli.main(sys.argv[1:])
"""


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def run(arguments: list[object], kill_after: float | None = None) -> tuple[int, float]:
    """Run a command; return its exit status and how long it worked."""
    command = [sys.executable, "-c", _COMMAND, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        start = time.perf_counter()
        try:
            errors = process.communicate(timeout=kill_after)[1]
            assert process.returncode == 0, errors.decode()
        except subprocess.TimeoutExpired:
            process.kill()
        return process.wait(), time.perf_counter() - start


def survive_kills(folder: Path, n_kills: int, seed: int) -> Counter[str]:
    """Raise if a listed release fails to verify, a command fails, or finished work is lost."""
    run_demo(folder)
    rng, store, mirror = random.Random(seed), folder / "store", folder / "mirror"
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietHandler, directory=store))
    server.handle_error = lambda *_: None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    kills: Counter[str] = Counter()
    durations: dict[str, float] = {}
    number = 0
    while kills.total() < n_kills:
        number += 1
        (folder / "recipe.toml").write_text(RECIPE.format(round=number))
        commands = {
            "build": ["build", "recipe", folder / "recipe.toml", "--jobs", 1, "--store", store],
            "publish": ["release", "publish", f"killed{number}", "--store", store],
            "pull": [
                "release",
                "pull",
                f"http://127.0.0.1:{server.server_port}",
                "--store",
                mirror,
            ],
        }
        for name, arguments in commands.items():
            if name in durations:
                kills[name] += run(arguments, rng.uniform(0, durations[name]))[0] != 0
                _verify_listed(store, mirror)
            if name == "publish":
                arguments[2] = f"r{number}"
            seconds = run(arguments)[1]
            durations[name] = min(seconds, durations.get(name, seconds) * 1.2)
        assert len(genefloor.open_release(mirror).list("datasets")) == number + 1
    server.shutdown()
    server.server_close()
    return kills


def _verify_listed(*stores: Path) -> None:
    for store in stores:
        for name in genefloor.list_releases(store).release:
            genefloor.open_release(store, name).verify()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        survived = survive_kills(Path(scratch), options.kills, options.seed)
    print(f"Every listed release verified after each kill: {dict(survived)}")
