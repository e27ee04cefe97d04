import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import genefloor

from support.running import read_tsv


@pytest.fixture
def sheet(demo, demo_store):
    return demo / "libraries.tsv"


@pytest.fixture
def calls(sheet):
    return genefloor.open_release().call("simulated", sheet=sheet)


@pytest.mark.parametrize("name", ["c.tsv", "c.csv.gz", "c.parquet", "c.parquet.gz", "c.json"])
def test_every_format_merges_alike(calls, sheet, tmp_path, name):
    genefloor.open_release().write_calls("simulated", sheet=sheet, out=tmp_path / name)
    pd.testing.assert_frame_equal(
        genefloor.merge(tmp_path / name, sheet=sheet, by="Tissue"),
        genefloor.merge(calls, sheet=sheet, by="Tissue"),
    )


def test_edited_files_and_one_library(calls, tmp_path):
    one = calls.query("library == 'liver1'")
    (tmp_path / "c.csv").write_text(
        "Calls\n" + one[::-1].rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False)
    )
    assert genefloor.merge(tmp_path / "c.csv").score.tolist() == one.p_value.tolist()


def test_weights_are_the_conditions_own(calls, sheet, tmp_path):
    read_tsv(sheet).assign(w=[1, 1, 1, 3, 5, 5])[::-1].to_csv(tmp_path / "s.csv", index=False)
    merged = genefloor.merge(
        calls, sheet=tmp_path / "s.csv", by="tissue", method="mean", weights="w"
    )
    p = calls.pivot(index="gene_id", columns="library", values="p_value")
    np.testing.assert_allclose(
        merged.query("tissue == 'liver'").score, ((p.liver1 + 3 * p.liver2) / 2).clip(upper=1)
    )


def test_unsound_merges_are_refused(calls):
    for given, options, message in [
        ([calls, calls], {}, "several calls"),
        (calls, {"method": "combined"}, "merged by bh"),
        (calls.assign(method="counts"), {}, "--sheet"),
        (calls.assign(method="tpm"), {}, "cannot be merged"),
        (
            calls.assign(method=np.where(calls.library == "liver1", "counts", "pvalue")),
            {},
            "different",
        ),
        (calls, {"by": "tissue"}, "has no 'tissue'"),
    ]:
        with pytest.raises(genefloor.InputError, match=message):
            genefloor.merge(given, **options)


@pytest.mark.parametrize("method", ["pvalue", "counts"])
def test_stored_calls_are_the_merged_calls(run, sheet, tmp_path, method):
    run("call", "simulated", "--sheet", sheet, "--method", method, "--out", tmp_path / "c.tsv")
    merged = run("merge", tmp_path / "c.tsv", "--sheet", sheet, "--by", "tissue").table
    run("build", "calls", "simulated", "--sheet", sheet, "--method", method)
    stored = run("expressed", "simulated", "--all", "--release", "draft").table
    pd.testing.assert_frame_equal(stored[merged.columns], merged)
    assert set(merged.method) == {"combined" if method == "counts" else "bh"}


def test_unknown_no_data_and_absent_differ(run, sheet):
    run("build", "calls", "simulated", "--sheet", sheet)
    release = genefloor.open_release(release="draft")
    off = (
        release.expressed("simulated", tissue="Liver", all=True)
        .query("call == 'absent'")
        .symbol.iloc[0]
    )
    assert off not in release.expressed("simulated", tissue="liver").symbol.tolist()
    assert release.expressed("simulated", gene=[off, "x"], tissue="liver").call.tolist() == [
        "absent",
        "unknown_gene",
    ]
    assert release.expressed("simulated", gene=off, tissue="fin").call.tolist() == ["no_data"]
    assert release.expressed("simulated", tissue="fin").empty
    run("release", "remove", "calls", "simulated")
    release = genefloor.open_release(release="draft")
    assert release.expressed("simulated", gene=off).call.tolist() == ["no_data"]


def test_blocks_do_not_change_a_merge(calls, monkeypatch):
    whole = genefloor.merge(calls)
    monkeypatch.setattr("genefloor.queries.call_grid._BLOCK_ROWS", 100)
    monkeypatch.setattr("genefloor.queries.merge._BLOCK_SCORES", 100)
    pd.testing.assert_frame_equal(genefloor.merge(calls), whole)


def test_one_librarys_methods_can_be_compared(demo, demo_store, tmp_path):
    release, methods = genefloor.open_release(), ["pvalue", "counts"]
    each = [release.call("simulated", demo / "new_liver", method=method) for method in methods]
    each[0][["gene_id", "call"]].to_csv(tmp_path / "t.csv", index=False)
    rows = genefloor.evaluate(each, truth=tmp_path / "t.csv")
    assert rows.method.tolist() == methods
    assert (rows.tpr[0], rows.fpr[0]) == (1, 0)
    assert len(rows.attrs["notes"]) == 1


def test_evaluation(calls, tmp_path):
    truth = calls.query("library == 'liver1'").set_index("gene_id").tpm > 100
    truth.rename("truth").to_csv(tmp_path / "t.csv")
    row = genefloor.evaluate(calls, truth=tmp_path / "t.csv", roc=tmp_path / "roc.png").iloc[0]
    brain = calls.query("library == 'brain1'").set_index("gene_id")
    present = brain.call == "present"
    assert (row.tpr, row.fpr, row.fdr) == (
        present[truth].mean(),
        present[~truth].mean(),
        (~truth)[present].mean(),
    )
    assert row.auc == pytest.approx(roc_auc_score(truth, -brain.p_value))
    assert (tmp_path / "roc.png").read_bytes().startswith(b"\x89PNG")
    genefloor.merge(calls).to_csv(tmp_path / "m.csv", index=False)
    assert genefloor.evaluate(tmp_path / "m.csv", truth=tmp_path / "t.csv").library.tolist() == [
        "all"
    ]
