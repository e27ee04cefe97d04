import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, rankdata

import genefloor
from genefloor.builders import subsets, treg_evidence
from genefloor.builders.atlas import load_atlas
from genefloor.builders.tregs import GeneFilters
from genefloor.formats.matrices import open_matrix
from genefloor.methods.cell_sample import choose_cells
from genefloor.methods.grouping import Grouping
from genefloor.methods.stability import resampled_weights
from genefloor.methods.zero_filter import proportion_zero

from support.cells import build, simulated_cells
from support.running import read_tsv

REAL = ["cellbench_lines", "darmanis_brain", "kang_pbmc", "tran_brain_nuclei"]


def draft():
    return genefloor.open_release(release="draft")


def expected(data, name):
    return read_tsv(data / f"cells/expected/{name}.tsv.gz", index_col="gene")


def scores(subset):
    return draft().tregs(top=None, subset=subset).set_index("gene_id").rank_invariance.to_dict()


@pytest.mark.parametrize("name", [*REAL, "kang_stim_ctrl"])
def test_zero_counts_are_the_r_packages(data, tmp_path, name):
    in_r = expected(data, f"{name}.prop_zero")
    with (
        open_matrix(data / f"cells/single_cell/{name}.h5ad") as matrix,
        load_atlas(matrix, {"cell_type": "cell_type"}, 10**6, tmp_path) as atlas,
    ):
        filters = GeneFilters(atlas, subsets.whole(atlas, 100))
        atlas.scan(filters.gatherers, "")
    types = atlas.cell_types
    # R's file has 11 digits, which settles the number of cells.
    wanted = np.rint(in_r.loc[atlas.gene_ids, types.names].to_numpy() * types.sizes) / types.sizes
    assert np.array_equal(proportion_zero(filters.nonzero, types.sizes), wanted.T)


@pytest.mark.parametrize("name", REAL)
def test_moderated_t_is_limmas(data, name):
    build(data / f"cells/single_cell/{name}.h5ad", only="ranks")
    in_r = expected(data, f"{name}.limma")
    found = draft().treg_evidence("cells", "genes").set_index("gene_id").loc[in_r.index]
    np.testing.assert_allclose(found.total_rna_t, in_r.t_moderated, rtol=0, atol=1e-6)
    np.testing.assert_allclose(found.total_rna_slope, in_r.slope, rtol=0, atol=1e-9)
    np.testing.assert_allclose(found.total_rna_p, in_r.p, rtol=1e-6, atol=1e-300)
    np.testing.assert_allclose(found.total_rna_q, false_discovery_control(found.total_rna_p))


@pytest.mark.parametrize("sums_at_once", [1, 10**7])
def test_each_condition_ranks_as_in_r(data, monkeypatch, sums_at_once):
    monkeypatch.setattr(subsets, "_SUMS_AT_ONCE", sums_at_once)
    build(data / "cells/single_cell/kang_stim_ctrl.h5ad", by="condition", max_zero=0.85)
    for condition in ("ctrl", "stim"):
        in_r = expected(data, f"kang_stim_ctrl.treg_{condition}_0.85")
        assert scores(condition) == in_r.rank_invariance.dropna().to_dict()


def test_filtering_by_type_and_region_ranks_as_in_r(data):
    build(data / "cells/single_cell/kang_stim_ctrl.h5ad", region="condition", only="tregs")
    in_r = expected(data, "kang_stim_ctrl.treg_type_x_condition")
    assert scores("all") == in_r.rank_invariance.dropna().to_dict()
    zeros = draft().treg_evidence("cells", "zeros").groupby("gene_id").proportion_zero.max()
    assert zeros.to_dict() == pytest.approx(in_r.max_prop_zero.dropna().to_dict(), abs=1e-10)


def test_types_of_up_to_100_cells_are_pooled_over_regions():
    cells = simulated_cells(n_cells=201)
    cells.obs["cell_type"] = ["rare"] * 100 + ["common"] * 101
    cells.obs["region"] = np.resize(["all", "back"], 201)
    build(cells, region="region", only="ranks")
    groups = draft().treg_evidence("cells", "groups").groupby("subset").filter_group.agg(list)
    assert groups["all"] == ["common / all", "common / back", "rare"]
    assert groups["region=all"] == groups["back"] == ["common", "rare"]


