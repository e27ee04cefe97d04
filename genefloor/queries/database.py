"""A release as one DuckDB file with real tables."""

from pathlib import Path

from genefloor.errors import InputError
from genefloor.formats.files import PathLike, replacing
from genefloor.resource.package import quoted
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables import TABLES

# DuckDB's default file format cannot be opened by its older releases.
_STORAGE_VERSION = "v1.2.0"


def export_duckdb(snapshot: Snapshot, out: PathLike) -> None:
    """Write every table, and a table `release` that names their origin. DuckDB 1.2 can read it."""
    import duckdb

    from genefloor.resource.catalog import checked_view, connect

    if not snapshot.items:
        raise InputError(f"There is nothing to export. {snapshot.way_forward('dataset')}")
    with replacing(Path(out)) as scratch, connect() as connection:
        try:
            connection.execute(
                f"ATTACH {quoted(str(scratch))} AS copy (STORAGE_VERSION '{_STORAGE_VERSION}')"
            )
            for table in TABLES.values():
                connection.execute(checked_view(snapshot, table))
                connection.execute(f'CREATE TABLE copy."{table.name}" AS FROM "{table.name}"')
            connection.execute(
                "CREATE TABLE copy.release AS SELECT ? AS name, ?::VARCHAR AS sha256",
                [snapshot.name, snapshot.sha256],
            )
            connection.execute("DETACH copy")
        except duckdb.Error as error:
            Path(f"{scratch}.wal").unlink(missing_ok=True)
            raise InputError(f"{out} cannot be written: {error}") from None
