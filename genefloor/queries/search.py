"""Finding tissues, data sets, species and genes from a part of their name."""

import pyarrow as pa
import pyarrow.compute as pc

from genefloor.errors import InputError
from genefloor.formats.tissue_names import tissue_key
from genefloor.notes import warn
from genefloor.queries.genes import genes, known_genes, species_named
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.calls import CALLED_LIBRARIES
from genefloor.resource.tables.datasets import DATASETS, TISSUE_NAMES

SCHEMA = pa.schema(dict.fromkeys(("kind", "name", "id", "species"), pa.string()))
_KEYED = SCHEMA.append(pa.field("key", pa.string()))


def search(snapshot: Snapshot, text: str, *, top: int = 10) -> pa.Table:
    """Up to `top` things of each `kind` whose name, synonym or id holds `text`, in any case.

    The kinds are `tissue`, `dataset`, `species` and `gene`. Whole names come first, then those
    that start so.
    """
    if not (wanted := tissue_key(text)):
        raise InputError("The search is empty. Give a part of a name.")
    if top < 1:
        raise InputError(f"top is {top}; ask for at least 1 match.")
    found = [row for index in snapshot.cached(_indexes) for row in _best(index, wanted, top)]
    if not found:
        # The matcher of ids also knows their other versions.
        meant = genes(snapshot, text).drop_columns("biotype").to_pylist()
        found = [
            {"kind": "gene", "name": row["symbol"] or row["gene_id"], "id": row["gene_id"]} | row
            for row in meant[:top]
            if row["gene_id"]
        ]
    if not found:
        warn(f"No tissue, data set, species or gene in {snapshot.title} is named like {text!r}.")
    return pa.Table.from_pylist(found, SCHEMA)


def _best(index: pa.Table, wanted: str, top: int) -> list[dict[str, str]]:
    rows = index.filter(pc.match_substring(index["key"], wanted))
    order = pa.table(
        {
            "is_inside": pc.invert(pc.starts_with(rows["key"], wanted)),
            "length": pc.utf8_length(rows["key"]),
            "key": rows["key"],
        }
    )
    best: dict[tuple[str, ...], dict[str, str]] = {}
    for at in pc.sort_indices(order, [(name, "ascending") for name in order.column_names]):
        (row,) = rows.slice(at.as_py(), 1).select(SCHEMA.names).to_pylist()
        best.setdefault(tuple(row.values()), row)
        if len(best) == top:
            break
    return list(best.values())


def _indexes(snapshot: Snapshot) -> list[pa.Table]:
    tissues = {
        (row["name"], row["tissue"]): row["tissue_id"]
        for row in snapshot.read_all(TISSUE_NAMES).to_pylist()
    }
    named = {key for key, _ in tissues}
    for name in snapshot.read_all(CALLED_LIBRARIES)["tissue"].to_pylist():
        if tissue_key(name) not in named:
            tissues[tissue_key(name), name] = None
    species = species_named(snapshot)
    kinds = {
        "tissue": [{"key": key, "name": name, "id": id} for (key, name), id in tissues.items()],
        "dataset": [
            {"key": tissue_key(row["dataset"]), "name": row["dataset"], "species": row["species"]}
            for row in snapshot.read_all(DATASETS).to_pylist()
        ],
        "species": [{"key": tissue_key(name), "name": name, "species": name} for name in species],
    }
    indexes = [
        pa.Table.from_pylist([row | {"kind": kind} for row in rows], _KEYED)
        for kind, rows in kinds.items()
    ]
    of_genes = [part for name in species for part in _gene_index(snapshot, name)]
    return [*indexes, pa.concat_tables(of_genes or [_KEYED.empty_table()]).combine_chunks()]


def _gene_index(snapshot: Snapshot, species: str) -> list[pa.Table]:
    known = known_genes(snapshot, species)
    names, ids = pc.coalesce(known["symbol"], known["gene_id"]), known["gene_id"]
    columns = [pa.repeat("gene", len(known)), names, ids, pa.repeat(species, len(known))]
    return [
        pa.table([*columns, pc.replace_substring(pc.utf8_lower(keys), "_", " ")], schema=_KEYED)
        for keys in (names, ids)
    ]
