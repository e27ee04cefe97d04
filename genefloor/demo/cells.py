"""A simulated brain atlas whose cell types hold different amounts of RNA."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from anndata import AnnData
from scipy.sparse import csr_matrix

from genefloor.demo.organism import Gene
from genefloor.formats.results import write_table

RNA_CONTENT = {"neuron": 3.0, "astrocyte": 1.4, "oligodendrocyte": 1.0, "microglia": 0.6}
# Cell fractions, in the order above.
MIXTURES = {
    "grey_matter1": (0.45, 0.25, 0.2, 0.1),
    "grey_matter2": (0.35, 0.3, 0.25, 0.1),
    "white_matter1": (0.05, 0.2, 0.65, 0.1),
    "white_matter2": (0.1, 0.15, 0.55, 0.2),
}
N_DONORS = 4
N_CELLS = 1_600
MARKERS_PER_TYPE = 15


def simulate_brain(rng: np.random.Generator, genes: list[Gene], atlas: Path, bulk: Path) -> None:
    """Write an atlas of cells, and bulk samples of new donors mixed as `MIXTURES` says."""
    genes = [gene for gene in genes if gene.is_annotated]
    levels = np.array([gene.levels[0] for gene in genes]) + 0.5
    # Some genes are nearly the same in every type, and so track total RNA; most are not.
    profiles = levels * rng.lognormal(
        0, rng.uniform(0, 0.9, len(genes)), (len(RNA_CONTENT), len(genes))
    )
    markers = rng.choice(np.flatnonzero(levels > 100), (len(RNA_CONTENT), MARKERS_PER_TYPE), False)
    for cell_type, its_markers in enumerate(markers):
        profiles[np.arange(len(RNA_CONTENT)) != cell_type, its_markers[:, None]] *= 0.03
    profiles /= profiles.sum(axis=1, keepdims=True)

    types = rng.choice(len(RNA_CONTENT), N_CELLS, p=[0.35, 0.25, 0.28, 0.12])
    donors = rng.integers(N_DONORS, size=N_CELLS)
    totals = 1_500 * np.array(list(RNA_CONTENT.values()))[types] * rng.lognormal(0, 0.3, N_CELLS)
    donor_effects = rng.lognormal(0, 0.15, (N_DONORS, len(genes)))
    counts = rng.poisson(totals[:, None] * profiles[types] * donor_effects[donors])
    labels = {
        "cell_type": np.array(list(RNA_CONTENT))[types],
        "donor": [f"donor{donor + 1}" for donor in donors],
    }
    AnnData(
        csr_matrix(counts.astype(np.int32)),
        obs=pd.DataFrame(labels, index=_names([f"cell{cell + 1}" for cell in range(N_CELLS)])),
        var=pd.DataFrame(
            {"symbol": [gene.symbol for gene in genes]},
            index=_names([gene.gene_id for gene in genes]),
            dtype=object,
        ),
        uns={"source": "Simulated by genefloor demo"},
    ).write_h5ad(atlas, compression="gzip")

    samples: dict[str, object] = {"gene_id": [gene.gene_id for gene in genes]}
    for name, cell_fractions in MIXTURES.items():
        rna = np.multiply(cell_fractions, list(RNA_CONTENT.values()))
        shares = rna @ profiles / rna.sum() * rng.lognormal(0, 0.15, len(genes))
        samples[name] = rng.poisson(1e6 * shares)
    write_table(pa.table(samples), bulk)


def _names(names: list[str]) -> "pd.Index[str]":
    return pd.Index(names, dtype=object)
