import gzip

import numpy as np
import pandas as pd
import pytest

import genefloor

from support.references import HUMAN_LIBRARIES, expected, import_simulated_reference, import_tables
from support.running import read_tsv


def assert_calls_are_the_papers(calls, in_r):
    genes = in_r[in_r.type == "genic"].set_index("id")
    calls = calls.set_index("gene_id")
    assert sorted(calls.index) == sorted(genes.index)
    calls = calls.loc[genes.index]
    np.testing.assert_allclose(calls.p_value, genes.p_paper.fillna(1), rtol=0, atol=1e-9)
    np.testing.assert_allclose(calls.tpm, genes.tpm, rtol=1e-9)
    assert calls.call.tolist() == genes.call_paper.tolist()


def test_human_from_genome_to_calls(data, run, tmp_path):
    folder = data / "intergenic/human_chr1"
    libraries = [folder / f"{name}.abundance.tsv.gz" for name in HUMAN_LIBRARIES]
    inputs = ["--genome", folder / "genome.fa.gz", "--annotation", folder / "spans.gtf.gz"]
    inputs += ["--transcripts", folder / "cdna.fa.gz", "--transcripts", folder / "ncrna.fa.gz"]
    run("build", "candidates", "human", *inputs)
    run("build", "reference", "human", *libraries)
    run("release", "publish", "r1")

    calls = run("call", "HUMAN", *libraries, "--summary", tmp_path / "summary.tsv").table

    for name in HUMAN_LIBRARIES:
        assert_calls_are_the_papers(calls[calls.library == name], expected(data, f"calls.{name}"))
    summary, in_r = read_tsv(tmp_path / "summary.tsv"), expected(data, "summary.human_chr1")
    np.testing.assert_allclose(summary.matt, in_r.cutoff_paper, rtol=1e-9)
    np.testing.assert_allclose(summary.coding_present, in_r.coding_paper / in_r.n_coding)
    assert summary.n_regions_with_reads.tolist() == in_r.n_intergenic_nonzero.tolist()
    assert set(summary.release) == {"r1"}
    assert "few_coding_reads" in summary["flags"].iloc[2]


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_simulated_libraries(data, tmp_path, number):
    import_simulated_reference(data, tmp_path)
    library = data / f"intergenic/simulated_A/lib{number}.reference.abundance.tsv.gz"
    calls = genefloor.open_release().call("sim", library)
    assert_calls_are_the_papers(calls, expected(data, f"calls.simA_lib{number}"))


def test_salmon_columns_are_read_by_name(data):
    folder = data / "intergenic/human_chr1"
    import_tables("human", folder)
    salmon = read_tsv(folder / "SRR1039508.quant.sf.gz")
    genes = salmon.Name.map(read_tsv(folder / "tx2gene.tsv.gz", index_col="TXNAME").GENEID)
    calls = genefloor.open_release().call("human", folder / "SRR1039508.quant.sf.gz")
    sums = salmon.groupby(genes)[["NumReads", "TPM"]].sum().loc[calls.gene_id]
    np.testing.assert_allclose(calls[["counts", "tpm"]], sums)


def test_the_worm_library_has_too_little_background(data, run):
    import_tables("worm", data / "intergenic/celegans")
    result = run("call", "worm", data / "intergenic/celegans/abundance.tsv.gz", status=2)
    assert "Library celegans failed: 2,031 of 4,277 reference regions" in result.err
    assert "8 have reads, which is too little background" in result.err
    assert not result.out


@pytest.fixture
def library(demo, demo_store):
    return read_tsv(demo / "new_liver/abundance.tsv")


def saved(table, path):
    table.to_csv(path, sep="\t", index=False, na_rep="-nan")
    return path


def is_region(table):
    return table.target_id.str.startswith("chr")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t[~is_region(t)], "0 of "),
        (lambda t: t.assign(length=t.length + is_region(t)), "regions differ in length"),
        (lambda t: t.assign(est_counts=np.log2(t.est_counts + 1)), "look logged"),
        (lambda t: t.assign(tpm=np.log2(t.tpm + 1)), "look logged"),
        (lambda t: t.assign(est_counts=0, tpm=np.nan), "no reads"),
        (lambda t: t.assign(tpm=t.tpm.mask(is_region(t), 2.0)), "the same TPM"),
        (lambda t: t.assign(tpm=t.tpm.mask(is_region(t), 0.0)), "background not estimable: 0"),
        (lambda t: t.assign(target_id=t.target_id.str.replace("SIMT", "X")), "Check the species"),
        (lambda t: pd.concat([t, t.head(1)]), "more than once"),
    ],
)
def test_a_bad_library_fails_by_name(run, library, tmp_path, spoil, message):
    good, bad = saved(library, tmp_path / "good.tsv"), saved(spoil(library), tmp_path / "bad.tsv")
    alone = run("call", "simulated", bad, "--out", tmp_path / "calls.tsv", status=2)
    assert "Library bad failed" in alone.err
    assert message in alone.err
    assert not (tmp_path / "calls.tsv").exists()

    batch = run("call", "simulated", bad, good, "--summary", tmp_path / "summary.tsv", status=3)
    assert set(batch.table.library) == {"good"}
    assert read_tsv(tmp_path / "summary.tsv").status.tolist() == ["failed", "ok"]


def test_a_truncated_gzip_is_named(run, demo, demo_store, tmp_path):
    packed = gzip.compress((demo / "new_liver/abundance.tsv").read_bytes())
    (tmp_path / "cut.tsv.gz").write_bytes(packed[:-200])
    result = run("call", "simulated", tmp_path / "cut.tsv.gz", status=2)
    assert "cut.tsv.gz is truncated" in result.err


def test_rows_are_joined_by_id_and_missing_genes_are_not_measured(library, tmp_path):
    release = genefloor.open_release()
    whole = release.call("simulated", saved(library, tmp_path / "a.tsv"))
    partial = release.call("simulated", saved(library[2:][::-1], tmp_path / "a.tsv"))
    assert partial.call[0] == "not_measured"
    assert np.isnan(partial.p_value[0])
    pd.testing.assert_frame_equal(partial[1:], whole[1:])


def test_only_reference_regions_form_the_background(library, tmp_path):
    release = genefloor.open_release()
    other = release.regions("simulated", "other").region_id
    assert len(other)
    whole = release.call("simulated", saved(library, tmp_path / "a.tsv"))
    cut = saved(library[~library.target_id.isin(other)], tmp_path / "a.tsv")
    pd.testing.assert_frame_equal(release.call("simulated", cut), whole)


def test_an_input_is_never_overwritten(run, library, tmp_path):
    path = saved(library, tmp_path / "a.tsv")
    assert "also an input" in run("call", "simulated", path, "--out", path, status=2).err
    pd.testing.assert_frame_equal(read_tsv(path), library)


def test_a_sheets_problems_come_together(run, demo_store, tmp_path):
    (tmp_path / "sheet.csv").write_text("library,path\na,x.tsv\na,y.tsv\n")
    result = run("call", "simulated", "--sheet", tmp_path / "sheet.csv", status=2)
    assert "3 problems" in result.err
