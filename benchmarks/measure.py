"""Timing a whole process, or one statement in a new Python process."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

GENEFLOOR = str(Path(sys.executable).with_name("genefloor"))

# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[2:]).pid, 0)
wall = time.perf_counter() - start
print(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, file=open(sys.argv[1], "w"))
sys.exit(os.waitstatus_to_exitcode(status))
"""

_SESSION = """
import sys, time, genefloor
release = genefloor.open_release()
wall, cpu = time.perf_counter(), time.process_time()
exec(sys.argv[2])
print(time.perf_counter() - wall, time.process_time() - cpu, file=open(sys.argv[1], "w"))
"""


@dataclass(frozen=True, slots=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mib: float


def measure(command: Sequence[object]) -> Cost:
    with tempfile.NamedTemporaryFile("r") as report:
        launch = [sys.executable, "-S", "-c", _LAUNCHER, report.name, *map(str, command)]
        done = subprocess.run(launch, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        if done.returncode:
            raise RuntimeError(f"{launch[5:25]} failed:\n{done.stderr}")
        return Cost(*map(float, report.read().split()))


def measure_statement(code: str) -> Cost:
    """The time of `code`, run with `release` open, and the peak memory of its whole process."""
    with tempfile.NamedTemporaryFile("r") as report:
        process = measure([sys.executable, "-c", _SESSION, report.name, code])
        wall, cpu = map(float, report.read().split())
    return replace(process, wall_s=wall, cpu_s=cpu)


def succeeds(*command: str) -> bool:
    if not shutil.which(command[0]):
        return False
    return not subprocess.run(command, capture_output=True).returncode
