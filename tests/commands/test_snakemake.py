import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from support.hosting import static_host
from support.running import read_tsv

SNAKEFILE = Path(__file__).parents[2] / "docs/examples/Snakefile"


def test_the_example_workflow_gives_the_commands_result(run, demo, demo_store, tmp_path):
    pytest.importorskip("snakemake")
    sheet, work = demo / "libraries.tsv", tmp_path / "work"
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with static_host(demo / "store") as host:
        config = [f"source={host.url}", "release=demo", "species=simulated", f"sheet={sheet}"]
        done = subprocess.run(
            [sys.executable, "-m", "snakemake", "-c2", "-s", SNAKEFILE, "-d", work, "-C", *config],
            env=os.environ | {"PATH": search_path, "XDG_CACHE_HOME": str(tmp_path)},
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr

    run("call", "simulated", "--sheet", sheet, "--out", tmp_path / "calls.tsv")
    merged = run("merge", tmp_path / "calls.tsv", "--sheet", sheet, "--by", "tissue").table
    pd.testing.assert_frame_equal(read_tsv(work / "merged.tsv"), merged)
