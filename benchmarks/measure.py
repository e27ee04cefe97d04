"""Timing a whole process."""

import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

GENEFLOOR = str(Path(sys.executable).with_name("genefloor"))
PEERS = Path(__file__).with_name("peers")

# A child's peak memory starts from its parent's, so a small process in between does the measuring.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[2:]).pid, 0)
wall = time.perf_counter() - start
print(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, file=open(sys.argv[1], "w"))
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True, slots=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mib: float


def measure(*command: object, repeats: int = 1) -> Cost:
    """The cost of the run with the median wall time."""
    costs = []
    for _ in range(repeats):
        with tempfile.NamedTemporaryFile("r") as report:
            launch = [sys.executable, "-S", "-c", _LAUNCHER, report.name, *map(str, command)]
            done = subprocess.run(
                launch, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
            )
            if done.returncode:
                raise RuntimeError(f"{command} failed:\n{done.stderr}")
            costs.append(Cost(*map(float, report.read().split())))
    return sorted(costs, key=lambda cost: cost.wall_s)[repeats // 2]


def r_can_load(*packages: str) -> bool:
    code = "; ".join(f"library({package})" for package in packages)
    rscript = shutil.which("Rscript")
    return (
        bool(rscript) and not subprocess.run([rscript, "-e", code], capture_output=True).returncode
    )
