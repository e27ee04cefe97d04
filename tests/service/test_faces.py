"""The command, Python, SQL and HTTP give the same rows."""

import io

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import genefloor
from genefloor.formats.results import json_rows

from support.odd_names import GENES, SQL, TAG

BRAIN = "simulated-brain"
QUESTIONS = {
    "tregs": (
        ["tregs", "brain", "--top", 7],
        {"tissue": "brain", "top": 7},
        "SELECT rank, gene_id, rank_invariance, total_rna_t FROM tregs "
        "WHERE tissue = 'brain' ORDER BY rank, gene_id LIMIT 7",
    ),
    "markers": (
        ["markers", BRAIN, "--top", 3],
        {"dataset": BRAIN, "top": 3},
        "SELECT cell_type, rank, gene_id, mean_ratio, second_type FROM markers "
        f"WHERE dataset = '{BRAIN}' AND rank <= 3 ORDER BY cell_type, rank",
    ),
    "expressed": (
        ["expressed", "simulated", "--tissue", "liver"],
        {"species": "simulated", "tissue": "liver"},
        "SELECT gene_id, tpm, score FROM calls WHERE tissue = 'liver' AND \"call\" = 'present' "
        "ORDER BY gene_id",
    ),
    "genes": (
        ["genes", "sim3", "SIMG0004"],
        {"gene": ["sim3", "SIMG0004"]},
        "SELECT gene_id, symbol, biotype FROM genes WHERE symbol IN ('sim3', 'sim4') ORDER BY 1",
    ),
    "gene": (["gene", "sim284"], {"gene": "sim284"}, None),
    "search": (["search", "sim28"], {"text": "sim28"}, None),
    "panel": (["panel", BRAIN, "--size", 2], {"dataset": BRAIN, "size": 2}, None),
    "cell-types": (["cell-types", BRAIN], {"dataset": BRAIN}, None),
    "treg-evidence": (["treg-evidence", BRAIN], {"dataset": BRAIN}, None),
}


def parquet_of(answer):
    return pq.read_table(io.BytesIO(answer.content))


@pytest.mark.parametrize("name", QUESTIONS)
def test_every_face_gives_the_same_rows(name, server, served_store, run):
    command, asked, sql = QUESTIONS[name]
    release = genefloor.open_release(served_store)

    table = parquet_of(server.get(name, format="parquet", **asked))

    assert len(table)
    assert (
        server.get(name, format="tsv", **asked).text == run(*command, "--store", served_store).out
    )
    answer = server.get(name, **asked).json()
    frame = getattr(release, name.replace("-", "_"))(**asked)
    pd.testing.assert_frame_equal(table.to_pandas(), frame)
    assert answer["rows"] == json_rows(table)
    assert (answer["release"], answer["notes"]) == ("second", frame.attrs["notes"])
    if sql:
        stored = release.sql(sql)
        pd.testing.assert_frame_equal(frame[stored.columns], stored)
    described = server.get("openapi.json").json()
    content = described["paths"][f"/v1/{name}"]["get"]["responses"]["200"]["content"]
    page = content["application/json"]["schema"]["$ref"].rpartition("/")[2]
    row = described["components"]["schemas"][page.removesuffix("Page")]
    assert set(answer["columns"]) <= set(row["properties"])


@pytest.mark.parametrize("what", ["species", "datasets", "tissues", "libraries"])
def test_lists_are_the_commands(what, server, served_store, run):
    assert server.get(what, format="tsv").text == run("list", what, "--store", served_store).out


def test_uploads_give_the_commands_rows(server, demo, run):
    library, store = demo / "new_liver" / "abundance.tsv", ("--store", demo / "store")
    files = {"library": ("new_liver/abundance.tsv", library.read_bytes())}
    calls = server.post("call", files, species="simulated", method="qvalue", format="tsv")
    assert calls.text == run("call", "simulated", library, "--method", "qvalue", *store).out

    files = {"bulk": ("bulk.tsv", (demo / "bulk.tsv").read_bytes())}
    fractions = server.post("deconvolve", files, dataset=BRAIN, format="tsv")
    assert fractions.text == run("deconvolve", BRAIN, demo / "bulk.tsv", *store).out


def test_a_batch_reports_unknown_and_ambiguous_genes(server):
    batch = ["SIM3", "twin", "nonesuch", " g7 ", "s8"]

    rows = server.http.post("genes", json={"gene": batch}).json()["rows"]

    assert [(row["query"], row["status"], row["gene_id"]) for row in rows] == [
        ("SIM3", "found", "SIMG0003"),
        ("twin", "ambiguous", "g4"),
        ("twin", "ambiguous", "g5"),
        ("nonesuch", "unknown", None),
        (" g7 ", "found", "g7"),
        ("s8", "found", "g8"),
    ]


def test_unknown_gene_no_data_and_absent_differ(server):
    def call(gene, tissue):
        return server.rows("expressed", species="simulated", gene=gene, tissue=tissue)[0]["call"]

    assert call("nonesuch", "liver") == "unknown_gene"
    assert call("sim4", "heart") == "no_data"
    assert call("sim4", "liver") == "absent"
    uncovered = server.get("tregs", tissue="heart").json()
    assert uncovered["rows"] == [] and "No data" in uncovered["notes"][0]


@pytest.mark.parametrize("dataset", [TAG, SQL])
def test_names_stay_text(dataset, server):
    rows = server.rows("tregs", dataset=dataset, gene=GENES)

    assert [(row["dataset"], row["gene_id"], row["status"]) for row in rows] == [
        (dataset, gene, "ranked") for gene in GENES
    ]


def test_an_infinite_ratio_is_text_in_json_and_a_number_in_parquet(server):
    asked = {"dataset": TAG, "top": 1, "limit": 1}

    assert server.rows("markers", **asked)[0]["mean_ratio"] == "Infinity"
    ratios = parquet_of(server.get("markers", format="parquet", **asked))["mean_ratio"]
    assert ratios[0] == pa.scalar(float("inf"))
