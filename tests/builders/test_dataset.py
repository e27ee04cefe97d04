import anndata
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from scipy.stats import rankdata

import genefloor

from support.cells import build, rank_invariance_of, simulated_cells
from support.running import files_of, read_tsv

REAL = ["cellbench_lines", "darmanis_brain", "kang_pbmc", "kang_stim_ctrl", "tran_brain_nuclei"]
STORAGES = {"csr": lambda x: x, "csc": lambda x: x.tocsc(), "dense": lambda x: x.toarray()}
OPTIONS = ["--species", "human", "--tissue", "brain", "--cell-type", "cell_type"]


def slow_rank_invariance(cells):
    counts, types = cells.X.toarray(), cells.obs.cell_type.to_numpy()
    totals = counts.sum(axis=1, keepdims=True)
    logs = np.log2(1 + counts / (totals / totals.mean()))
    groups = [types == name for name in set(types)]
    keep = logs.mean(axis=0) > np.median(logs.mean(axis=0))
    keep &= np.max([(counts[group] == 0).mean(axis=0) for group in groups], axis=0) < 0.75
    summed = 0
    for group in groups:
        own = logs[group][:, keep]
        summed += rankdata(np.abs(rankdata(own, axis=1) - rankdata(own.mean(axis=0))).sum(axis=0))
    return pd.Series(keep.sum() + 1 - rankdata(summed), cells.var_names[keep]).sort_index()


@pytest.mark.parametrize("name", REAL)
@pytest.mark.parametrize(
    ("storage", "block_values"),
    [(None, 4_000_000), ("csr", 9_999), ("csc", 150_000), ("dense", 99_999)],
)
def test_rank_invariance_is_the_r_packages(data, tmp_path, name, storage, block_values):
    path = data / "cells/single_cell" / f"{name}.h5ad"
    if storage:
        cells = anndata.read_h5ad(path)
        cells.X = STORAGES[storage](cells.X)
        cells.write_h5ad(path := tmp_path / "cells.h5ad")
    in_r = read_tsv(data / "cells/expected" / f"{name}.treg.tsv.gz", index_col="gene")

    found = rank_invariance_of(path, block_values=block_values)

    assert found.to_dict() == in_r.rank_invariance.dropna().to_dict()


def test_malat1_leads_the_darmanis_brain(data, run):
    run("build", "dataset", "darmanis", data / "cells/single_cell/darmanis_brain.h5ad", *OPTIONS)
    run("release", "publish", "r1")
    best = run("tregs", "Brain", "--top", 1).table.iloc[0]
    assert (best.symbol, best["rank"], best.n_ranked) == ("MALAT1", 1, 1637)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("storage", STORAGES)
def test_streaming_equals_the_obvious_version(tmp_path, seed, storage):
    cells = simulated_cells(seed)
    wanted = slow_rank_invariance(cells)
    cells.X = STORAGES[storage](cells.X.astype(np.float32))
    cells.write_h5ad(tmp_path / "cells.h5ad", compression="gzip")
    found = rank_invariance_of(tmp_path / "cells.h5ad", block_values=[1, 100, 10**6][seed])
    assert found.to_dict() == wanted.to_dict()


def test_stored_zeros_and_repeated_entries_change_nothing(tmp_path):
    cells = simulated_cells()
    wanted, dense = slow_rank_invariance(cells), cells.X.toarray()
    halves = np.hstack([dense // 2, dense - dense // 2])
    genes = np.tile(np.arange(cells.n_vars), 2 * cells.n_obs)
    indptr = np.arange(cells.n_obs + 1) * 2 * cells.n_vars
    cells.X = csr_matrix((halves.ravel(), genes, indptr), shape=cells.shape)
    cells.write_h5ad(tmp_path / "cells.h5ad")
    assert rank_invariance_of(tmp_path / "cells.h5ad").to_dict() == wanted.to_dict()


def test_unlabelled_cells_and_one_cell_types_are_dropped_first(tmp_path, caplog):
    cells = simulated_cells()
    wanted = slow_rank_invariance(cells[3:])
    cells.obs["cell_type"] = [None, None, "lonely", *cells.obs.cell_type[3:]]
    cells.write_h5ad(tmp_path / "cells.h5ad")

    assert rank_invariance_of(tmp_path / "cells.h5ad").to_dict() == wanted.to_dict()
    assert "Dropped 2 cells with no label" in caplog.text
    assert "'lonely'" in caplog.text


def test_counts_are_found_in_a_layer(tmp_path):
    cells = simulated_cells()
    wanted = slow_rank_invariance(cells)
    cells.layers["counts"], cells.X = cells.X, cells.X.log1p()
    cells.write_h5ad(tmp_path / "cells.h5ad")
    assert rank_invariance_of(tmp_path / "cells.h5ad").to_dict() == wanted.to_dict()


def test_logged_values_are_refused(run, store, tmp_path):
    cells = simulated_cells()
    cells.X = cells.X.log1p()
    cells.write_h5ad(tmp_path / "cells.h5ad")
    result = run("build", "dataset", "d", tmp_path / "cells.h5ad", *OPTIONS, status=2)
    assert "has no raw counts" in result.err
    assert not files_of(store)


def test_when_no_gene_passes_the_limiting_group_is_named(tmp_path):
    cells = simulated_cells()
    counts = cells.X.toarray()
    counts[:20] = np.eye(20, cells.n_vars)
    cells.X = counts
    cells.obs["cell_type"] = ["shallow"] * 20 + ["deep"] * 70
    cells.write_h5ad(tmp_path / "cells.h5ad")
    with pytest.raises(genefloor.InputError, match="limiting group is 'shallow'"):
        build(tmp_path / "cells.h5ad")
