"""All that a release says of one gene."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from genefloor.formats.identifiers import loosest
from genefloor.notes import note
from genefloor.queries.catalogue import described
from genefloor.queries.expressed import expressed
from genefloor.queries.genes import datasets_of, genes, is_symbol_only
from genefloor.queries.markers import MARKERS_PER_TYPE
from genefloor.queries.rankings import rankings
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.cell_types import MARKERS
from genefloor.resource.tables.datasets import TREGS
from genefloor.resource.tables.species import GENES

Row = dict[str, Any]

SCHEMA = pa.schema(
    dict.fromkeys(("species", "gene_id", "symbol", "role", "tissue", "dataset"), pa.string())
    | {"context": pa.string(), "call": pa.string(), "tpm": pa.float64()}
    | dict.fromkeys(("n_libraries", "rank", "n_ranked"), pa.int64())
    | {"mean_ratio": pa.float64(), "flags": pa.string()}
)


def gene(snapshot: Snapshot, gene: str, *, species: str | None = None) -> pa.Table:
    """Where a gene is on, where it is ranked as a TREG, and where it is among the best markers.

    `role` is `call`, `treg` or `marker`, and `context` is the condition, the subset or the cell
    type. A known gene with none of these has one row, with the role `no_data`; an unknown gene
    has none. A name that can mean several genes gives them all.
    """
    rows: list[Row] = []
    for meant in genes(snapshot, gene, species=species).to_pylist():
        if meant["status"] == "unknown":
            continue
        roles = [*_calls(snapshot, meant), *_tregs(snapshot, meant), *_markers(snapshot, meant)]
        if not roles:
            note(f"{meant['gene_id']} has no stored calls, and is no TREG or marker.")
        identity = {name: meant[name] for name in ("species", "gene_id", "symbol")}
        rows += [row | identity for row in roles or [{"role": "no_data"}]]
    return pa.Table.from_pylist(rows, SCHEMA)


def _calls(snapshot: Snapshot, meant: Row) -> Iterator[Row]:
    species = meant["species"]
    if snapshot.find("calls", species) and meant["gene_id"] in snapshot.cached(_annotated, species):
        for row in expressed(snapshot, species, gene=meant["gene_id"]).to_pylist():
            yield row | {"role": "call", "context": row["condition"]}


def _tregs(snapshot: Snapshot, meant: Row) -> Iterator[Row]:
    for row in _rows_of(snapshot.cached(_ranked, meant["species"]), meant):
        yield row | {"role": "treg", "context": row["subset"]}


def _markers(snapshot: Snapshot, meant: Row) -> Iterator[Row]:
    for row in _rows_of(snapshot.cached(_marking, meant["species"]), meant):
        tissue = described(snapshot, row["dataset"])["tissue"]
        yield row | {"role": "marker", "context": row["cell_type"], "tissue": tissue}


def _annotated(snapshot: Snapshot, species: str) -> set[str]:
    rows = snapshot.read(GENES, snapshot.require("candidates", species), ["gene_id"])
    return set(rows["gene_id"].to_pylist())


def _ranked(snapshot: Snapshot, species: str) -> pa.Table:
    names = datasets_of(snapshot, species)
    parts = [rows for name in names for rows in rankings(snapshot, name).values()]
    kept = ["gene_id", "symbol", "dataset", "subset", "tissue", "rank", "n_ranked", "flags"]
    return _with_loose_ids(
        pa.concat_tables(parts or [TREGS.arrow_schema.empty_table()]).select(kept)
    )


def _marking(snapshot: Snapshot, species: str) -> pa.Table:
    items = [snapshot.require("dataset", name) for name in datasets_of(snapshot, species)]
    parts = [snapshot.read(MARKERS, item) for item in items] or [MARKERS.arrow_schema.empty_table()]
    return _with_loose_ids(pa.concat_tables(parts).filter(pc.field("rank") <= MARKERS_PER_TYPE))


def _with_loose_ids(rows: pa.Table) -> pa.Table:
    return rows.combine_chunks().append_column("loose_id", loosest(rows["gene_id"]))


def _rows_of(rows: pa.Table, meant: Row) -> list[Row]:
    """The gene's rows, best first: by its id in any version, or by its symbol where that is all."""
    has_id = pc.equal(rows["loose_id"], loosest(pa.array([meant["gene_id"]]))[0])
    has_name = pc.equal(rows["gene_id"], meant["symbol"] or meant["gene_id"])
    is_own = pc.or_(has_id, pc.and_(has_name, is_symbol_only(rows)))
    return rows.filter(is_own).sort_by("rank").to_pylist()
