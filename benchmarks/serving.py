"""Starting the service on loopback, and timing one request to it."""

import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import psutil

from benchmarks.measure import GENEFLOOR, Cost


@contextmanager
def server(store: Path) -> Iterator[tuple[int, psutil.Process]]:
    """Yield the port and the process, once it has read ahead and is idle."""
    command = [GENEFLOOR, "serve", "--store", str(store), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as started:
        try:
            port = int(re.search(r":(\d+)/", started.stderr.readline())[1])
            threading.Thread(target=sys.stderr.writelines, args=(started.stderr,)).start()
            process = psutil.Process(started.pid)
            while _is_busy(process) or not process.children():
                pass
            yield port, process
        finally:
            started.terminate()


def measure_request(port: int, process: psutil.Process, route: str, files: dict[str, str]) -> Cost:
    """A POST if there are files. CPU and memory are the server's, with its workers."""
    with ExitStack() as stack:
        sender = stack.enter_context(httpx.Client(trust_env=False, timeout=600))
        sent = {field: stack.enter_context(Path(path).open("rb")) for field, path in files.items()}
        address, cpu = f"http://127.0.0.1:{port}/v1/{route}", _cpu_seconds(process)
        answer = sender.request("POST" if sent else "GET", address, files=sent or None)
    answer.raise_for_status()
    statuses = (Path(f"/proc/{each.pid}/status").read_text() for each in _family(process))
    peak_kib = sum(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) for status in statuses)
    return Cost(answer.elapsed.total_seconds(), _cpu_seconds(process) - cpu, peak_kib / 1024)


def _is_busy(process: psutil.Process) -> bool:
    before = _cpu_seconds(process)
    time.sleep(0.5)
    return _cpu_seconds(process) - before > 0.02


def _family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def _cpu_seconds(process: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:4]) for each in _family(process))
