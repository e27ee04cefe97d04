"""Deconvolving simulated mixtures whose composition is known."""

import re

import numpy as np
import pandas as pd
import pytest

import genefloor
from genefloor.errors import InputError

from support.cells import build
from support.mixtures import CONTENT, N_GENES, TRUTH, largest_gap, planted_bulk, planted_cells, wide
from support.running import read_tsv

PER_SAMPLE = ["robust", "music", "dwls", "scdc", "nnls"]


def normalised(frame):
    return frame.div(frame.sum(axis=1), axis=0)


# SCDC rescales the profiles' genes but not the sample's, so it misses even exact mixtures.
@pytest.mark.parametrize("genes", [None, "all"])
@pytest.mark.parametrize("method", ["robust", "music", "dwls", "nnls"])
def test_planted_cell_and_rna_fractions_are_found(release, method, genes):
    rows = release.deconvolve("cells", planted_bulk(), method=method, genes=genes)

    assert set(rows.status) == {"ok"} and set(rows.method) == {method}
    assert largest_gap(wide(rows), TRUTH) < 0.04
    assert largest_gap(wide(rows, "rna_fraction"), normalised(TRUTH * CONTENT)) < 0.04
    assert rows.cell_fraction.between(rows.lower, rows.upper).all()


def test_intervals_hold_the_truth_and_widen_with_noise(release):
    rng = np.random.default_rng(5)
    truth = pd.DataFrame(rng.dirichlet([2, 2, 2], 60), [f"s{i}" for i in range(60)], CONTENT.index)
    clean = planted_bulk(truth)
    rows, noisy = (
        release.deconvolve("cells", bulk)
        for bulk in (clean, clean * rng.lognormal(0, 0.5, clean.shape))
    )

    true = truth.to_numpy().ravel()
    assert 0.88 <= ((noisy.lower <= true) & (true <= noisy.upper)).mean() < 1
    assert (noisy.upper - noisy.lower).mean() > 3 * (rows.upper - rows.lower).mean()


def test_a_sample_has_the_same_result_alone_and_in_any_cohort(release):
    bulk = planted_bulk()
    bulk.iloc[:40, 0] = 0

    alone = release.deconvolve("cells", bulk[["s1"]])

    for cohort in (bulk, bulk.iloc[::-1, ::-1].assign(empty=0)):
        rows = release.deconvolve("cells", cohort).query("sample == 's1'")
        pd.testing.assert_frame_equal(rows.reset_index(drop=True), alone, check_exact=True)


@pytest.mark.parametrize("method", PER_SAMPLE)
def test_units_do_not_matter(release, method):
    bulk = planted_bulk()
    counts, shares = (
        release.deconvolve("cells", b, method=method) for b in (bulk, bulk / bulk.sum())
    )
    assert largest_gap(wide(shares), wide(counts)) < 1e-3


def test_given_content_replaces_the_umis_and_is_applied_once(release):
    default = release.deconvolve("cells", planted_bulk())
    sizes = pd.Series({"big": 3.0, "middle": 10.0, "small": 2.0})

    rows = release.deconvolve("cells", planted_bulk(), rna_content=sizes.to_dict())

    rna = wide(default, "rna_fraction")
    assert largest_gap(wide(rows, "rna_fraction"), rna) < 1e-9
    assert largest_gap(wide(rows), normalised(rna / sizes)) < 1e-9


def test_content_leaves_bisques_cell_fractions_alone(release):
    default = release.deconvolve("cells", planted_bulk(), method="bisque")
    equal = dict.fromkeys(CONTENT.index, 1)

    rows = release.deconvolve("cells", planted_bulk(), method="bisque", rna_content=equal)

    np.testing.assert_allclose(rows.cell_fraction, default.cell_fraction)
    np.testing.assert_allclose(rows.rna_fraction, default.cell_fraction)


def test_content_tables(release, tmp_path):
    def cells(text, **options):
        (tmp_path / "content.csv").write_text(text)
        options["rna_content"] = tmp_path / "content.csv"
        return wide(release.deconvolve("cells", planted_bulk(), **options))

    expected = cells("cell_type,n,rna_content\nbig,1,4\nmiddle,1,2\nsmall,1,1\nother,1,9\n")
    several = "Cell Type;area;akt3\nSmall;30;0,5\nBig;35;2\nMiddle;31;1\n"
    assert largest_gap(cells(several, content_column="akt3"), expected) < 1e-9
    partial = "cell_type,puncta\nbig,40\nsmall,10\n"
    assert largest_gap(cells(partial, fill_content=True), expected) < 0.02
    for text, message in {
        several: "Say which of 'area', 'akt3'",
        partial: "no RNA content for 'middle'.*--fill-content",
        partial + "middle,0\n": "'middle' has an RNA content of 0",
        partial + "Big,3\n": "listed twice",
    }.items():
        with pytest.raises(InputError, match=message):
            cells(text)


