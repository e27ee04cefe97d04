"""Checking a release's folder against its manifest."""

import hashlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from genefloor.errors import StoreError
from genefloor.notes import progress
from genefloor.resource.manifest import CATALOG_FILE, CHECKSUMS_FILE, Part, distinct_parts
from genefloor.resource.package import checksums_of
from genefloor.resource.snapshot import Snapshot, checked
from genefloor.resource.tables import TABLES


def verify(snapshot: Snapshot, folder: Path | None) -> int:
    """Check every hash, schema, key and row count; return the number of files checked.

    Raises:
        StoreError: Naming every file that is missing or damaged.
    """
    problems = []
    parts = distinct_parts(snapshot.items.values())
    for part in progress(parts, "Verifying"):
        try:
            problems += _part_problems(snapshot, part)
        except StoreError as error:
            problems.append(str(error))
    descriptions = {}
    if folder and snapshot.manifest and snapshot.sha256:
        checksums = checksums_of(snapshot.manifest, snapshot.sha256)
        descriptions[CATALOG_FILE] = snapshot.manifest.catalog_sha256
        descriptions[CHECKSUMS_FILE] = hashlib.sha256(checksums).hexdigest()
        for name, sha256 in descriptions.items():
            try:
                checked(folder / name, sha256)
            except StoreError as error:
                problems.append(str(error))
    if problems:
        raise StoreError("\n  - ".join([f"Verifying {snapshot.title} failed:", *problems]))
    return len(parts) + len(descriptions)


def _part_problems(snapshot: Snapshot, part: Part) -> list[str]:
    path = snapshot.path(part)
    if (table := TABLES.get(part.path.split("/")[-2])) is None:
        return []
    try:
        rows = pq.ParquetFile(path).read()
    except (pa.ArrowException, OSError) as error:
        return [f"{path} is not valid Parquet ({error})."]
    problems = table.problems(rows)
    if rows.num_rows != part.rows:
        problems.append(f"it has {rows.num_rows:,} rows, not {part.rows}")
    return [f"{path}: {problem}." for problem in problems]
