"""Pages, ETags, files, and a store that changes under the server."""

import hashlib
import socket
import time

import pyarrow as pa
import pytest

import genefloor
from genefloor.service.content import table_page
from genefloor.service.parameters import Paged

from support.cells import build, simulated_cells
from support.hosting import static_host
from support.running import files_of, flip_a_bit
from support.service import running_server


def test_a_new_release_appears_and_pages_stay_with_the_old_one(demo_store, tmp_path):
    with running_server(demo_store, tmp_path) as server:
        asked = {"tissue": "brain", "all": True}
        whole, page = server.rows("tregs", **asked), server.get("tregs", limit=100, **asked).json()
        tag = server.get("datasets").headers["ETag"]
        build(simulated_cells(), "unpublished", species="simulated")
        assert "draft" not in server.get("tregs", dataset="unpublished").text
        server.get("datasets", 404, release="draft")

        genefloor.publish("next")

        rows = page["rows"]
        while page["next"]:
            page = server.get(page["next"]).json()
            rows += page["rows"]
        assert (rows, page["release"]) == (whole, "demo") and len(rows) > 200
        fresh = server.get("datasets", headers={"If-None-Match": tag})
        assert (fresh.headers["Genefloor-Release"], fresh.json()["total"]) == ("next", 2)
        assert [row["name"] for row in server.rows("release/diff", before="demo")] == [
            "unpublished"
        ]

        genefloor.retract("next", reason="A mistake")
        assert server.get("datasets").json()["release"] == "demo"
        assert "retracted: A mistake" in server.get("datasets", release="next").json()["notes"][0]


def test_a_pinned_answer_has_an_etag(server):
    asked = {"tissue": "brain", "release": "demo"}
    first = server.get("tregs", **asked)
    known = {"If-None-Match": first.headers["ETag"]}

    assert server.http.head("tregs", params=asked).headers["ETag"] == first.headers["ETag"]
    assert "max-age" in first.headers["Cache-Control"]
    assert server.get("tregs", 304, known, **asked).headers["Genefloor-Release"] == "demo"
    assert server.get("tregs", 200, known, top=2, **asked).headers["ETag"] != first.headers["ETag"]


@pytest.mark.parametrize(
    ("route", "asked", "status", "words"),
    [
        ("tregs", {"tisue": "brain"}, 422, "no parameter 'tisue'"),
        ("tregs", {"limit": 10_001}, 422, "10000"),
        ("markers", {"dataset": "nonesuch"}, 404, "no data set 'nonesuch'"),
        ("sql", {"query": "SELECT 1"}, 404, "Not Found"),
        ("releases/second/..%2F..%2Findex.json", {}, 404, "no such file"),
    ],
)
def test_a_refusal_names_its_cause_and_its_release(route, asked, status, words, server):
    problem = server.get(route, status, **asked).json()

    assert words in problem["detail"] and problem["release"] == "second"


def test_a_long_batch_needs_a_body(server):
    names = [f"g{number}" for number in range(10_000)]

    assert "POST /v1/genes" in server.get("genes", 414, gene=names[:700]).text
    assert server.http.post("genes", json={"gene": names}).json()["total"] == 10_000
    assert server.http.post("genes", json={"gene": [*names, "more"]}).status_code == 422


def test_a_file_is_never_cut_short_unasked():
    def query(_):
        return pa.table({"n": range(10_001)})

    with pytest.raises(genefloor.InputError, match="10,001 rows"):
        table_page(None, query, Paged(format="tsv"))
    assert table_page(None, query, Paged(format="tsv", limit=10_000)).body.count(b"\n") == 10_001


def test_text_is_never_read_as_a_path(server, tmp_path):
    (probes := tmp_path / "probes.txt").write_text("sim284\nsim531\nsim26\n")

    refusal = server.get("panel", 422, dataset="simulated-brain", probes=str(probes))

    assert "Only 0 genes" in refusal.text
    files = {"bulk": ("bulk.tsv", b"")}
    server.post("deconvolve", files, 422, dataset="simulated-brain", genes=str(probes))


def test_the_server_is_a_store_to_pull_from(server, served_store):
    before = files_of(served_store)

    pulled = genefloor.pull(f"{server.url}/v1", "demo")

    pulled.verify()
    assert pulled.sha256 == server.get("species", release="demo").json()["release_sha256"]
    file = server.rows("release/files")[-1]
    content = server.get(f"releases/second/{file['path']}").content
    assert hashlib.sha256(content).hexdigest() == file["sha256"]
    assert files_of(served_store) == before


def test_a_remote_store_is_served_without_its_damage_or_its_password(demo_store, tmp_path):
    (damaged,) = (demo_store / "releases/demo/tables/calls").iterdir()
    flip_a_bit(damaged)
    with (
        static_host(demo_store) as host,
        running_server(host.url.replace("://", "://user:secret@"), tmp_path) as server,
    ):
        assert len(server.rows("tregs", tissue="brain")) == 10
        assert len(server.rows("markers", dataset="simulated-brain", top=1)) == 4
        refusals = [
            server.get("expressed", 503, species="simulated", gene="sim3"),
            server.get(f"releases/demo/tables/calls/{damaged.name}", 503),
            server.get("tregs", 404, release="nonesuch"),
        ]
        build(simulated_cells())
        genefloor.publish("next")
        end = time.monotonic() + 60
        while server.get("datasets").json()["release"] != "next":
            assert time.monotonic() < end
            time.sleep(0.2)

    assert not any("127.0.0.1" in each.text or str(tmp_path) in each.text for each in refusals)
    assert damaged.name in server.log.read_text() and "secret" not in server.log.read_text()


def test_a_damaged_local_file_is_not_sent_and_the_draft_is_on_request(demo_store, tmp_path):
    build(simulated_cells())
    (damaged,) = (demo_store / "releases/demo/tables/calls").iterdir()
    flip_a_bit(damaged)
    with running_server(demo_store, tmp_path, "--release", "draft") as server:
        refusal = server.get(f"releases/demo/tables/calls/{damaged.name}", 503)
        draft = server.get("markers", dataset="cells")

    assert str(demo_store) not in refusal.text
    assert draft.json()["release"] == "draft" and "ETag" not in draft.headers


def test_a_private_server_answers_only_to_its_own_names(server):
    server.get("species", 400, {"Host": "elsewhere.example"})
    assert "Access-Control-Allow-Origin" not in server.get("species", 200, {"Origin": "x"}).headers


def test_a_port_in_use_is_a_clear_error(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run("serve", "--port", taken.getsockname()[1], status=2)

    assert "Give another --port" in result.err
