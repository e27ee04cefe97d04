"""Which genes a release knows, and which of them a name means."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefloor.arrays import Integers
from genefloor.errors import InputError, NotFoundError, examples
from genefloor.formats.gene_lookup import GeneLookup
from genefloor.formats.identifiers import loosest, match_ids, positions_in
from genefloor.notes import warn
from genefloor.queries.catalogue import described
from genefloor.resource.manifest import name_key
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.datasets import DATASET_GENES
from genefloor.resource.tables.species import GENES

_ABOUT = ["gene_id", "symbol", "biotype"]
SCHEMA = pa.schema(dict.fromkeys(["query", "status", "species", *_ABOUT], pa.string()))


def genes(snapshot: Snapshot, gene: str | Sequence[str], *, species: str | None = None) -> pa.Table:
    """What each id or symbol means, in the order given.

    Its `status` is `found`, `unknown`, or `ambiguous` with a row for each candidate. A species'
    genes are those of its annotation and of its data sets.
    """
    names = list(dict.fromkeys([gene] if isinstance(gene, str) else gene))
    if not names:
        raise InputError("No gene was named. Give ids or symbols.")
    meanings: dict[str, list[dict[str, str]]] = {name: [] for name in names}
    for own in species_named(snapshot, species):
        known = _alike(snapshot, own, names)
        found = GeneLookup.of(known).find(names)
        asked = [name for name, positions in zip(names, found, strict=True) for _ in positions]
        rows = known.take(pa.array([at for positions in found for at in positions], pa.int64()))
        for name, row in zip(asked, rows.to_pylist(), strict=True):
            meanings[name].append(row | {"species": own})
    statuses = {
        name: {0: "unknown", 1: "found"}.get(len(rows), "ambiguous")
        for name, rows in meanings.items()
    }
    for status in ("unknown", "ambiguous"):
        if unclear := [name for name in names if statuses[name] == status]:
            warn(f"{status.capitalize()} ({len(unclear):,}): {examples(unclear, 12)}.")
    answers = [
        row | {"query": name, "status": statuses[name]}
        for name in names
        for row in meanings[name] or [{}]
    ]
    return pa.Table.from_pylist(answers, SCHEMA)


def species_named(snapshot: Snapshot, species: str | None = None) -> list[str]:
    """Every species that has an annotation or a data set, or only the one of that name."""
    known = snapshot.cached(_species)
    if species is None:
        return list(known.values())
    if name_key(species) not in known:
        raise NotFoundError(
            f"There is no species {species!r} in {snapshot.title}. "
            f"It has {examples(known.values(), 12)}."
        )
    return [known[name_key(species)]]


def datasets_of(snapshot: Snapshot, species: str) -> list[str]:
    return [
        item.name
        for item in sorted(snapshot.of_kind("dataset"), key=lambda item: item.key)
        if name_key(described(snapshot, item.name)["species"]) == name_key(species)
    ]


def known_genes(snapshot: Snapshot, species: str) -> pa.Table:
    """The species' genes, each once: the annotation's, then those that only data sets have."""
    return snapshot.cached(_known_genes, species)


def is_symbol_only(rows: pa.Table) -> pa.ChunkedArray:
    """Which genes come from a matrix that has one name for each, so that the id may be a symbol."""
    return pc.equal(rows["gene_id"], rows["symbol"]).fill_null(True)


def _alike(snapshot: Snapshot, species: str, names: list[str]) -> pa.Table:
    """The few genes that the names might mean, which spares matching against them all."""
    known, (keys, rows) = known_genes(snapshot, species), snapshot.cached(_by_key, species)
    asked = pa.array([name.strip() for name in names])
    is_alike = pc.is_in(keys, pc.utf8_lower(pa.concat_arrays([asked, loosest(asked)])))
    return known.take(np.unique(rows[np.array(is_alike)]))


def _by_key(snapshot: Snapshot, species: str) -> tuple[pa.Array, Integers]:
    known = known_genes(snapshot, species)
    names = [*known["gene_id"].chunks, *known["symbol"].chunks, loosest(known["gene_id"])]
    return pc.utf8_lower(pa.concat_arrays(names)), np.tile(np.arange(len(known)), 3)


def _species(snapshot: Snapshot) -> dict[str, str]:
    names = [described(snapshot, item.name)["species"] for item in snapshot.of_kind("dataset")]
    names += [item.name for item in snapshot.of_kind("candidates")]
    return dict(sorted({name_key(name): name for name in names}.items()))


def _known_genes(snapshot: Snapshot, species: str) -> pa.Table:
    known = unnamed = GENES.arrow_schema.empty_table().select(_ABOUT)
    if annotated := snapshot.find("candidates", species):
        known = snapshot.read(GENES, annotated, _ABOUT)
    for dataset in datasets_of(snapshot, species):
        rows = snapshot.read(DATASET_GENES, snapshot.require("dataset", dataset), _ABOUT[:2])
        rows = GENES.widen(rows.slice(0, described(snapshot, dataset)["n_genes"]), _ABOUT)
        has_one_name = is_symbol_only(rows)
        known = _joined(known, rows.filter(pc.invert(has_one_name)))
        unnamed = _joined(unnamed, rows.filter(has_one_name))
    is_new = positions_in(unnamed["gene_id"], known["symbol"].combine_chunks()) < 0
    return _joined(known, unnamed.filter(is_new))


def _joined(known: pa.Table, more: pa.Table) -> pa.Table:
    if not len(more):
        return known
    ids, own_ids = more["gene_id"].combine_chunks(), known["gene_id"].combine_chunks()
    places = match_ids(ids, own_ids).positions
    # An imported reference may have no symbols, where the data sets do.
    rows = np.full(len(known), -1)
    rows[places[places >= 0]] = np.flatnonzero(places >= 0)
    symbols = pc.coalesce(known["symbol"], more["symbol"].take(pa.array(rows, mask=rows < 0)))
    parts = [known.set_column(1, "symbol", symbols), more.take(np.flatnonzero(places < 0))]
    return pa.concat_tables(parts).combine_chunks()
