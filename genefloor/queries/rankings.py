"""The stored rankings, and the columns in which they are answered."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from genefloor.queries.catalogue import by_subset, stored
from genefloor.resource.manifest import name_key
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.datasets import TREGS

SCHEMA = TREGS.arrow_schema.append(pa.field("relative_rank", pa.float64())).append(
    pa.field("n_rankings", pa.int64())
)
BRIEF = [*SCHEMA.names[: SCHEMA.names.index("stability") + 1], "relative_rank", "n_rankings"]


def rankings(snapshot: Snapshot, dataset: str, subset: str | None = None) -> dict[str, pa.Table]:
    """A data set's rankings by subset, best gene first; or only the one of that name."""
    found = snapshot.cached(_rankings, dataset)
    return {name: rows for name, rows in found.items() if is_subset(name, subset)}


def is_subset(name: str, wanted: str | None) -> bool:
    return wanted is None or name_key(name) == name_key(wanted)


def _rankings(snapshot: Snapshot, dataset: str) -> dict[str, pa.Table]:
    rows = stored(snapshot, TREGS, dataset)
    rows = rows.append_column("relative_rank", pc.divide(rows["rank_invariance"], rows["n_ranked"]))
    return by_subset(rows.append_column("n_rankings", pa.nulls(len(rows), pa.int64())))


def from_rows(rows: Iterable[dict[str, Any]], schema: pa.Schema = SCHEMA) -> pa.Table:
    return pa.Table.from_pylist(list(rows), schema)
