import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.sparse import csr_matrix

import genefloor


def simulated_cells(seed=0, n_cells=90, n_genes=40):
    rng = np.random.default_rng(seed)
    means = rng.lognormal(0.5, 2, n_genes) * rng.lognormal(0, 0.4, (n_cells, 1))
    labels = {
        "cell_type": rng.choice(["a", "b", "c"], n_cells),
        "donor": rng.choice(["d1", "d2", "d3"], n_cells),
    }
    return AnnData(
        csr_matrix(rng.poisson(means).astype(np.int32)),
        obs=pd.DataFrame(labels, index=pd.Index([f"c{i}" for i in range(n_cells)], dtype=object)),
        var=pd.DataFrame(index=pd.Index([f"g{i}" for i in range(n_genes)], dtype=object)),
    )


def build(matrix, name="cells", **options):
    """Build a data set in the default store."""
    options = {"species": "human", "tissue": "brain", "cell_type": "cell_type"} | options
    return genefloor.build_dataset(name, matrix, **options)


def rank_invariance_of(matrix, **options):
    build(matrix, **options)
    ranked = genefloor.open_release(release="draft").tregs(dataset="cells", top=None)
    return ranked[ranked.subset == "all"].set_index("gene_id").rank_invariance.sort_index()
