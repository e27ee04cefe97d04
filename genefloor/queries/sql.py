"""The user's own SQL over a release's tables."""

import glob
import re
from collections.abc import Sequence

import pyarrow as pa

from genefloor.errors import InputError
from genefloor.resource.package import quoted, view_sql
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables import TABLES


def sql(snapshot: Snapshot, query: str, parameters: Sequence[object] = ()) -> pa.Table:
    """Run one DuckDB SELECT, with `?` standing for each of `parameters`."""
    import duckdb

    words = set(re.findall(r"\w+", query.casefold()))
    settings = {"autoinstall_known_extensions": False, "temp_directory": ""}
    with duckdb.connect(config=settings) as connection:  # type: ignore[arg-type]
        for table in TABLES.values():
            # Only the tables that the query names are fetched and checked against their hashes.
            items = snapshot.items.values() if table.name in words else ()
            view = view_sql(table, items, lambda part: glob.escape(str(snapshot.path(part))))
            if table.name not in words:
                refusal = quoted(f"Write the name {table.name} in the query to read that table")
                view = view.replace("WHERE false", f"WHERE error({refusal})")
            connection.execute(view)
        try:
            kinds = [statement.type for statement in connection.extract_statements(query)]
            if kinds != [duckdb.StatementType.SELECT]:
                raise InputError("Give one SELECT. Releases never change; use --out to save rows.")
            return connection.sql(query, params=list(parameters)).to_arrow_table()
        except duckdb.Error as error:
            raise InputError(f"{error}\n`SHOW TABLES` lists the tables.") from None
