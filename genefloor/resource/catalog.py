"""DuckDB over a snapshot. The views come from the manifest: a release's own SQL is never run."""

import glob

import duckdb

from genefloor.resource.package import quoted, view_sql
from genefloor.resource.schema import Table
from genefloor.resource.snapshot import Snapshot


def connect() -> duckdb.DuckDBPyConnection:
    """An in-memory database that downloads nothing and spills into no one's folder."""
    return duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})


def checked_view(snapshot: Snapshot, table: Table) -> str:
    """SQL for a view of the table, whose files have been fetched and checked."""
    items = snapshot.items.values()
    return view_sql(table, items, lambda part: glob.escape(str(snapshot.path(part))))


def refusing_view(table: Table) -> str:
    """SQL for a view that has the table's columns, needs no files, and fails if it is read."""
    refusal = quoted(f"Write the name {table.name} in the query to read that table")
    return view_sql(table, (), str).replace("WHERE false", f"WHERE error({refusal})")
