import hashlib
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import frictionless
import pytest

import genefloor

from support.cells import build
from support.hosting import static_host
from support.recipes import every_table
from support.running import files_of, flip_a_bit


@pytest.fixture
def origin(demo, tmp_path, monkeypatch):
    monkeypatch.setenv("GENEFLOOR_CACHE", str(tmp_path / "cache"))
    return shutil.copytree(demo / "store", tmp_path / "origin")


@pytest.fixture
def host(origin):
    with static_host(origin) as host:
        yield host


def rewrite_manifest(store, old, new):
    """Change the manifest and its hash in the index, as a dishonest or newer host would."""
    path = store / "releases/demo/datapackage.json"
    content, index = path.read_bytes(), (store / "index.json").read_text()
    path.unlink()
    path.write_bytes(content.replace(old, new))
    hashes = (hashlib.sha256(each).hexdigest() for each in (content, path.read_bytes()))
    (store / "index.json").write_text(index.replace(*hashes))


def test_a_remote_query_fetches_what_it_needs_and_then_works_offline(run, origin):
    with static_host(origin) as host:
        online = run("tregs", "brain", "--store", host.url).out
        assert not any("/files/" in path or "/transcripts/" in path for path in host.requested)
    assert online == run("tregs", "brain", "--store", origin).out
    assert run("tregs", "brain", "--store", host.url, "--release", "demo").out == online
    run("sql", "FROM transcripts", "--store", host.url, status=4)


@pytest.mark.parametrize(
    ("folder", "command", "status"),
    [
        ("", ["tregs", "brain"], 0),
        ("", ["tregs", "brain", "--release", "other"], 2),
        ("", ["release", "publish", "next"], 2),
        ("/missing", ["tregs", "brain"], 4),
        (":port", ["tregs", "brain"], 4),
    ],
)
def test_no_message_shows_a_password(run, host, folder, command, status):
    url = host.url.replace("://", "://me:hunter2@") + folder
    result = run(*command, "--store", url, status=status)
    assert result.err
    assert "hunter2" not in result.err + result.out


def test_a_damaged_cache_is_fetched_again(run, host, tmp_path):
    first = run("tregs", "brain", "--store", host.url).out
    for path in (tmp_path / "cache").glob("*.parquet"):
        flip_a_bit(path)
    assert run("tregs", "brain", "--store", host.url).out == first


def test_a_pulled_release_is_the_same_bytes(run, host, origin, store):
    run("release", "pull", host.url)
    assert files_of(store / "releases") == files_of(origin / "releases")
    assert "already here" in run("release", "pull", host.url).err
    assert genefloor.open_release().sha256 == genefloor.open_release(origin).sha256


@pytest.mark.parametrize("harm", ["bit", "missing", "truncated"])
def test_damage_on_the_host_exits_4_and_installs_nothing(run, host, origin, store, harm):
    (part,) = (origin / "releases/demo/tables/tregs").iterdir()
    if harm == "truncated":
        host.cut_short = part.name
    else:
        (flip_a_bit if harm == "bit" else Path.unlink)(part)
    assert part.name in run("release", "pull", host.url, status=4).err
    assert part.name in run("tregs", "brain", "--store", host.url, status=4).err
    assert genefloor.list_releases().empty


@pytest.mark.parametrize("path", [b"../../tregs", b"/tmp/tregs", b"tables/*"])
def test_a_manifest_path_cannot_leave_its_folder(run, host, origin, path):
    rewrite_manifest(origin, b"tables/tregs", path)
    for command in (["release", "pull", host.url], ["tregs", "--store", origin]):
        assert "datapackage.json" in run(*command, status=4).err


def test_a_newer_minor_schema_opens_and_a_newer_major_names_the_version_needed(run, origin):
    rewrite_manifest(origin, b'"schema_version": "1.0"', b'"schema_version": "1.7", "new": 1')
    run("tregs", "--store", origin)
    rewrite_manifest(origin, b'"1.7"', b'"2.0"')
    rewrite_manifest(origin, b'"reader_version": "0.1.0"', b'"reader_version": "3.1.0"')
    assert "genefloor 3.1.0" in run("tregs", "--store", origin, status=4).err


def test_pulling_never_takes_over_a_store_with_releases_of_its_own(demo, host):
    build(demo / "cells.h5ad", "mine")
    genefloor.publish("own")
    genefloor.pull(host.url)
    assert genefloor.open_release().name == "own"
    assert genefloor.open_release(release="draft").list().name.tolist() == ["mine"]


def test_pulling_follows_the_hosts_order_and_retractions(host, origin):
    for name in ("second", "third"):
        genefloor.publish(name, store=origin)
    genefloor.pull(host.url, "second")
    genefloor.retract("second", reason="wrong labels", successor="third", store=origin)
    genefloor.pull(host.url)
    genefloor.pull(host.url, "demo")
    assert genefloor.list_releases().equals(genefloor.list_releases(origin))


def test_a_copied_release_stands_alone(origin, tmp_path, program):
    folder = shutil.copytree(origin / "releases/demo", tmp_path / "archived")
    subprocess.run([program("sha256sum"), "-c", "--quiet", "SHA256SUMS"], cwd=folder, check=True)
    report = frictionless.Package("datapackage.json", basepath=str(folder)).validate()
    assert report.valid, report.flatten(["type", "note"])
    assert len(report.tasks) == len(
        json.loads((folder / "datapackage.json").read_text())["resources"]
    )
    assert every_table(folder, None) == every_table(origin, None)


def test_the_exported_database_has_every_row(run, origin, tmp_path):
    run("export", "duckdb", "--store", origin, "--out", tmp_path / "demo.duckdb")
    tables = every_table(origin, None)
    shutil.rmtree(origin)
    with duckdb.connect(tmp_path / "demo.duckdb", read_only=True) as connection:
        for name, rows in tables.items():
            assert connection.sql(f'FROM "{name}"').to_arrow_table().to_pylist() == rows.to_pylist()


def test_fifty_queries_at_once_agree_and_write_nothing(origin, tmp_path):
    before = files_of(origin), sorted(origin.rglob("*"))
    (tmp_path / "file").touch()
    # No one can write below a file, not even root, whom permissions would not stop.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("XDG_")}
    environment["HOME"] = str(tmp_path / "file/home")
    command = [sys.executable, "-m", "genefloor", "tregs", "brain", "--store", origin]

    with ThreadPoolExecutor(50) as threads:
        answers = set(
            threads.map(lambda _: subprocess.check_output(command, env=environment), range(50))
        )

    (answer,) = answers
    assert answer.count(b"\n") == 11
    assert (files_of(origin), sorted(origin.rglob("*"))) == before


def test_an_empty_store_is_not_exported(run, tmp_path):
    assert "is empty" in run("export", "duckdb", "--out", tmp_path / "x.duckdb", status=2).err
    assert not (tmp_path / "x.duckdb").exists()
