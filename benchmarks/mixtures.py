"""Simulated bulk samples, mixed from the cell types of a matrix."""

from pathlib import Path

import anndata
import numpy as np
import pyarrow as pa

from genefloor.formats.results import write_table


def bulk_table(path: Path, matrix: Path, seed: int, n_samples: int = 100) -> Path:
    """Samples of 30 million reads, with a bias for each gene and noise for each value."""
    rng = np.random.default_rng(seed)
    cells = anndata.read_h5ad(matrix, backed="r")
    members = cells.obs.groupby("cell_type", observed=True).indices.values()
    profiles = np.vstack([np.asarray(cells.X[rows[:300]].mean(axis=0)) for rows in members])
    expected = rng.dirichlet(np.ones(len(profiles)), n_samples) @ profiles
    expected *= rng.lognormal(0, 0.5, cells.n_vars) * rng.lognormal(0, 0.2, expected.shape)
    counts = rng.poisson(3e7 * expected / expected.sum(axis=1, keepdims=True))
    samples = {f"sample{number:04d}": values for number, values in enumerate(counts)}
    write_table(pa.table({"gene_id": list(cells.var_names), **samples}), path)
    return path
