from itertools import islice

import numpy as np
import pandas as pd
import pytest

import genefloor
from benchmarks.call_accuracy import chr1

from support.references import HUMAN_LIBRARIES, expected, import_simulated_reference, import_tables
from support.running import read_tsv


@pytest.fixture(params=["simA", "human_chr1"])
def batch(request, data, tmp_path):
    """The set's name, its sheet, and R's calls for each library."""
    if request.param == "simA":
        import_simulated_reference(data, tmp_path, "s")
        files = {f"simA_lib{n}": f"simulated_A/lib{n}.reference" for n in (1, 2, 3, 4)}
    else:
        import_tables("s", data / "intergenic/human_chr1")
        files = {name: f"human_chr1/{name}" for name in HUMAN_LIBRARIES}
    paths = [data / f"intergenic/{file}.abundance.tsv.gz" for file in files.values()]
    sheet = pd.DataFrame({"library": list(files), "path": paths, "w": range(1, len(files) + 1)})
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    in_r = {
        name: expected(data, f"calls.{name}").query("type == 'genic'").set_index("id")
        for name in files
    }
    return request.param, tmp_path / "sheet.csv", pd.concat(in_r)


def called(batch, **options):
    _, sheet, in_r = batch
    calls = genefloor.open_release().call("s", sheet=sheet, **options)
    return calls.set_index(["library", "gene_id"]).loc[in_r.index], in_r


def test_bgeecall_and_its_correction(batch):
    calls, in_r = called(batch, method="bgeecall", correction="bh")
    np.testing.assert_allclose(calls.p_value, in_r.p_now, rtol=0, atol=1e-9)
    np.testing.assert_allclose(calls.q_value, in_r.p_now_bh, rtol=0, atol=1e-9)
    assert (calls.call == "present").equals(in_r.p_now_bh <= 0.05)


def test_q_values(batch):
    calls, in_r = called(batch, method="qvalue")
    np.testing.assert_allclose(calls.q_value, in_r.q, rtol=0, atol=0.001)


def test_ratio_calls_are_the_peers_but_never_without_reads(batch):
    calls, in_r = called(batch, method="ratio")
    assert calls.call.tolist() == in_r.call_ratio.where(in_r.tpm > 0, "absent").tolist()
    if batch[0] == "human_chr1":
        assert ((in_r.call_ratio == "present") & (in_r.tpm == 0)).sum() > 100


def test_merges(batch, data):
    name, sheet, in_r = batch
    calls = (
        genefloor.open_release()
        .call("s", sheet=sheet, method="bgeecall")
        .sample(frac=1, random_state=1)
    )
    merges = expected(data, f"merge.{name}").set_index("id")
    q_calls = in_r.rename_axis(["library", "gene_id"]).reset_index()
    q_calls = q_calls.assign(q_value=q_calls.q, call=q_calls.call_q, method="qvalue")
    results = {
        "bh_now": genefloor.open_release().merge(calls),
        "fdr_inverse": genefloor.open_release().merge(q_calls),
    }
    for method in ("mean", "median"):
        results[f"{method}_now"] = genefloor.open_release().merge(calls, method=method)
        results[f"weighted_{method}_now"] = genefloor.open_release().merge(
            calls, method=method, sheet=sheet, weights="w"
        )
    for column, result in results.items():
        theirs = merges.loc[result.gene_id]
        np.testing.assert_allclose(result.score, theirs[column], rtol=0, atol=1e-9, err_msg=column)
        assert result.call.tolist() == theirs[f"call_{column}"].tolist()


def test_bgeecalls_own_files(batch, data, run, tmp_path):
    name, sheet, in_r = batch
    run("call", "s", "--sheet", sheet, "--method", "bgeecall", "--bgeecall", tmp_path / "b")
    summary = expected(data, f"summary.{name}").iloc[0]
    ours = read_tsv(tmp_path / "b" / summary.library / "gene_level_abundance+calls.tsv")
    theirs = in_r.loc[summary.library].loc[ours.id]
    assert " ".join(ours) == "id abundance counts length biotype type zScore pValue call"
    np.testing.assert_allclose(
        ours[["abundance", "length", "zScore"]],
        theirs[["tpm_genic_only", "length", "z_now"]],
        1e-7,
        1e-9,
    )
    info = read_tsv(tmp_path / "b" / summary.library / "gene_cutoff_info_file.tsv", index_col=0)
    np.testing.assert_allclose(
        info.loc[["cutoffTPM", "meanIntergenic", "sdIntergenic", "numberPresentCoding"]].iloc[:, 0],
        summary[["cutoff_now", "mean_now", "sd_now", "coding_now"]].astype(float),
    )


def test_counts_keeps_its_rate_in_the_libraries_with_dna(data):
    rows = islice(chr1(data / "intergenic/human_dna_chr1"), 8)
    for row in rows:
        paper, counts = (float(row[method].split()[0]) for method in ("pvalue", "counts"))
        if row["Features"] == "silent genes":
            assert counts < 0.07 < paper
        elif row["Features"] == "active genes":
            assert counts >= paper


def test_only_the_libraries_with_dna_are_flagged(data, run, tmp_path):
    folder = data / "intergenic/human_dna_chr1"
    import_tables("h", folder)
    run(
        "call",
        "h",
        *folder.glob("*.abundance.tsv.gz"),
        "--summary",
        tmp_path / "s.tsv",
        "--report",
        tmp_path / "r.html",
    )
    summary = read_tsv(tmp_path / "s.tsv")
    flagged = summary.library[summary["flags"].str.contains("high_background", na=False)]
    assert sorted(flagged) == ["CD1Aneg_m2_1", "CD1Aneg_m3_1"]
    assert f"high_background:</b> {', '.join(flagged)}." in (tmp_path / "r.html").read_text()
