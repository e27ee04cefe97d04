"""The fast arithmetic against slow, obvious versions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

import genefloor
from genefloor.builders import donor_profiles
from genefloor.methods.deconvolution import bisque
from genefloor.methods.deconvolution.solver import solve, solve_on_simplex
from genefloor.methods.log_tails import log_false_discovery_rate, t_log_tail

from support.cells import build, simulated_cells

seeds = st.integers(0, 10_000)


@given(seeds, st.integers(2, 8), st.booleans())
def test_the_solver_reaches_the_minimum_even_with_twin_types(seed, n_types, has_twins):
    rng = np.random.default_rng(seed)
    profiles = rng.lognormal(0, 2, (n_types, 30)) * 10.0 ** rng.integers(-4, 4, (n_types, 1))
    if has_twins:
        profiles[0] = profiles[1]
    observed, roots = rng.lognormal(0, 2, 30), rng.lognormal(0, 1, 30)

    amounts = solve(profiles, observed, roots**2)

    least = optimize.nnls((profiles * roots).T, observed * roots)[1]
    assert amounts.min() >= 0
    assert np.linalg.norm(roots * (amounts @ profiles - observed)) == pytest.approx(least)


@given(seeds)
def test_no_move_along_the_simplex_improves_its_solution(seed):
    rng = np.random.default_rng(seed)
    profiles, observed = rng.exponential(1, (5, 12)), rng.normal(1, 1, 12)

    amounts = solve_on_simplex(profiles, observed)

    gradient = profiles @ (amounts @ profiles - observed)
    assert amounts.min() >= 0 and amounts.sum() == pytest.approx(1)
    np.testing.assert_allclose(gradient[amounts > 0], gradient.min(), atol=1e-9)


@pytest.mark.parametrize(("t", "freedom"), [(-3, 5), (2, 9.5), (40, 1e6), (250, 4500), (1e5, 80)])
def test_the_log_tail_is_the_integral_of_the_density(t, freedom):
    density, scale = stats.t(freedom).logpdf, (freedom + t * t) / (freedom * abs(t))
    area = integrate.quad(lambda x: np.exp(density(t + scale * x) - density(t)), 0, np.inf)[0]

    found = t_log_tail(np.array([t], float), np.array(freedom, float))

    assert found[0] == pytest.approx(density(t) + np.log(scale * area), abs=1e-6)


@given(st.lists(st.floats(1e-30, 1), min_size=1))
def test_the_log_fdr_is_benjamini_and_hochbergs(p_values):
    found = np.exp(log_false_discovery_rate(np.log(p_values)))
    np.testing.assert_allclose(found, stats.false_discovery_control(p_values))


def test_bisque_scales_genes_constant_on_both_sides_and_drops_those_constant_on_one():
    matched = np.array([[1.0, 2, 2, 1, 0], [3, 2, 2, 3, 0]])
    pseudobulk = np.array([[10.0, 6, 1, 5, 4], [14, 6, 2, 5, 4]])

    mapped = bisque.by_matched_donors(np.full((1, 5), 4.0), matched, pseudobulk)

    np.testing.assert_allclose(mapped, [[16, 12, np.nan, np.nan, np.nan]])


def stored(table):
    return genefloor.open_release(release="draft").sql(f"SELECT * FROM {table}")


@pytest.fixture
def uneven(tmp_path):
    """Twelve donors, some without a type, and a cell without a label."""
    cells = simulated_cells(n_cells=120)
    cells.obs["donor"] = [f"d{d:02d}" for d in np.random.default_rng(3).integers(12, size=120)]
    cells = cells[~((cells.obs.donor < "d03") & (cells.obs.cell_type == "b"))].copy()
    cells.obs.loc[cells.obs.index[0], "cell_type"] = None
    cells.write_h5ad(tmp_path / "cells.h5ad")
    return cells[1:]


def test_the_signature_is_that_of_the_dense_matrix(uneven, tmp_path):
    build(tmp_path / "cells.h5ad", donor="donor")
    found = stored("type_expression").set_index(["cell_type", "gene_id"])

    counts, (types, donors) = uneven.to_df(), (uneven.obs[c].astype(str) for c in uneven.obs)
    totals = counts.sum(axis=1)
    logs = np.log2(1 + counts.div(totals / totals.mean(), axis=0))
    pooled = counts.groupby([types, donors]).sum()
    by_donor = pooled.div(pooled.sum(axis=1), axis=0).groupby(level=0)
    design = pd.get_dummies(donors, dtype=float)
    slopes = {k: np.linalg.lstsq(design.assign(k=1.0 * (types == k)), logs)[0][-1] for k in "abc"}
    expected = {
        "n_detected": (counts > 0).groupby(types).sum(),
        "mean_logcounts": logs.groupby(types).mean(),
        "variance_logcounts": logs.groupby(types).var(),
        "mean_counts": counts.groupby(types).mean(),
        "mean_cell_share": counts.div(totals, axis=0).groupby(types).mean(),
        "mean_share": by_donor.mean(),
        "variance_share": by_donor.var(),
        "adjusted_log_fc": pd.DataFrame(slopes, counts.columns).T,
    }
    for column, values in expected.items():
        np.testing.assert_allclose(found[column], values.stack()[found.index], atol=1e-12)
    assert stored("donor_expression").donor.nunique() <= 8


def test_batches_and_blocks_do_not_change_what_is_stored(uneven, tmp_path, monkeypatch):
    tables = ("type_expression", "donor_expression", "markers", "compositions")
    build(tmp_path / "cells.h5ad", donor="donor")
    whole = [stored(table) for table in tables]

    monkeypatch.setattr(donor_profiles, "BATCH_BYTES", 7 * 40 * 48)
    build(tmp_path / "cells.h5ad", donor="donor", block_values=150)

    for table, expected in zip(tables, whole, strict=True):
        pd.testing.assert_frame_equal(stored(table), expected, check_exact=True)
