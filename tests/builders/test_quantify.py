import gzip

import numpy as np
import pytest

import genefloor

from support.references import HUMAN_LIBRARIES
from support.running import read_tsv


def test_real_reads_to_merged_calls(data, program, run, tmp_path):
    program("kallisto")
    folder, out = data / "intergenic/human_chr1", tmp_path / "q"
    transcripts = [folder / "cdna.fa.gz", folder / "ncrna.fa.gz"]
    genefloor.build_candidates(
        "h",
        genome=folder / "genome.fa.gz",
        annotation=folder / "spans.gtf.gz",
        transcripts=transcripts,
    )
    rows = [
        f"{n},{folder}/{n}_R1.fastq.gz,{folder}/{n}_R2.fastq.gz,airway" for n in HUMAN_LIBRARIES
    ]
    (tmp_path / "reads.csv").write_text("\n".join(["library,fastq_1,fastq_2,tissue", *rows]))
    run("quantify", "h", "--sheet", tmp_path / "reads.csv", "--out", out)
    ours, theirs = (
        read_tsv(path, index_col=0).est_counts
        for path in (out / "SRR1039508/abundance.tsv", folder / "SRR1039508.abundance.tsv.gz")
    )
    np.testing.assert_allclose(ours[theirs.index], theirs, rtol=0.02, atol=1)
    sheet = ["--sheet", out / "libraries.tsv"]
    run("build", "reference", "h", *sheet)
    run("call", "h", *sheet, "--out", tmp_path / "calls.tsv")
    merged = run("merge", tmp_path / "calls.tsv", *sheet, "--by", "tissue").table
    assert set(merged.n_libraries) == {3}
    assert (merged.call == "present").sum() > 50


@pytest.fixture
def sheet(demo_store, run, tmp_path):
    """Single reads of 40 bases from one transcript, whole and cut short."""
    run("export", "targets", "simulated", "--out", tmp_path / "t.fa")
    bases = (tmp_path / "t.fa").read_text().split()[1]
    reads = "".join(f"@r{i}\n{bases[250 + i : 290 + i]}\n+\n{'I' * 40}\n" for i in range(50))
    (tmp_path / "a.fq").write_text(reads)
    (tmp_path / "cut.fq.gz").write_bytes(gzip.compress(reads[:-60].encode()))
    (tmp_path / "s.csv").write_text("library,fastq_1\na,a.fq\ncut,cut.fq.gz\n")
    return tmp_path / "s.csv"


def test_short_single_reads_and_resuming(sheet, program, run, tmp_path):
    program("kallisto")
    command = ["quantify", "simulated", "--sheet", sheet, "--out", tmp_path / "q"]
    first = run(*command, status=3)
    assert "Library cut failed" in first.err
    assert first.table.iloc[0][["k", "n_aligned", "reused"]].tolist() == [15, 50, False]
    assert run(*command, status=3).table.reused[0]
    (tmp_path / "a.fq").write_text((tmp_path / "a.fq").read_text() * 2)
    changed = run(*command, status=3)
    assert changed.table.n_aligned[0] == 100
    assert "Building the index" not in changed.err


def test_without_kallisto(sheet, run, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (
        "apt install kallisto"
        in run("quantify", "simulated", "--sheet", sheet, "--out", tmp_path / "q", status=2).err
    )
