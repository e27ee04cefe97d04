import shutil

import pandas as pd
import pytest

import genefloor

from support.cells import build, simulated_cells
from support.odd_names import GENES, SQL, TAG
from support.service import running_server


@pytest.fixture(scope="session")
def served_store(demo, tmp_path_factory):
    """The demo's release, then `second`, which adds two human data sets with awkward names."""
    store = shutil.copytree(demo / "store", tmp_path_factory.mktemp("served") / "store")
    for seed, name in enumerate((TAG, SQL)):
        cells = simulated_cells(seed)
        counts = cells.X.toarray()
        counts[:, :4] += 50
        counts[:, 6] = 200 * (cells.obs.cell_type == "a")
        cells.X = counts
        cells.var.index = pd.Index([*GENES, *cells.var.index[4:]], dtype=object)
        cells.var["symbol"] = [*GENES, "twin", "twin", *(f"S{i}" for i in range(6, 40))]
        build(cells, name, tissue="kidney", donor="donor", store=store)
    genefloor.publish("second", store=store)
    return store


@pytest.fixture(scope="session")
def server(served_store, tmp_path_factory):
    with running_server(served_store, tmp_path_factory.mktemp("server")) as running:
        yield running
