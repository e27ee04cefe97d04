"""Every table that a release can hold. `python -m genefloor.resource.tables` prints their docs."""

from importlib import import_module
from pkgutil import iter_modules

from genefloor.resource.schema import Table

TABLES: dict[str, Table] = {
    table.name: table
    for module in iter_modules(__path__, f"{__name__}.")
    if not module.name.endswith("__main__")
    for table in vars(import_module(module.name)).values()
    if isinstance(table, Table)
}


def markdown() -> str:
    introduction = (
        "# Tables\n\nThe tables of a release, as `genefloor sql` and `catalog.sql` show them. "
        "Coordinates are 1-based\nand inclusive; shares run from 0 to 1. This page is generated: "
        "`make docs` rewrites it.\n"
    )
    return "\n".join([introduction, *(table.markdown() for table in TABLES.values())])
