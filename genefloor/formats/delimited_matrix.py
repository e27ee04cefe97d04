"""A count matrix as text: genes by cells, or cells by genes if the labels name its rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from genefloor.errors import InputError, examples
from genefloor.formats.cell_labels import name_column, read_labels
from genefloor.formats.cells import CellMatrix, CountBlock
from genefloor.formats.features import cell_matrix
from genefloor.formats.files import text_lines
from genefloor.formats.gene_tables import open_gene_table, symbol_column, text_columns
from genefloor.formats.rows import SEPARATOR_NAMES, tidy
from genefloor.formats.spill import by_cell
from genefloor.formats.summary_rows import is_summary
from genefloor.notes import note

_MOST_TEXTS = 12


@dataclass(frozen=True, slots=True)
class _Layout:
    """`titles` are those of the leading columns of text, and `columns` those of the counts."""

    path: Path
    separator: str
    header_line: int
    titles: list[str]
    columns: list[str]

    def rows(self) -> Iterator[tuple[int, list[str], str]]:
        """Each row's line number, cells of text, and values. NumPy splits those far faster."""
        mark = re.escape(self.separator)
        start = re.compile(rf'(?: *+"([^"]*+)" *?|([^{mark}]*+))(?:{mark}|$)' * len(self.titles))
        for number, line in enumerate(text_lines(self.path), 1):
            text = line.lstrip(" ").rstrip(f" \r\n{self.separator}")
            if number > self.header_line and text.strip(f'` "{self.separator}'):
                found = start.match(text)
                assert found
                cells = zip(found.groups()[::2], found.groups()[1::2], strict=True)
                yield (
                    number,
                    [tidy(quoted or bare or "") for quoted, bare in cells],
                    text[found.end() :],
                )

    def blocks(self, block_values: int) -> Iterator[tuple[int, csr_array]]:
        rows = ((n, cells[0], text) for n, cells, text in self.rows() if not is_summary(cells[0]))
        start = 0
        while batch := list(islice(rows, max(1, block_values // len(self.columns)))):
            yield start, csr_array(np.array([self._numbers(*row) for row in batch]))
            start += len(batch)

    def _numbers(self, number: int, name: str, text: str) -> np.ndarray:
        where = f"{self.path}, line {number:,} ({name[:40]!r})"
        if not name or not text:
            raise InputError(f"{where} lacks a name or its counts. Complete or remove the row.")
        try:
            values = np.loadtxt(
                [text], delimiter=self.separator, quotechar='"', comments=None, ndmin=1
            )
        except ValueError as error:
            raise InputError(
                f"{where}: {str(error).partition(' to float')[0]} to a count. After the name, "
                "every value must be a plain whole number."
            ) from None
        if len(values) != len(self.columns):
            raise InputError(
                f"{where}: {len(values):,} values under {len(self.columns):,} column names. "
                "Check that the file was saved whole."
            )
        return values


def delimited_matrix(path: Path, labels: Path | None) -> CellMatrix:
    layout = _layout(path)
    described = [cells for _, cells, _ in layout.rows()]
    names = [cells[0] for cells in described]
    if summaries := list(filter(is_summary, layout.columns)):
        raise InputError(
            f"{path} has the column {examples(summaries)}, a sum of others. Remove it."
        )
    if summaries := list(filter(is_summary, names)):
        note(f"{path}: left out {len(summaries)} summary rows: {examples(summaries, 6)}.")
    genes = pd.DataFrame(described, names, layout.titles)[[not is_summary(n) for n in names]]
    cells = pd.DataFrame(index=layout.columns)
    table = labels and read_labels(labels, genes.index.append(cells.index))
    rows_are_cells = (
        table and name_column(table, genes.index)[1] > name_column(table, cells.index)[1]
    )
    if rows_are_cells:
        note(f"{path}: its rows are cells and its columns genes.")
        genes, cells = cells, genes
    elif (position := symbol_column(layout.titles, range(1, len(layout.titles)))) is not None:
        genes = genes.assign(feature_name=genes.iloc[:, position])

    def blocks(block_values: int, scratch: Path) -> Iterator[CountBlock]:
        rows = layout.blocks(block_values)
        if rows_are_cells:
            return (CountBlock.of(start, values) for start, values in rows)
        shape = (len(cells), len(genes))
        pieces = (CountBlock.of(start, values).transposed(shape) for start, values in rows)
        return by_cell(pieces, shape, shape[0] * shape[1], block_values, scratch)

    return cell_matrix(str(path), "text matrix", genes, cells, blocks, (path,))


def _layout(path: Path) -> _Layout:
    table = open_gene_table(path)
    header, head = table.header, table.head
    texts = {0, *text_columns(header[:_MOST_TEXTS], head)}
    n_texts = next(i for i in range(len(header) + 1) if i not in texts)
    is_table = table.has_header and head and table.source.form in SEPARATOR_NAMES
    if not is_table or n_texts == len(header):
        raise InputError(
            f"{path} is not a count matrix. Give h5ad, loom, 10x files, or a text table with a "
            "header of cell names and a row for each gene."
        )
    return _Layout(path, table.source.form, table.header_line, header[:n_texts], header[n_texts:])
