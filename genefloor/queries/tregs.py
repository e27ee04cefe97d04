"""Total RNA expression genes for a tissue."""

import pyarrow as pa

from genefloor.errors import InputError, examples
from genefloor.notes import warn
from genefloor.resource.manifest import name_key
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.datasets import DATASETS, TREGS


def tregs(
    snapshot: Snapshot,
    tissue: str | None = None,
    *,
    species: str | None = None,
    dataset: str | None = None,
    top: int | None = 10,
) -> pa.Table:
    """The `top` genes of each matching data set, best first; every ranked gene if it is None."""
    if top is not None and top < 1:
        raise InputError(f"top is {top}; ask for at least 1 gene.")
    wanted = {"tissue": tissue, "species": species, "dataset": dataset}
    wanted = {column: value for column, value in wanted.items() if value is not None}
    stored = snapshot.read_all(DATASETS).to_pylist()
    parts = [
        snapshot.read(TREGS, snapshot.require("dataset", row["dataset"])).slice(0, top)
        for row in stored
        if all(name_key(row[column]) == name_key(str(value)) for column, value in wanted.items())
    ]
    if not parts:
        asked = " and ".join(f"{column} {value!r}" for column, value in wanted.items())
        tissues = examples(sorted({row["tissue"] for row in stored}), 12)
        warn(
            f"No data for {asked or 'any tissue'} in {snapshot.title}, whose tissues are "
            f"{tissues}. {snapshot.way_forward('dataset')}"
        )
    return pa.concat_tables(parts or [TREGS.arrow_schema.empty_table()])
