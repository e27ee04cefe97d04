import gzip
import http.client
import io
import select
import time
import zipfile
from contextlib import ExitStack, closing

import h5py
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.odd_names import TAG

MEGABYTE = bytes(1_000_000)
FORM = "multipart/form-data; boundary=b"
START = b'--b\r\nContent-Disposition: form-data; name="library"; filename="a.tsv"\r\n\r\n'


@pytest.fixture(autouse=True)
def nothing_is_kept(server):
    yield
    assert list(server.scratch.iterdir()) == []


@pytest.fixture
def library(demo):
    return (demo / "new_liver" / "abundance.tsv").read_bytes()


def call(server, name, content, status=200, **asked):
    return server.post("call", {"library": (name, content)}, status, species="simulated", **asked)


def begun_upload(server, size):
    """A connection that has announced an upload, and sent none of it."""
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=60)
    connection.putrequest("POST", "/v1/call?species=simulated")
    connection.putheader("Content-Type", FORM)
    connection.putheader("Content-Length", str(size))
    connection.endheaders()
    return closing(connection)


def test_a_large_upload_is_refused_before_it_is_sent(server):
    with begun_upload(server, 256_000_001) as connection:
        answer = connection.getresponse()
        assert answer.status == 413 and b"256 MB" in answer.read()


def test_one_that_does_not_state_its_size_is_refused_too(server):
    blocks = iter([START, *[MEGABYTE] * 257])

    answer = server.http.post("call?species=x", content=blocks, headers={"Content-Type": FORM})

    assert answer.status_code == 413


def large_gzip(_):
    return "a.tsv.gz", gzip.compress(MEGABYTE) * 1_001


def large_workbook(_):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", MEGABYTE)
        archive.infolist()[0].file_size = 1_000_000_001
    return "a.xlsx", stream.getvalue()


def sparse_workbook(_):
    workbook, stream = openpyxl.Workbook(), io.BytesIO()
    workbook.active["A1"] = workbook.active["XFD1000000"] = 1
    workbook.save(stream)
    return "a.xlsx.gz", gzip.compress(stream.getvalue())


def large_hdf5(folder):
    with h5py.File(folder / "a.h5", "w") as file:
        file.create_dataset("est_counts", (130_000_000,), float, compression="gzip")
    return "a.h5", (folder / "a.h5").read_bytes()


def large_parquet(_):
    text, stream = (
        pa.DictionaryArray.from_arrays(np.zeros(101_000, int), ["x" * 10_000]),
        io.BytesIO(),
    )
    pq.write_table(pa.table({"gene": text}), stream, store_schema=False)
    return "a.parquet", stream.getvalue()


@pytest.mark.parametrize(
    "make", [large_gzip, large_workbook, sparse_workbook, large_hdf5, large_parquet]
)
def test_the_limit_holds_unpacked(make, server, tmp_path):
    name, content = make(tmp_path)

    detail = call(server, name, content, 413).json()["detail"]

    assert detail.startswith(f"{name}: unpacked") and "1 GB" in detail


@pytest.mark.parametrize("how", ["link", "storage"])
def test_hdf5_cannot_name_another_file(how, server, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        if how == "link":
            file["est_counts"] = h5py.ExternalLink(tmp_path / "other.h5", "/")
        else:
            file.create_dataset("est_counts", (1,), float, external=[(tmp_path / "other", 0, 8)])

    assert "other files" in call(server, "a.h5", (tmp_path / "a.h5").read_bytes(), 422).text


@pytest.mark.parametrize("name", ["empty.tsv", "cut.tsv.gz", "text.tsv", "negative.tsv"])
def test_a_bad_file_gets_the_commands_message(name, server, library, run, demo, tmp_path):
    content = {
        "empty.tsv": b"",
        "cut.tsv.gz": gzip.compress(library)[:2_000],
        "text.tsv": b"Dear colleague,\nhere is the file.\n",
        "negative.tsv": library + b"extra\t100\t50\t-1\t1\n",
    }[name]
    (tmp_path / name).write_bytes(content)
    said = run("call", "simulated", tmp_path / name, "--store", demo / "store", status=2).err

    detail = call(server, name, content, 422).json()["detail"]

    assert name in detail and detail in said.replace(f"{tmp_path}/", "")


def test_a_file_name_is_only_text(server, library):
    names = [f"../../{TAG}.tsv", f"{TAG}.tsv.gz", "broken.tsv"]
    contents = [library, gzip.compress(library), b"nothing"]
    files = [("library", pair) for pair in zip(names, contents, strict=True)]

    answer = server.post("call", files, species="simulated", report=True, limit=5)

    result = answer.json()
    assert [row["status"] for row in result["summary"]] == ["ok", "ok", "failed"]
    assert result["summary"][1]["library"] == TAG.partition(".")[0]
    assert (len(result["rows"]), result["total"]) == (5, 2 * 552)
    assert "broken.tsv" in result["report"] and "<img src=x" not in result["report"]
    assert str(server.scratch) not in answer.text and answer.headers["Genefloor-Failed"] == "1"


def test_options_in_the_form_are_not_ignored(server, library):
    files = {"library": ("a.tsv", library), "alpha": (None, "0.01")}

    assert "'alpha'" in server.post("call", files, 422, species="simulated").text


def test_deconvolution_takes_its_other_files(server, demo):
    files = {
        "bulk": ("my bulk.tsv", (demo / "bulk.tsv").read_bytes()),
        "gene_list": ("genes.txt", "\n".join(f"sim{i}" for i in range(2, 300))),
        "rna_content": (
            "sizes.csv",
            "cell_type,rna_content\nastrocyte,1\nmicroglia,1\nneuron,1\noligodendrocyte,1\n",
        ),
    }

    answer = server.post("deconvolve", files, dataset="simulated-brain", report=True)

    result = answer.json()
    assert [row["cell_fraction"] for row in result["rows"]] == pytest.approx(
        [row["rna_fraction"] for row in result["rows"]]
    )
    assert "my bulk.tsv" in result["report"] and str(server.scratch) not in answer.text


def test_uploads_are_bounded_and_queries_go_on(server, library):
    with ExitStack() as stack:
        begun = [stack.enter_context(begun_upload(server, 1_000)).sock for _ in range(9)]
        (refused,), _, _ = select.select(begun, [], [], 60)

        assert refused.recv(12) == b"HTTP/1.1 429"
        assert "Retry-After" in call(server, "a.tsv", library, 429).headers
        assert len(server.rows("tregs", tissue="brain")) == 10
        assert len(server.rows("markers", dataset="simulated-brain", top=2)) == 8
    end = time.monotonic() + 60
    while server.http.post("call", files={"library": b""}).status_code == 429:
        assert time.monotonic() < end
    assert call(server, "a.tsv", library).json()["total"] == 552
