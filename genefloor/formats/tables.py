"""The one reader of tables that people edit: any usual separator, or a workbook.

Every cell is read as text, so ids such as `nan`, `001` and `1e5` survive. Callers ask for the
columns that are numbers.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from genefloor.arrays import Floats
from genefloor.errors import InputError, examples
from genefloor.formats.files import (
    MAX_LINE_BYTES,
    PathLike,
    damaged,
    existing,
    extension,
    open_input,
    text_lines,
)

Row = tuple[int, list[str]]

MISSING = frozenset({"", "na", "n/a", "nan", "-nan", "null", "none", "#n/a"})
_SEPARATORS = "\t,;|"
_HEAD_LINES = 50
_ESCAPED_FORMULA = re.compile(r"'(?=[=+@-])")

csv.field_size_limit(MAX_LINE_BYTES)


def column_key(name: str) -> str:
    """The spelling under which headers are compared: `Cell Type ` is `cell_type`."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


@dataclass(frozen=True, slots=True)
class TextTable:
    """A table's cells, with the line that each row came from."""

    path: Path
    header: list[str]
    rows: list[list[str]]
    lines: list[int]

    def find(self, *names: str) -> str | None:
        """The header of the first of `names` that the table has, however it is spelt."""
        for name in names:
            alike = [title for title in self.header if column_key(title) == column_key(name)]
            found = [title for title in alike if title == name] or alike
            if len(found) > 1:
                raise InputError(f"{self.path} has {len(found)} columns named {name!r}. Keep one.")
            if found:
                return found[0]
        return None

    def text(self, *names: str) -> list[str]:
        """The cells of the first of `names` that the table has."""
        title = self.find(*names)
        if title is None:
            raise InputError(
                f"{self.path} has no column {names[0]!r}; its columns are "
                f"{examples(self.header, 12)}. Rename one, or add it."
            )
        position = self.header.index(title)
        return [row[position] for row in self.rows]

    def numbers(self, *names: str) -> Floats:
        """A column as numbers, NaN where missing. A decimal comma is accepted."""
        values = np.full(len(self.rows), np.nan)
        for row, cell in enumerate(self.text(*names)):
            if cell.casefold() in MISSING:
                continue
            try:
                values[row] = float(cell.replace(",", "."))
            except ValueError:
                raise InputError(
                    f"{self.path}, line {self.lines[row]:,}: {names[0]} is {cell!r}, which is not "
                    "a number. Write numbers without units or thousands separators."
                ) from None
        return values


def read_table(path: PathLike, required: Mapping[str, Sequence[str]] | None = None) -> TextTable:
    """Read a table, skipping blank rows and anything above its header.

    Args:
        required: Columns that the header must have, each with its other accepted names; they
            are renamed to the key. Without it, the header is the first row that is about as
            wide as the table.
    """
    path = existing(path)
    spellings = {
        column_key(spelling): name
        for name, others in (required or {}).items()
        for spelling in (*reversed(others), name)
    }
    rows = _workbook_rows(path) if extension(path) in {"xlsx", "xls", "ods"} else _text_rows(path)
    head = list(islice(rows, _HEAD_LINES))
    if not head:
        raise InputError(f"{path} is empty. Check that it was saved whole.")
    start = _header_position(path, head, spellings)
    header = head[start][1]
    for name in required or {}:
        keys = [column_key(title) for title in header]
        if column_key(name) not in keys:
            header[next(i for i, key in enumerate(keys) if spellings.get(key) == name)] = name
        else:
            header = [name if key == column_key(name) else header[i] for i, key in enumerate(keys)]
    table = TextTable(path, header, [], [])
    for line, cells in chain(head[start + 1 :], rows):
        if len(cells) > len(header):
            raise InputError(
                f"{path}, line {line:,}: {len(cells)} values under {len(header)} column names. "
                "Name every column, and quote values that hold the separator."
            )
        table.rows.append(cells + [""] * (len(header) - len(cells)))
        table.lines.append(line)
    return table


def _header_position(path: Path, head: list[Row], spellings: dict[str, str]) -> int:
    if not spellings:
        widest = max(len(cells) for _, cells in head)
        return next(i for i, (_, cells) in enumerate(head) if len(cells) > widest / 2)
    wanted = set(spellings.values())
    found = [{spellings.get(column_key(cell)) for cell in cells} & wanted for _, cells in head]
    best = max(range(len(head)), key=lambda i: len(found[i]))
    if missing := sorted(wanted - found[best]):
        raise InputError(
            f"{path} has no column {examples(missing, 9)}; line {head[best][0]} has "
            f"{examples(head[best][1], 12)}. Add a header row that names them."
        )
    return best


def _text_rows(path: Path) -> Iterator[Row]:
    lines = text_lines(path)
    head = list(islice(lines, _HEAD_LINES))
    separator = max(_SEPARATORS, key=lambda candidate: _regularity(head, candidate))
    reader = csv.reader(chain(head, lines), delimiter=separator, skipinitialspace=True)
    try:
        yield from _tidy((reader.line_num, cells) for cells in reader)
    except csv.Error as error:
        raise InputError(
            f"{path}, line {reader.line_num:,}: {error}. Check that its quotes are closed."
        ) from None


def _regularity(lines: list[str], separator: str) -> int:
    """How many lines the separator cuts into the same number of pieces, two or more."""
    widths = [re.sub(r'"[^"]*"', "", line).count(separator) for line in lines]
    return max((widths.count(width) for width in set(widths) if width), default=0)


def _workbook_rows(path: Path) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    with open_input(path) as stream:
        try:
            sheet = CalamineWorkbook.from_filelike(io.BytesIO(stream.read())).get_sheet_by_index(0)
            cells = sheet.to_python(skip_empty_area=False)
        except CalamineError as error:
            raise damaged(path, error) from None
    return _tidy(enumerate(([_cell_text(cell) for cell in row] for row in cells), 1))


def _cell_text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _tidy(rows: Iterable[Row]) -> Iterator[Row]:
    for line, raw in rows:
        cells = [cell[1:] if _ESCAPED_FORMULA.match(cell) else cell for cell in map(str.strip, raw)]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells
