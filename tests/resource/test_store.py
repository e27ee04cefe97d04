import json
import shutil
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path

import duckdb
import pytest

import genefloor
from genefloor.resource.building import building
from genefloor.resource.tables import markdown
from genefloor.resource.tables.species import GENES

from support.cells import build
from support.running import files_of, flip_a_bit


def names(release=None):
    return genefloor.open_release(release=release).list("datasets").dataset.tolist()


def test_the_draft_extends_the_latest_release_and_leaves_it_alone(run, demo, demo_store):
    published = files_of(demo_store / "releases")
    build(demo / "cells.h5ad", "second", tissue="liver")

    assert names() == ["simulated-brain"]
    assert names("draft") == ["second", "simulated-brain"]
    assert "--release draft" in run("tregs", "liver").err
    genefloor.publish("next")
    assert names() == ["second", "simulated-brain"]
    assert names("demo") == ["simulated-brain"]
    assert published.items() <= files_of(demo_store / "releases").items()


@pytest.mark.parametrize("name", ["demo", "DEMO", "draft", "../up", "a b", ""])
def test_a_used_or_unsafe_release_name_is_refused(run, demo_store, name):
    before = files_of(demo_store)
    run("release", "publish", name, status=2)
    assert files_of(demo_store) == before


def test_what_rests_on_a_replaced_item_must_be_rebuilt(run, demo, demo_store, tmp_path):
    rows = (demo / "annotation.gtf").read_text().splitlines(keepends=True)
    (tmp_path / "fewer.gtf").write_text("".join(row for row in rows if "chr3" not in row))
    inputs = ["--genome", demo / "genome.fa.gz", "--annotation", tmp_path / "fewer.gtf"]

    assert "Replaced" in run("build", "candidates", "simulated", *inputs).err
    assert "build reference" in run("release", "publish", "next", status=2).err
    run("call", "simulated", demo / "new_liver", "--release", "draft", status=2)
    run("build", "reference", "simulated", "--sheet", demo / "libraries.tsv")
    assert "build calls" in run("release", "publish", "next", status=2).err
    run("build", "calls", "simulated", "--sheet", demo / "libraries.tsv")
    run("release", "publish", "next")


@pytest.mark.parametrize("harm", [flip_a_bit, Path.unlink])
def test_no_query_answers_from_a_damaged_file(run, demo_store, harm):
    (part,) = (demo_store / "releases/demo/tables/tregs").iterdir()
    harm(part)
    for command in (["release", "verify"], ["tregs", "brain"], ["sql", "FROM tregs"]):
        assert part.name in run(*command, status=4).err


def test_side_by_side_builders_and_publishers_lose_nothing(demo):
    def add(number):
        build(demo / "cells.h5ad", f"d{number}")
        genefloor.publish(f"r{number}")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add, range(8)))

    assert len(genefloor.list_releases()) == 8
    assert names() == [f"d{number}" for number in range(8)]


def test_a_release_is_read_by_duckdb_alone(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo / "store/releases/demo", tmp_path / "copy"))
    with duckdb.connect() as connection:
        connection.execute(Path("catalog.sql").read_text())
        alone = connection.execute("SELECT gene_id FROM tregs").fetchall()
    ours = genefloor.open_release(demo / "store").tregs(top=None)
    assert [gene for (gene,) in alone] == ours.gene_id.tolist()


@pytest.mark.parametrize("folder", ["tissue=zzz", "it's [a] *"])
def test_the_stores_folder_name_changes_no_answer(demo, tmp_path, folder):
    release = genefloor.open_release(shutil.copytree(demo / "store", tmp_path / folder / "s"))
    assert release.sql("SELECT DISTINCT tissue FROM tregs").tissue.tolist() == ["brain"]


@pytest.mark.parametrize(
    "query", ["DROP VIEW tregs", "SELECT nothing", "FROM query_table('tr'||'egs')"]
)
def test_bad_sql_is_an_input_error(run, demo_store, query):
    assert not run("sql", query, status=2).out


def test_the_manifest_names_no_folder_of_the_builder(demo):
    text = (demo / "store/releases/demo/datapackage.json").read_text()
    assert str(demo) not in text
    items = json.loads(text)["genefloor"]["items"]
    names = {source["name"] for item in items for source in item["sources"]}
    assert names >= {"genome.fa.gz", "annotation.gtf"}


def test_a_part_is_checked_against_its_declaration():
    assert GENES.problems(GENES.part("s", {"gene_id": ["a", "a"]})) == [
        "rows repeat the key (gene_id)"
    ]
    assert GENES.problems(GENES.part("s", {"symbol": ["a"]})) == ["gene_id has missing values"]


def test_the_docs_show_the_declared_tables():
    assert (Path(__file__).parents[2] / "docs/tables.md").read_text() == markdown(), "run make docs"


def test_a_failed_builder_does_not_wait_for_a_large_input_to_be_hashed(tmp_path):
    with (tmp_path / "large").open("wb") as sparse:
        sparse.truncate(1 << 34)
    with pytest.raises(KeyError), building(tmp_path / "store") as run:
        hashed = run.hashing.start(tmp_path / "large")
        while not hashed.running():
            pass
        raise KeyError
    assert isinstance(hashed.exception(), CancelledError)
