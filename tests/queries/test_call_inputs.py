import json

import h5py
import numpy as np
import pandas as pd
import pytest

import genefloor
from genefloor.formats.abundances import read_abundances
from genefloor.formats.libraries import find_libraries

from support.running import read_tsv


@pytest.fixture
def release(demo_store):
    return genefloor.open_release()


@pytest.fixture
def library(demo):
    return read_tsv(demo / "new_liver/abundance.tsv")


@pytest.fixture
def by_gene(library):
    ids = library.target_id.str.replace(r"SIMT(\d+)[ab]", r"SIMG\1", regex=True)
    return library.groupby(ids.rename("Geneid")).agg(
        Length=("length", "max"), a=("est_counts", "sum")
    )


def test_hdf5_and_rsem_give_kallistos_calls(release, library, demo, tmp_path):
    with h5py.File(tmp_path / "abundance.h5", "w") as file:
        file["est_counts"], file["aux/ids"] = library.est_counts, library.target_id.to_numpy("S")
        file["aux/lengths"], file["aux/eff_lengths"] = library.length, library.eff_length
    rsem = library.set_axis(
        ["transcript_id", "length", "effective_length", "expected_count", "TPM"], axis=1
    )
    rsem.assign(gene_id="g", IsoPct=0).to_csv(
        tmp_path / "r.isoforms.results", sep="\t", index=False
    )
    plain = release.call("simulated", demo / "new_liver")
    for path in (tmp_path, tmp_path / "r.isoforms.results"):
        np.testing.assert_allclose(
            release.call("simulated", path).p_value, plain.p_value, atol=1e-9
        )


def test_real_rsem_and_featurecounts(data):
    folder = data / "intergenic/formats"
    for kind, prefix in (("genes", "ENSG"), ("isoforms", "ENST")):
        library = read_abundances(folder / f"rsem.{kind}.results.gz")
        assert library.ids[0].as_py().startswith(prefix)
        np.testing.assert_allclose(
            library.tpm, read_tsv(folder / f"rsem.{kind}.results.gz").TPM, atol=0.02
        )
    found = find_libraries(folder / "featurecounts_fly.txt.gz")
    assert [library.name for library in found] == ["sample1", "sample2"]
    second = read_abundances(found[1].path, found[1].column)
    assert (second.length[0], second.counts[0]) == (1880, 2)


def test_count_tables_agree_however_they_are_laid_out(release, by_gene, tmp_path):
    table = by_gene.assign(b=by_gene.a * 2)
    table.to_csv(tmp_path / "full.tsv", sep="\t")
    (tmp_path / "edited.csv").write_text("Counts\n\n" + table[["a", "b"]].to_csv(sep=";"))
    (tmp_path / "a.htseq").write_text(
        by_gene.a.to_csv(sep="\t", header=False) + "__no_feature\t99999999\n"
    )
    full = release.call("simulated", tmp_path / "full.tsv")
    assert full.query("library == 'a'").counts.tolist() == by_gene.a.filter(like="SIMG").tolist()
    pd.testing.assert_frame_equal(release.call("simulated", tmp_path / "edited.csv"), full)
    pd.testing.assert_frame_equal(
        release.call("simulated", tmp_path / "a.htseq"), full.query("library == 'a'")
    )


def test_star_needs_its_strand(run, release, by_gene, tmp_path):
    rows = by_gene.assign(z=0)[["a", "z", "a"]].to_csv(sep="\t", header=False)
    (tmp_path / "s.tab").write_text("N_unmapped\t9\t9\t9\n" + rows)
    assert "strandedness" in run("call", "simulated", tmp_path / "s.tab", status=2).err
    (tmp_path / "sheet.csv").write_text("library,path,column\ns,s.tab,reverse\n")
    calls = release.call("simulated", sheet=tmp_path / "sheet.csv")
    assert calls.counts.sum() == by_gene.a.filter(like="SIMG").sum()


def test_a_table_without_regions_needs_a_method_chosen(run, release, by_gene, tmp_path):
    by_gene.filter(like="SIMG", axis=0).to_csv(path := tmp_path / "t.csv")
    assert "--method zfpkm" in run("call", "simulated", path, status=2).err
    result = run("call", "simulated", path, "--method", "tpm", "--cutoff", 50)
    assert "no error rate" in result.err
    assert (result.table.call == "present").equals(result.table.tpm >= 50)
    np.log2(by_gene[["a"]] + 1).to_csv(path)
    assert "logged" in run("call", "simulated", path, "--method", "tpm", status=2).err


def test_a_cause_that_libraries_share_is_not_repeated(run, demo_store, by_gene, tmp_path):
    genes = by_gene.filter(like="SIMG", axis=0)
    genes.assign(b=genes.a).to_csv(path := tmp_path / "t.csv")
    assert "Library b failed: as a did." in run("call", "simulated", path, status=2).err


def test_transcripts_and_protocols(release, library, demo):
    calls = release.call("simulated", demo / "new_liver", level="transcript")
    assert (
        calls.counts.tolist()
        == library.set_index("target_id").est_counts[calls.transcript_id].tolist()
    )
    polya = release.call("simulated", demo / "new_liver", level="transcript", protocol="poly(A)")
    is_blind = (calls.call == "absent") & (calls.biotype == "lncRNA")
    assert is_blind.any()
    assert polya.call.equals(calls.call.mask(is_blind, "not_assessable"))


def test_matrix_multiqc_and_outliers(release, library, tmp_path):
    paths = [tmp_path / f"{name}.tsv" for name in ("a", "b", "c", "d", "<i>e")]
    for path in paths:
        scale = np.where(library.target_id.str.startswith("chr") & (path == paths[-1]), 50, 1)
        library.assign(tpm=library.tpm * scale).to_csv(path, sep="\t", index=False)
    files = {
        "out": tmp_path / "o.tsv",
        "matrix": tmp_path / "m.tsv",
        "multiqc": tmp_path / "g_mqc.json",
    }
    summary = release.write_calls("simulated", paths, **files)
    assert summary["flags"].tolist() == ["", "", "", "", "outlier"]
    long, matrix = read_tsv(files["out"]), read_tsv(files["matrix"])
    assert matrix["<i>e"].tolist() == long.query("library == '<i>e'").call.tolist()
    assert json.loads(files["multiqc"].read_text())["data"]["a"]["matt"] == summary.matt[0]
    assert "<i>" not in release.call_report("simulated", paths[-1])
