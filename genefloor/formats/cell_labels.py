"""Labels from a table of cells, joined to a matrix by cell name."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from genefloor.errors import InputError, examples
from genefloor.formats.cells import CellMatrix, as_text
from genefloor.formats.tables import TextTable, column_key, loose_key, open_table
from genefloor.notes import note, warn

_NAME_COLUMNS = {"cell", "cell_id", "cell_name", "barcode", "barcodes"}


def read_labels(path: Path, names: "pd.Index[str]") -> TextTable:
    """A table of labels, whose header is above the first row that names one of these cells."""
    known = set(_bare(names))
    table = open_table(
        path, is_data=lambda cells: any(cell.removesuffix("-1") in known for cell in cells)
    )
    if not table.has_header:
        raise InputError(
            f"{path} starts with {examples(table.head[0])}, which is a cell's row. Add a header "
            "row that names the columns."
        )
    return table.read()


def name_column(table: TextTable, names: "pd.Index[str]") -> tuple[int, int]:
    """The position of the column that holds most of these cell names, and how many it holds."""
    known = set(_bare(names))
    found = [
        len(known.intersection(row[position].removesuffix("-1") for row in table.rows))
        for position in range(len(table.header))
    ]
    # Row numbers can pass for the names of numbered cells, so a telling header comes first.
    best = max(
        range(len(found)),
        key=lambda i: (found[i] > 0 and column_key(table.header[i]) in _NAME_COLUMNS, found[i]),
    )
    return best, found[best]


def with_labels(matrix: CellMatrix, path: Path) -> CellMatrix:
    """Add the table's columns, which replace those of the same name. Unlisted cells get none."""
    names = pd.Index([as_text(name) for name in matrix.cells.index], dtype=object)
    table = read_labels(path, names)
    position, n_found = name_column(table, names)
    if n_unnamed := sum(not row[position] for row in table.rows):
        note(f"{path}: ignored {n_unnamed:,} rows without a cell's name.")
        table = replace(table, rows=[row for row in table.rows if row[position]])
    listed = pd.Index([row[position] for row in table.rows])
    if not n_found:
        raise InputError(
            f"{table.path} names none of the cells of {matrix.source} (the table: "
            f"{examples(row[0] for row in table.rows)}; the matrix: {examples(names)}). "
            "Give it a column of the matrix's cell names."
        )
    if not names.isin(listed).any():
        note(f"{table.path}: cell names match without the suffix -1.")
        names, listed = _bare(names), _bare(listed)
    for where, index in ((table.path, listed), (matrix.source, names)):
        if not index.is_unique:
            raise InputError(
                f"{where} has several cells named {examples(index[index.duplicated()].unique())}. "
                "Make the names unique, such as by putting the sample before the barcode."
            )
    if n_strangers := int((~listed.isin(names)).sum()):
        warn(f"{table.path}: ignored {n_strangers:,} cells that are not in the matrix.")
    added = pd.DataFrame(table.rows, listed, table.header, dtype=object).reindex(names)
    replaced = {loose_key(title) for title in table.header}
    own = matrix.cells.loc[:, [loose_key(str(title)) not in replaced for title in matrix.cells]]
    cells = pd.concat([added.reset_index(drop=True), own.reset_index(drop=True)], axis=1)
    return replace(matrix, cells=cells.set_axis(matrix.cells.index))


def _bare(names: "pd.Index[str]") -> "pd.Index[str]":
    """Cell Ranger ends barcodes in -1, which some tools remove."""
    return pd.Index([name.removesuffix("-1") for name in names])
