"""Checking a release's folder against its manifest."""

from pathlib import PurePosixPath

import pyarrow as pa
import pyarrow.parquet as pq

from genefloor.errors import StoreError
from genefloor.notes import progress
from genefloor.resource.manifest import Part, distinct_parts
from genefloor.resource.package import descriptive_parts
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables import TABLES


def every_part(snapshot: Snapshot) -> list[Part]:
    parts = distinct_parts(snapshot.items.values())
    if snapshot.manifest and snapshot.sha256:
        return descriptive_parts(snapshot.manifest, snapshot.sha256) + parts
    return parts


def verify(snapshot: Snapshot) -> int:
    """Check every hash, schema, key and row count; return the number of files checked.

    Raises:
        StoreError: Naming every file that is missing or damaged.
    """
    parts, problems = every_part(snapshot), []
    for part in progress(parts, "Verifying"):
        try:
            problems += _part_problems(snapshot, part)
        except StoreError as error:
            problems.append(str(error))
    if problems:
        raise StoreError("\n  - ".join([f"Verifying {snapshot.title} failed:", *problems]))
    return len(parts)


def _part_problems(snapshot: Snapshot, part: Part) -> list[str]:
    path = snapshot.path(part)
    if (table := TABLES.get(PurePosixPath(part.path).parent.name)) is None:
        return []
    try:
        rows = pq.ParquetFile(path).read()
    except (pa.ArrowException, OSError) as error:
        return [f"{path} is not valid Parquet ({error})."]
    problems = table.problems(rows)
    if rows.num_rows != part.rows:
        problems.append(f"it has {rows.num_rows:,} rows, not {part.rows}")
    return [f"{path}: {problem}." for problem in problems]