def test_every_sample_comes_back_with_a_status(release, run, tmp_path):
    bulk = planted_bulk().astype(float)
    bulk["empty"], bulk["logged"] = 0, np.log2(bulk.s1 + 1)
    bulk["sparse"] = np.where(bulk.index == release.markers("cells").gene_id[0], 7, 0)
    bulk["shuffled"] = np.random.default_rng(0).permutation(bulk.s1)
    bulk["gaps"] = bulk.s1.mask(np.arange(N_GENES) % 4 == 0)
    bulk.to_csv(tmp_path / "bulk.csv")
    outputs = [(f"--{name}", tmp_path / f"{name}.tsv") for name in ("summary", "covariates")]

    rows = run("deconvolve", "cells", tmp_path / "bulk.csv", *sum(outputs, ()), status=3).table

    expected = ["ok"] * 4 + ["no_counts", "looks_logged", "too_few_genes", "poor_fit", "ok"]
    assert list(rows.status[::3]) == list(read_tsv(tmp_path / "summary.tsv").status) == expected
    assert list(wide(rows).dropna().index) == ["gaps", "s1", "s2", "s3", "s4", "shuffled"]
    np.testing.assert_allclose(wide(rows).loc["gaps"], TRUTH.loc["s1"], atol=0.03)
    assert largest_gap(read_tsv(tmp_path / "covariates.tsv").set_index("sample"), TRUTH) < 0.04


def test_one_donor_and_one_sample_work_or_state_the_minimum(release):
    for method in ("robust", "dwls", "scdc", "nnls"):
        one, four = (
            wide(release.deconvolve(name, planted_bulk()[["s1"]], method=method))
            for name in ("one-donor", "cells")
        )
        assert largest_gap(one, four) < 0.03
    for method in ("music", "bisque"):
        with pytest.raises(InputError, match=f"{method} needs at least 2 donors"):
            release.deconvolve("one-donor", planted_bulk(), method=method)
    with pytest.raises(InputError, match="at least 2 usable bulk samples"):
        release.deconvolve("cells", planted_bulk()[["s1"]], method="bisque")
    with pytest.raises(InputError, match="needs at least 2"):
        release.self_test("one-donor")


def test_bisque_says_whether_it_is_anchored(release):
    cells = planted_cells()
    bulk = planted_bulk().join(cells.to_df().groupby(cells.obs.donor).sum().T)

    matched = release.deconvolve("cells", bulk, method="bisque")
    anchored = release.deconvolve("cells", bulk, method="bisque", matched=False)

    assert list(matched.status[::3]) == ["ok"] * 4 + ["matched_donor"] * 4
    counted = pd.crosstab(cells.obs.donor, cells.obs.cell_type, normalize="index")
    assert largest_gap(wide(matched), counted) < 1e-12
    assert set(anchored.status) == {"anchored_to_reference"} and anchored.lower.isna().all()
    with pytest.raises(InputError, match="--matched needs at least 2"):
        release.deconvolve("cells", planted_bulk(), method="bisque", matched=True)


def test_another_matrix_is_refused(release, tmp_path):
    planted_cells(seed=9).write_h5ad(tmp_path / "other.h5ad")
    with pytest.raises(InputError, match="not the matrix that cells was built from"):
        release.deconvolve("cells", planted_bulk(), method="bisque", matrix=tmp_path / "other.h5ad")


def test_a_type_in_one_donor_is_named_and_music_leaves_it_out(tmp_path):
    cells = planted_cells()
    cells[(cells.obs.cell_type != "small") | (cells.obs.donor == "d0")].copy().write_h5ad(
        tmp_path / "c.h5ad"
    )
    build(tmp_path / "c.h5ad", donor="donor")
    release = genefloor.open_release()

    robust, music = (release.deconvolve("cells", planted_bulk(), method=m) for m in PER_SAMPLE[:2])

    assert "one donor only: 'small'" in " ".join(robust.attrs["notes"])
    assert largest_gap(wide(robust), TRUTH) < 0.05
    small = music[music.cell_type == "small"]
    assert set(small.status) == {"type_not_estimated"} and small.cell_fraction.isna().all()
    assert release.self_test("cells", mixtures=2).method.nunique() == 6


