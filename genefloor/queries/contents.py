"""What a release holds."""

from collections import defaultdict
from typing import Any

import pyarrow as pa

from genefloor.errors import InputError
from genefloor.notes import warn
from genefloor.resource.manifest import name_key
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.calls import CALLED_LIBRARIES
from genefloor.resource.tables.datasets import DATASETS, SUBSETS
from genefloor.resource.tables.species import CURATION, SPECIES

_TISSUES = pa.schema(
    dict.fromkeys(("tissue", "tissue_id", "species"), pa.string())
    | {"n_datasets": pa.int64(), "regions": pa.string()}
)


def list_species(snapshot: Snapshot) -> pa.Table:
    """The species that have regions, and how each one's reference was chosen."""
    curation = snapshot.read_all(CURATION).select(
        ["species", "curation", "n_reference", "mitt_log2", "n_libraries"]
    )
    return snapshot.read_all(SPECIES).join(curation, "species").sort_by("species")


def list_datasets(snapshot: Snapshot) -> pa.Table:
    """The single-cell data sets."""
    return snapshot.read_all(DATASETS)


def list_tissues(snapshot: Snapshot) -> pa.Table:
    """The tissues that have a data set, and the regions that are ranked within them."""
    regions: dict[str, list[str]] = defaultdict(list)
    for row in snapshot.read_all(SUBSETS).to_pylist():
        if row["kind"] == "region" and row["n_ranked"]:
            regions[row["dataset"]].append(row["subset"])
    alike: dict[tuple[str, str], list[dict[str, Any]]] = defaultdict(list)
    for row in snapshot.read_all(DATASETS).to_pylist():
        alike[name_key(row["tissue"]), name_key(row["species"])].append(row)
    rows = [
        own[0]
        | {
            "n_datasets": len(own),
            "regions": ";".join(sorted({r for row in own for r in regions[row["dataset"]]}))
            or None,
        }
        for own in alike.values()
    ]
    tissues = pa.Table.from_pylist(rows, _TISSUES)
    return tissues.sort_by([("tissue", "ascending"), ("species", "ascending")])


def list_libraries(snapshot: Snapshot) -> pa.Table:
    """The libraries behind the stored calls."""
    return snapshot.read_all(CALLED_LIBRARIES)


def list_items(snapshot: Snapshot) -> pa.Table:
    """Everything that was built, with its size."""
    rows = [
        {"kind": item.kind, "name": item.name, "bytes": sum(part.bytes for part in item.parts)}
        for item in snapshot.items.values()
    ]
    schema = pa.schema({"kind": pa.string(), "name": pa.string(), "bytes": pa.int64()})
    return pa.Table.from_pylist(rows, schema)


_LISTS = {
    "species": (list_species, "candidates"),
    "datasets": (list_datasets, "dataset"),
    "tissues": (list_tissues, "dataset"),
    "libraries": (list_libraries, "calls"),
    "items": (list_items, "dataset"),
}


def contents(snapshot: Snapshot, what: str = "items") -> pa.Table:
    """List the release's `species`, `datasets`, `tissues` or `libraries`, or all its `items`."""
    if what not in _LISTS:
        raise InputError(f"There is no list of {what!r}. Choose from {', '.join(_LISTS)}.")
    lister, kind = _LISTS[what]
    rows = lister(snapshot)
    if not len(rows) and what == "species" and snapshot.of_kind("dataset"):
        warn(f"No species in {snapshot.title} has regions. `list datasets` has the data sets' own.")
    elif not len(rows):
        warn(f"There are no {what} in {snapshot.title}. {snapshot.way_forward(kind)}")
    return rows
