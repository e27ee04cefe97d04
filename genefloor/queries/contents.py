"""What a release holds."""

import pyarrow as pa

from genefloor.errors import InputError
from genefloor.notes import warn
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.calls import CALLED_LIBRARIES
from genefloor.resource.tables.datasets import DATASETS
from genefloor.resource.tables.species import CURATION, SPECIES


def list_species(snapshot: Snapshot) -> pa.Table:
    """The species, and how each one's reference was chosen."""
    curation = snapshot.read_all(CURATION).select(
        ["species", "curation", "n_reference", "mitt_log2", "n_libraries"]
    )
    return snapshot.read_all(SPECIES).join(curation, "species").sort_by("species")


def list_datasets(snapshot: Snapshot) -> pa.Table:
    """The single-cell data sets."""
    return snapshot.read_all(DATASETS)


def list_tissues(snapshot: Snapshot) -> pa.Table:
    """The tissues that have a data set."""
    counted = snapshot.read_all(DATASETS).group_by(["tissue", "tissue_id", "species"])
    tissues = counted.aggregate([("dataset", "count")])
    tissues = tissues.rename_columns({"dataset_count": "n_datasets"})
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
    if not len(rows := lister(snapshot)):
        warn(f"There are no {what} in {snapshot.title}. {snapshot.way_forward(kind)}")
    return rows
