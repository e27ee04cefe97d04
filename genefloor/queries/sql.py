"""The user's own SQL over a release's tables."""

import re
from collections.abc import Sequence

import pyarrow as pa

from genefloor.errors import InputError
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables import TABLES


def sql(snapshot: Snapshot, query: str, parameters: Sequence[object] = ()) -> pa.Table:
    """Run one DuckDB SELECT, with `?` standing for each of `parameters`."""
    import duckdb

    from genefloor.resource.catalog import checked_view, connect, refusing_view

    words = set(re.findall(r"\w+", query.casefold()))
    with connect() as connection:
        for table in TABLES.values():
            # Only the tables that the query names are fetched and checked against their hashes.
            is_named = table.name in words
            connection.execute(checked_view(snapshot, table) if is_named else refusing_view(table))
        try:
            kinds = [statement.type for statement in connection.extract_statements(query)]
            if kinds != [duckdb.StatementType.SELECT]:
                raise InputError("Give one SELECT. Releases never change; use --out to save rows.")
            return connection.sql(query, params=list(parameters)).to_arrow_table()
        except duckdb.Error as error:
            raise InputError(f"{error}\n`SHOW TABLES` lists the tables.") from None
