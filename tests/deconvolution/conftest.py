import pytest

import genefloor

from support.cells import build
from support.mixtures import REAL_REFERENCES, planted_cells


@pytest.fixture(scope="session")
def real(data, tmp_path_factory):
    """A release of the real references, each under its file's name."""
    store = tmp_path_factory.mktemp("real")
    for name in REAL_REFERENCES:
        build(data / "cells" / "single_cell" / f"{name}.h5ad", name, donor="donor", store=store)
    return genefloor.open_release(store, "draft")


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    """A folder with simulated `cells.h5ad`, and a store where it is the data set `cells`."""
    folder = tmp_path_factory.mktemp("planted")
    planted_cells().write_h5ad(folder / "cells.h5ad")
    build(folder / "cells.h5ad", donor="donor", store=folder / "store")
    build(folder / "cells.h5ad", "one-donor", store=folder / "store")
    build(folder / "cells.h5ad", "only-tregs", only="tregs", store=folder / "store")
    genefloor.publish("one", store=folder / "store")
    return folder


@pytest.fixture
def release(planted, store, monkeypatch):
    monkeypatch.setenv("GENEFLOOR_STORE", str(planted / "store"))
    return genefloor.open_release()
