"""Damaged and oversized files end in our own error, and nothing is lost or half written."""

import gzip
import random
import subprocess
import sys

import pytest

import genefloor
from genefloor import InputError
from genefloor.formats.cells import as_counts
from genefloor.formats.matrices import open_matrix

from support.running import files_of
from support.samples import mutated, sample_files

CONTAINERS = {".h5", ".h5ad", ".loom", ".xlsx", ".parquet", ".json", ".gz"}


@pytest.fixture
def samples(demo, demo_store, tmp_path):
    paths = sample_files(demo, tmp_path / "samples")
    assert genefloor.inspect(paths).problem.isna().all()
    return paths


def test_fuzzed_text_gives_a_result_or_our_error(samples):
    """`inspect` runs each file's own reader, and turns only an InputError into `problem`."""
    chance, outcomes = random.Random(0), set()
    for path in (path for path in samples if path.suffix not in CONTAINERS):
        content = path.read_bytes()
        for _ in range(25):
            path.write_bytes(mutated(content, chance))
            outcomes.add(genefloor.inspect(path).problem.isna()[0])
            if path.name == "european.csv":
                try:
                    with open_matrix(path) as matrix:
                        [as_counts(block, matrix) for block in matrix.blocks(9, path.parent)]
                except InputError as error:
                    assert path.name in str(error)
        path.write_bytes(content)
    assert outcomes == {True, False}


def test_a_truncated_file_of_each_format_exits_2_by_name(run, samples, tmp_path):
    (out := tmp_path / "out.tsv").write_text("old")
    for path in samples:
        content = path.read_bytes()
        whole = content if path.suffix in CONTAINERS else gzip.compress(content)
        path.write_bytes(whole[: len(whole) * 2 // 3])
        assert path.name in run("inspect", path, "--out", out, status=2).err
        path.write_bytes(content)
    assert out.read_text() == "old" and not list(tmp_path.glob(".*"))


def test_commands_leave_no_trace_of_a_truncated_input(run, demo, demo_store, tmp_path):
    def cut(name):
        content = (demo / name).read_bytes()
        (path := tmp_path / name.replace("/", "_")).write_bytes(content[: len(content) // 2 - 3])
        return path

    (out := tmp_path / "out.tsv").write_text("old")
    labels = "--species", "s", "--tissue", "brain", "--cell-type", "cell_type"
    genome, genes = demo / "genome.fa.gz", demo / "annotation.gtf"
    commands = [
        (cut("new_liver/abundance.tsv"), "call", "simulated", "--out", out),
        (cut("bulk.tsv"), "deconvolve", "--out", out, "simulated-brain"),
        (cut("cells.h5ad"), "build", "dataset", *labels, "d"),
        (cut("genome.fa.gz"), "build", "candidates", "s", "--annotation", genes, "--genome"),
        (cut("annotation.gtf"), "build", "candidates", "s", "--genome", genome, "--annotation"),
    ]
    before = files_of(tmp_path)
    for path, *command in commands:
        assert path.name in run(*command, path, status=2).err
    assert files_of(tmp_path) == before


def test_no_output_replaces_an_input(run, samples):
    folder = samples[0].parent
    before = files_of(folder)
    for out, *command in [
        ("features.tsv", "call-cells", "simulated", folder / "matrix.mtx", "--cell-type", "t"),
        ("a.tsv", "inspect", folder / "sheet.csv"),
        ("a.tsv", "call", "simulated", "--sheet", folder / "sheet.csv"),
        (
            "list.txt",
            "deconvolve",
            "simulated-brain",
            folder / "a.xlsx",
            "--genes",
            folder / "list.txt",
        ),
        ("calls.csv", "merge", folder / "calls.csv"),
    ]:
        assert "also an input" in run(*command, "--out", folder / out, status=2).err
    assert files_of(folder) == before


CAPPED = """
import resource, sys
from genefloor.cli import main
resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60,) * 2)
main(sys.argv[1:])
"""


def test_limits_hold_under_a_cap_on_memory_and_time(tmp_path):
    """Each file unpacks to 3 GB, twice the cap."""
    header = b"target_id\tlength\teff_length\test_counts\ttpm\n"
    rows, line = gzip.compress(b"t\t9\t9\t1\t1\n" * 10**6), gzip.compress(b"x" * 10**7)
    (tmp_path / "rows.tsv.gz").write_bytes(gzip.compress(header) + rows * 300)
    (tmp_path / "late.tsv.gz").write_bytes(
        gzip.compress(header + b"t\t9\t9\t1\t1\n" * 99) + line * 300
    )
    edited = gzip.compress(b"t\t9\t9,5\t1\t1\n" * 10**6)
    (tmp_path / "rows_edited.tsv.gz").write_bytes(gzip.compress(header) + edited * 300)
    (tmp_path / "line.gtf.gz").write_bytes(line * 300)
    command = [sys.executable, "-c", CAPPED, "inspect", *sorted(tmp_path.glob("*.gz"))]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == 2, ended.stderr
    late, first, *many = ended.stderr.splitlines()
    assert "line 101: longer than the limit of 16 MB" in late and "line 1: longer" in first
    assert ["more than 5,000,000 targets" in line for line in many] == [True, True]
