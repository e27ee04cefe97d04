"""A count matrix as text: genes by cells, or cells by genes if the labels name its rows."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from genefloor.errors import InputError, examples
from genefloor.formats.cell_labels import name_column
from genefloor.formats.cells import CellMatrix, CountBlock
from genefloor.formats.features import cell_matrix
from genefloor.formats.files import text_lines
from genefloor.formats.spill import by_cell
from genefloor.formats.summary_rows import is_summary
from genefloor.formats.tables import TextTable
from genefloor.notes import note

_HEAD_LINES = 20


@dataclass(frozen=True, slots=True)
class _Layout:
    path: Path
    separator: str
    header_line: int
    columns: list[str]

    def rows(self) -> Iterator[tuple[int, str, str]]:
        """Each row's line number, name, and values as unsplit text."""
        return (row for row in self.all_rows() if not is_summary(row[1]))

    def all_rows(self) -> Iterator[tuple[int, str, str]]:
        for number, line in _filled_lines(self.path, self.separator):
            if number > self.header_line:
                name_end = line.find('"', 1) if line.startswith('"') else 0
                rest, _, values = line[max(name_end, 0) :].partition(self.separator)
                yield number, (line[: max(name_end, 0)] + rest).strip().strip('"'), values

    def blocks(self, block_values: int) -> Iterator[tuple[int, csr_array]]:
        rows, start = self.rows(), 0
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


def delimited_matrix(path: Path, labels: TextTable | None) -> CellMatrix:
    layout = _layout(path)
    names = [name for _, name, _ in layout.all_rows()]
    if summaries := list(filter(is_summary, layout.columns)):
        raise InputError(
            f"{path} has the column {examples(summaries)}, a sum of others. Remove it."
        )
    if summaries := list(filter(is_summary, names)):
        note(f"{path}: left out {len(summaries)} summary rows: {examples(summaries, 6)}.")
    genes, cells = pd.Index([n for n in names if not is_summary(n)]), pd.Index(layout.columns)
    rows_are_cells = labels and name_column(labels, genes)[1] > name_column(labels, cells)[1]
    if rows_are_cells:
        note(f"{path}: its rows are cells and its columns genes.")
        genes, cells = cells, genes

    def blocks(block_values: int, scratch: Path) -> Iterator[CountBlock]:
        rows = layout.blocks(block_values)
        if rows_are_cells:
            return (CountBlock.of(start, values) for start, values in rows)
        shape = (len(cells), len(genes))
        pieces = (CountBlock.of(start, values).transposed(shape) for start, values in rows)
        return by_cell(pieces, shape, shape[0] * shape[1], block_values, scratch)

    named = pd.DataFrame(index=genes), pd.DataFrame(index=cells)
    return cell_matrix(str(path), "text matrix", *named, blocks, (path,))


def _filled_lines(path: Path, separator: str = "") -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text_lines(path), 1):
        if (text := line.lstrip(" ").rstrip(f" \r\n{separator}")).strip(f'" {separator}'):
            yield number, text


def _layout(path: Path) -> _Layout:
    head = [line for _, line in islice(_filled_lines(path), _HEAD_LINES)]
    separator = max("\t,;| ", key=lambda mark: sum(line.strip().count(mark) for line in head))
    rows = [
        (number, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for number, line in islice(_filled_lines(path, separator), _HEAD_LINES)
    ]
    width = max((len(cells) for _, cells in rows), default=0)
    start = next((i for i, (_, cells) in enumerate(rows) if len(cells) > width / 2), 0)
    if width < 2 or start + 1 >= len(rows):
        raise InputError(
            f"{path} is not a count matrix. Give h5ad, loom, 10x files, or a table with a header "
            "of cell names and a row for each gene."
        )
    number, header = rows[start]
    # R writes no name above the row names.
    names = header if len(header) == len(rows[start + 1][1]) - 1 else header[1:]
    return _Layout(path, separator, number, [name.strip() for name in names])