def test_a_condition_without_passing_genes_or_cells_is_named_and_the_rest_ranked(caplog):
    cells = simulated_cells()
    cells.X = np.vstack([np.eye(9, cells.n_vars), cells.X.toarray()[9:]])
    cells.obs["cell_type"] = "a"
    cells.obs["state"] = ["shallow"] * 9 + ["alone"] + ["deep"] * 80
    build(cells, by="state", only="tregs")
    assert set(draft().tregs().subset) == {"all", "deep"}
    assert "shallow has no ranking" in caplog.text
    assert "alone: excluded the types of one cell" in caplog.text


def test_only_variable_genes_are_refused():
    cells = simulated_cells()
    cells.var["highly_variable"] = True
    with pytest.raises(genefloor.InputError, match="only highly variable"):
        build(cells)


def test_a_matrix_without_any_label_is_refused():
    cells = simulated_cells()
    cells.obs["cell_type"] = None
    with pytest.raises(genefloor.InputError, match="no cell type left"):
        build(cells)


def test_excluding_a_type_equals_leaving_it_out():
    cells = simulated_cells()
    build(cells[cells.obs.cell_type != "b"], only="ranks")
    wanted = scores("all")
    build(cells, exclude_type=["b"], only="ranks")
    assert scores("all") == wanted


def slow_ranks(logs, groups):
    summed = 0
    for rows in groups:
        own = logs[rows]
        summed += rankdata(np.abs(rankdata(own, axis=1) - rankdata(own.mean(axis=0))).sum(axis=0))
    return rankdata(summed, "min")


def test_stability_equals_ranking_the_changed_cells_afresh():
    cells = simulated_cells(n_genes=80)
    build(cells, donor="donor", only="tregs", block_values=300)
    found = draft().tregs(top=None, evidence=True)
    counts = cells.to_df()
    totals = counts.sum(axis=1)
    logs = np.log2(1 + counts.div(totals / totals.mean(), axis=0))[found.gene_id].to_numpy()
    groups = [np.flatnonzero(cells.obs.cell_type == name) for name in "abc"]
    donors = cells.obs.donor.to_numpy()
    weights = [
        resampled_weights(len(rows), 100, np.random.default_rng([0, code]))
        for code, rows in enumerate(groups)
    ]

    no_donor = [slow_ranks(logs, [rows[donors[rows] != d] for rows in groups]) for d in set(donors)]
    no_type = [slow_ranks(logs, groups[:i] + groups[i + 1 :]) for i in range(3)]
    resampled = [
        slow_ranks(logs, map(np.repeat, groups, own)) for own in zip(*weights, strict=True)
    ]

    assert found.worst_rank_without_donor.tolist() == np.max(no_donor, axis=0).tolist()
    assert found.worst_rank_without_type.tolist() == np.max(no_type, axis=0).tolist()
    assert found.stability.tolist() == (np.array(resampled) <= 10).mean(axis=0).tolist()
    by_type = draft().treg_evidence("cells", "types").set_index(["cell_type", "gene_id"]).loc["a"]
    ranks = counts.rank(axis=1).iloc[groups[0]][by_type.index]
    assert by_type.rank_p50.tolist() == ranks.quantile(0.5, interpolation="higher").tolist()
    gene, x = by_type.index[0], np.log2(totals.iloc[groups[0]])
    slope = np.polyfit(x, np.log2(1 + counts[gene].iloc[groups[0]]), 1)[0]
    assert by_type.total_rna_slope[gene] == pytest.approx(slope)


def test_stability_from_a_sample_is_near_that_from_all_cells(data, monkeypatch):
    widths = []
    for n_cells in (10_000, 2_000):
        monkeypatch.setattr(treg_evidence, "MAX_CELLS", n_cells)
        build(data / "cells/single_cell/kang_pbmc.h5ad", only="tregs")
        rows = draft().tregs(top=None, evidence=True)
        widths.append((rows.rank_upper - rows.rank_lower).mean())
    assert len(draft().sql("SELECT * FROM sample_cells")) == 2_000
    assert widths[1] == pytest.approx(widths[0], rel=0.25)


def test_the_sample_keeps_rare_types():
    types = Grouping(np.repeat([0, -1, 1], [50_000, 10, 30]), ["common", "rare"])
    chosen = choose_cells(types, 1_000, np.random.default_rng(0))
    assert pd.Series(types.codes[np.unique(chosen)]).value_counts().to_dict() == {0: 970, 1: 30}