def test_scdc_favours_the_reference_that_fits(tmp_path):
    bias = np.random.default_rng(4).lognormal(0, 1, N_GENES)
    for name, cells in {"good": planted_cells(), "bad": planted_cells(1, bias=bias)}.items():
        if name == "bad":
            cells.var_names = pd.Index(cells.var.pop("symbol"), dtype=object).rename(None)
        cells.write_h5ad(tmp_path / f"{name}.h5ad")
        build(tmp_path / f"{name}.h5ad", name, donor="donor")
    release, bulk = genefloor.open_release(), planted_bulk()
    bulk["symbol"] = list(planted_cells().var.symbol)

    good, bad, both = (
        release.deconvolve(first, bulk, method="scdc", also=also, genes="all")
        for first, *also in (["good"], ["bad"], ["bad", "good"])
    )

    weight = float(re.search(r"good ([01]\.\d+)", " ".join(both.attrs["notes"]))[1])
    assert 0.7 < weight <= 1
    assert largest_gap(wide(both), weight * wide(good) + (1 - weight) * wide(bad)) < 1e-3
    np.testing.assert_allclose(wide(both).sum(axis=1), 1)


def test_marker_scores_follow_the_types(release):
    scores = wide(release.marker_scores("cells", planted_bulk()), "relative_score")
    assert (scores.corrwith(normalised(TRUTH * CONTENT)) > 0.99).all()
    with pytest.raises(InputError, match="at least 3"):
        release.marker_scores("cells", planted_bulk()[["s1"]])


def test_the_self_test_finds_bisque_worst_on_skewed_mixtures(release, run):
    rows = run("self-test", "cells", "--mixtures", 3).table
    rmse = rows.set_index(["method", "scenario"]).rmse

    assert rows.method.iloc[-1] == "bisque" and set(rows.n_mixtures) == {12, 48}
    assert rmse["bisque", "skewed"] > 0.15 and rmse["robust", "skewed"] < 0.02
    assert rmse["robust", "typical, biased"] > rmse["robust", "typical"] > 0


def test_the_self_test_names_no_winner_whose_lead_a_seed_would_undo(real):
    def verdict(seed, *methods):
        return real.self_test("kang_pbmc", method=methods, seed=seed).attrs["notes"][-1]

    assert all("about equally well" in verdict(seed, "robust", "dwls") for seed in (0, 2))
    assert "nnls" not in (clear := verdict(0, "robust", "nnls")) and "best" in clear


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "best"], "Choose from 'robust'"),
        (["--also", "one-donor"], "--also needs --method scdc"),
        (["--matrix", "x.h5ad"], "--matrix needs --method bisque"),
        (["--top", 0], "at least 1"),
        (["--by", "region"], "Add --report"),
        (["--out", "bulk.csv"], "is also an input"),
        (["--report", "r.html", "--summary", "fit.doc"], "names no format"),
    ],
)
def test_bad_options_write_nothing(release, run, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    planted_bulk().to_csv("bulk.csv")
    assert message in run("deconvolve", "cells", "bulk.csv", *options, status=2).err
    assert [path.name for path in tmp_path.iterdir()] == ["bulk.csv"]


def test_the_matrix_is_read_without_the_cells_that_the_builder_left_out(tmp_path):
    cells = planted_cells()
    cells.obs["state"] = [None] * 9 + ["well"] * 591
    cells.obs.iloc[9:20, 0] = "doublet"
    cells.write_h5ad(tmp_path / "all.h5ad")
    cells[20:].copy().write_h5ad(tmp_path / "kept.h5ad")
    build(tmp_path / "all.h5ad", "all", donor="donor", by="state", exclude_type=["doublet"])
    build(tmp_path / "kept.h5ad", "kept", donor="donor")
    deconvolve = genefloor.open_release().deconvolve

    found = [
        wide(deconvolve(name, planted_bulk(), method="bisque", matrix=tmp_path / f"{name}.h5ad"))
        for name in ("all", "kept")
    ]

    assert largest_gap(*found) < 1e-9
