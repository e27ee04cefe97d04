import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from genefloor.demo.tour import run_demo

from support.clusters import dask_cluster
from support.running import run_in_process

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

DEFAULT_DATA = Path(__file__).parents[2] / "shared" / "data"


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="Count a skipped test as failed")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and item.config.getoption("--fail-on-skip"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def data():
    """The real inputs and the R packages' results, found through GENEFLOOR_TEST_DATA."""
    folder = Path(os.environ.get("GENEFLOOR_TEST_DATA", DEFAULT_DATA))
    if not (folder / "intergenic").is_dir():
        pytest.skip("the reference data is missing: set GENEFLOOR_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def program():
    """program("kallisto") is its path, or skips the test by name."""
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    """An empty store, which is also the default, so that no test touches the user's."""
    monkeypatch.setenv("GENEFLOOR_STORE", str(tmp_path / "store"))
    return tmp_path / "store"


@pytest.fixture
def run(capfd):
    """run("tregs", "brain") runs the command; `status=` is the exit status that it must have."""
    return lambda *arguments, status=0: run_in_process(arguments, status, capfd)


@pytest.fixture
def cluster(tmp_path):
    """A Dask scheduler's address, and a client of it."""
    with dask_cluster(tmp_path) as started:
        yield started


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's folder, with its store. Tests must not change it; see `demo_store`."""
    folder = tmp_path_factory.mktemp("demo")
    run_demo(folder)
    return folder


@pytest.fixture
def demo_store(demo, store):
    """The default store, filled with a copy of the demo's."""
    shutil.copytree(demo / "store", store)
    return store
