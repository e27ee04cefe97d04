"""Tables of how much RNA a cell of each type holds. Only the ratios between types matter."""

from collections.abc import Mapping

import numpy as np

from genefloor.errors import InputError, examples
from genefloor.formats.files import PathLike
from genefloor.formats.tables import column_key, read_table


def read_rna_content(
    content: PathLike | Mapping[str, float], column: str | None = None
) -> tuple[str, dict[str, float]]:
    """Say where the content comes from, and give it by each type's `column_key`."""
    if isinstance(content, Mapping):
        source, types, values = "the values given", list(content), list(content.values())
    else:
        table = read_table(content, {"cell_type": ["celltype", "type", "class", "cluster"]})
        others = [title for title in table.header if title and title != "cell_type"]
        column = column or table.find("rna_content") or (others[0] if len(others) == 1 else None)
        if column is None:
            raise InputError(
                f"{table.path} has no column rna_content. Say which of {examples(others, 12)} "
                "holds the content, with --content-column."
            )
        source = f"{table.path} ({column})"
        types, values = table.text("cell_type"), table.numbers(column).tolist()
    found: dict[str, float] = {}
    for name, value in zip(types, values, strict=True):
        if not name.strip():
            raise InputError(f"In {source}, a row has no cell type. Name it, or remove it.")
        if value <= 0 or np.isinf(value):
            raise InputError(
                f"In {source}, {name!r} has an RNA content of {value:g}; give one > 0."
            )
        if column_key(name) in found:
            raise InputError(f"In {source}, {name!r} is listed twice. Keep one row for each type.")
        if not np.isnan(value):
            found[column_key(name)] = value
    return source, found
