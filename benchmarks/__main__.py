"""Time every feature through each interface, beside its peer and the cost of reading its input.

All inputs are simulated from the seed. The large size needs about 30 GB of scratch space.
"""

import argparse
import os
import re
import tempfile
from contextlib import chdir
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from benchmarks.jobs import timings
from benchmarks.summary import summary
from benchmarks.workloads import cells, genome, libraries

SIZES = {"small": 0.05, "usual": 1, "large": 10}
WORKLOADS = {"libraries": libraries.jobs, "genome": genome.jobs, "cells": cells.jobs}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--only", default="", metavar="REGEX", help="time the jobs of these names")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--out", type=Path, help="write every measurement to this TSV file")
    options = parser.parse_args()
    out, rows = options.out and options.out.absolute(), []
    os.environ["GENEFLOOR_STORE"] = "store"
    for size in options.sizes:
        # At the large size the peers would need hours, and TREG over 100 GiB.
        with_peers = size != "large" and not options.no_peers
        for workload in options.workloads:
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                for job in WORKLOADS[workload](options.seed, SIZES[size]):
                    if not re.search(options.only, job.name):
                        continue
                    for through, cost in timings(job, with_peers):
                        print(size, job.name, through, cost or "missing", sep="\t", flush=True)
                        row = {"size": size, "job": job.name, "through": through}
                        rows.append(row | (asdict(cost) if cost else {}))
                    if out:
                        pd.DataFrame(rows).to_csv(out, sep="\t", index=False)
    print(f"\n{summary(pd.DataFrame(rows))}")


main()
