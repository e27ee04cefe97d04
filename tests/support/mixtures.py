"""Simulated cell types with planted markers and RNA content, and mixtures of them."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.sparse import csr_matrix

REAL_REFERENCES = ("kang_pbmc", "cellbench_lines", "darmanis_brain", "tran_brain_nuclei")
CONTENT = pd.Series({"big": 4.0, "middle": 2.0, "small": 1.0})
N_GENES = 240
GENE_IDS = pd.Index([f"ENSG{gene:011d}" for gene in range(N_GENES)], dtype=object)
SYMBOLS = pd.Index([f"Sym{gene}" for gene in range(N_GENES)], dtype=object)
TRUTH = pd.DataFrame(
    [[0.2, 0.3, 0.5], [0.7, 0.2, 0.1], [0.05, 0.15, 0.8], [0.4, 0.6, 0.0]],
    ["s1", "s2", "s3", "s4"],
    CONTENT.index,
)


def profiles():
    """Counts in a cell of each type. Genes 30 k to 30 k + 29 mark type k."""
    rng = np.random.default_rng(1)
    levels = rng.lognormal(0, 1, N_GENES) * rng.lognormal(0, 0.2, (3, N_GENES))
    levels[:, :90] = (levels[:, :90] + 1) * np.where(np.eye(3).repeat(30, axis=1), 1, 0.05)
    return 1_000 * CONTENT.to_numpy()[:, None] * levels / levels.sum(axis=1, keepdims=True)


def planted_cells(seed=0, n_cells=600, n_donors=4, bias=1):
    rng = np.random.default_rng(seed)
    types, donors = rng.integers(3, size=n_cells), rng.integers(n_donors, size=n_cells)
    means = profiles()[types] * rng.lognormal(0, 0.1, (n_donors, N_GENES))[donors] * bias
    counts = rng.poisson(means * rng.lognormal(0, 0.1, (n_cells, 1)))
    labels = {"cell_type": list(CONTENT.index[types]), "donor": [f"d{donor}" for donor in donors]}
    names = pd.Index([f"c{cell}" for cell in range(n_cells)], dtype=object)
    return AnnData(
        csr_matrix(counts.astype(np.int32)),
        obs=pd.DataFrame(labels, names, dtype=object),
        var=pd.DataFrame({"symbol": list(SYMBOLS)}, GENE_IDS, dtype=object),
    )


def planted_bulk(truth=TRUTH, seed=2):
    counts = np.random.default_rng(seed).poisson(500 * truth.to_numpy() @ profiles())
    return pd.DataFrame(counts.T, GENE_IDS.rename("gene"), truth.index)


def wide(rows, column="cell_fraction"):
    return rows.pivot(index="sample", columns="cell_type", values=column)


def largest_gap(found, expected):
    gaps = found.loc[expected.index, expected.columns].to_numpy() - expected.to_numpy()
    return np.abs(gaps).max()
