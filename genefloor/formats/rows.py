"""A file's rows as cells of text, whether it is delimited text, a workbook or Parquet."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from genefloor.errors import InputError, examples
from genefloor.formats.files import (
    MAX_LINE_BYTES,
    damaged,
    extension,
    first_bytes,
    open_input,
    text_lines,
)
from genefloor.notes import note

if TYPE_CHECKING:
    import pyarrow.parquet as pq

Row = tuple[int, list[str]]
T = TypeVar("T", str, Row)

WORKBOOK, PARQUET = "workbook", "Parquet"
SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_HEAD_ROWS = 50
_HEAD_SIZE = 200_000
_FEWEST_HEAD_ROWS = 8
_COVER_CELLS = 3
_ESCAPED_FORMULA = re.compile(r"'[=+@-]")
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\u2060\ufeff"))

csv.field_size_limit(MAX_LINE_BYTES)


@dataclass(frozen=True, slots=True)
class Rows:
    """The rows that are not blank, each with its line: the first few, then the others once.

    Attributes:
        form: The separator, or WORKBOOK or PARQUET.
    """

    form: str
    head: list[Row]
    rest: Iterator[Row]

    def __iter__(self) -> Iterator[Row]:
        return chain(self.head, self.rest)


def open_rows(path: Path, separator: str | None = None) -> Rows:
    """The content tells the format, since many a `.xls` is text."""
    start = first_bytes(path)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        form, rows = WORKBOOK, _workbook_rows(path)
    elif start.startswith(b"PAR1\x15"):
        form, rows = PARQUET, _parquet_rows(path)
    else:
        lines = text_lines(path)
        head = _head(lines)
        form = separator or _separator(head)
        rows = _text_rows(path, chain(head, lines), form)
    tidied = ((line, list(map(tidy, cells))) for line, cells in rows)
    filled = (row for row in tidied if any(row[1]) and not row[1][0].startswith("```"))
    return Rows(form, _head(filled), filled)


def tidy(cell: str) -> str:
    """A cell without padding, invisible marks, or the apostrophe that guards a formula."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", cell.translate(_INVISIBLE))
    cell = cell.strip()
    return cell[1:] if cell[:1] == "'" and _ESCAPED_FORMULA.match(cell) else cell


def _head(rows: Iterator[T]) -> list[T]:
    """The first rows; fewer if they are as wide as a matrix of cells."""
    head: list[T] = []
    size = 0
    for row in rows:
        head.append(row)
        size += len(row if isinstance(row, str) else row[1])
        if len(head) == _HEAD_ROWS or (size > _HEAD_SIZE and len(head) >= _FEWEST_HEAD_ROWS):
            break
    return head


def _separator(lines: list[str]) -> str:
    """The mark that cuts most lines into the same number of pieces."""
    bare = [re.sub(r'"[^"]*"', "x", line).strip("\r\n ") for line in lines]
    bare = [line for line in bare if line and line[0] != "#"] or bare
    scores = {}
    for mark in SEPARATOR_NAMES:
        counts = Counter(
            len(line.split()) - 1 if mark == " " else line.count(mark) for line in bare
        )
        scores[mark] = max((n for width, n in counts.items() if width > 0), default=0)
    if scores[" "] <= len(bare) / 2:
        scores[" "] = 0
    # Commas and semicolons also occur within cells, as bars and spaces do more often still.
    rivals = ("\t", max(";,", key=scores.__getitem__), max("| ", key=scores.__getitem__))
    return next(mark for mark in rivals if 2 * scores[mark] > max(scores.values()) - 1)


def _text_rows(path: Path, lines: Iterable[str], separator: str) -> Iterator[Row]:
    has_ended = False

    def watched() -> Iterator[str]:
        nonlocal has_ended
        yield from lines
        has_ended = True

    reader = csv.reader(watched(), delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if has_ended:
                raise csv.Error("a quote is never closed")
            yield reader.line_num, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {start:,}: {error}. Check its quotes, and that the file is whole."
        ) from None


def _workbook_rows(path: Path) -> Iterator[Row]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with open_input(path) as stream:
        content = io.BytesIO(stream.read())
    try:
        book = CalamineWorkbook.from_filelike(content)
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheet = None
        # A sheet of a few cells is a cover, unless there is no other.
        for name in names:
            own = book.get_sheet_by_name(name, load_merged_cells=False)
            if own.start and (sheet is None or own.height * own.width > _COVER_CELLS):
                sheet = own
            if sheet is not None and sheet.height * sheet.width > _COVER_CELLS:
                break
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # Some faults end in a Rust panic, which is no Exception.
        if extension(path) == "zip":
            raise InputError(f"{path} is a zip archive. Unpack it, and give the table.") from None
        raise damaged(path, error) from None
    if sheet is None:
        return
    if len(names) > 1:
        note(f"{path}: read the sheet {sheet.name!r} of {examples(names, 6)}.")
    for line, cells in enumerate(sheet.iter_rows(), 1):
        yield line, list(map(_cell_text, cells))


def open_parquet(path: Path, labels: Sequence[str] = ()) -> tuple["pq.ParquetFile", list[str]]:
    """The file and its columns. pandas saves its index last, and here it comes first."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    content = pa.BufferOutputStream()
    with open_input(path) as stream:
        while block := stream.read(1 << 24):
            content.write(block)
    try:
        whole = content.getvalue()
        own = [name for name in pq.read_schema(pa.BufferReader(whole)).names if name in labels]
        file = pq.ParquetFile(pa.BufferReader(whole), read_dictionary=own)
        index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
        return file, sorted(file.schema_arrow.names, key=lambda name: name not in index)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise damaged(path, error) from None


def _parquet_rows(path: Path) -> Iterator[Row]:
    import pyarrow as pa

    file, names = open_parquet(path)
    yield 1, [re.sub(r"^__index_level_\d+__$", "", name) for name in names]
    try:
        batches = file.iter_batches(_HEAD_ROWS, columns=names, use_threads=False)
        rows = (row for batch in batches for row in batch.to_pylist())
        for line, row in enumerate(rows, 2):
            yield line, [_cell_text(row[name]) for name in names]
    except (pa.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
        raise damaged(path, error) from None


def _cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else str(cell)
