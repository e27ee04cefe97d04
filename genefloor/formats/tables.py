"""The one reader of tables: it finds the header, whatever the separator and whatever is above it.

Every cell is read as text, so ids such as `nan`, `001` and `1e5` survive. Callers ask for the
columns that are numbers. `columns.py` reads the same tables, typed, at Arrow's speed.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from genefloor.arrays import Floats
from genefloor.errors import InputError, examples
from genefloor.formats.files import PathLike, existing
from genefloor.formats.numbers import MISSING as MISSING
from genefloor.formats.numbers import NumberError, NumberReader, is_number
from genefloor.formats.rows import PARQUET, Row, Rows, open_rows
from genefloor.formats.summary_rows import is_total
from genefloor.notes import note, warn

Required = Mapping[str, Sequence[str]]
RowTest = Callable[[list[str]], bool]

_CELLS_AT_ONCE = 500_000


def column_key(name: str) -> str:
    """The spelling under which headers are compared: `Cell Type ` is `cell_type`."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def loose_key(name: str) -> str:
    """`GeneID`, `#gene_id` and R's `gene.id` are all `gene_id`."""
    return re.sub(r"^#|[._]", "", column_key(name))


def warn_of_twins(column: str, labels: Iterable[str]) -> None:
    """Point out labels that differ only by a slip of the hand, which would split a group."""
    seen: dict[str, str] = {}
    for label in sorted(labels):
        key = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if (twin := seen.setdefault(key, label)) != label:
            warn(f"{column} has both {twin!r} and {label!r}, which count as different labels.")
            return


def find_title(header: Sequence[str], names: Sequence[str], where: object) -> str | None:
    """The header's title for the first of `names` that it has, however that is spelt."""
    for name in names:
        for key in (str, column_key, loose_key):
            wanted = key(name)
            found = [title for title in header if key(title) == wanted]
            if len(found) > 1:
                raise InputError(f"{where} has {len(found)} columns named {name!r}. Keep one.")
            if found:
                return found[0]
    return None


@dataclass(frozen=True, slots=True)
class TextTable:
    """A table's cells, with the line that each row came from."""

    path: Path
    header: list[str]
    rows: list[list[str]]
    lines: list[int]
    reader: NumberReader = field(default_factory=lambda: NumberReader(PARQUET))

    def find(self, *names: str) -> str | None:
        return find_title(self.header, names, self.path)

    def position(self, *names: str) -> int:
        title = self.find(*names)
        if title is None:
            raise InputError(
                f"{self.path} has no column {names[0]!r}; its columns are "
                f"{examples(self.header, 12)}. Rename one, or add it."
            )
        return self.header.index(title)

    def text(self, *names: str) -> list[str]:
        """The cells of the first of `names` that the table has."""
        position = self.position(*names)
        return [row[position] for row in self.rows]

    def numbers(self, *names: str) -> Floats:
        """A column as numbers, NaN where missing."""
        return self.numbers_at(self.position(*names))

    def numbers_at(self, position: int) -> Floats:
        cells = [row[position] for row in self.rows]
        try:
            return self.reader.read(cells, self.rows)
        except NumberError as error:
            raise InputError(
                f"{self.path}, line {self.lines[error.row]:,}: {self.header[position]} is "
                f"{examples([cells[error.row]])}, {error}."
            ) from None


@dataclass(frozen=True, slots=True)
class OpenTable:
    """A table whose header has been found, and whose rows can be read once.

    Attributes:
        header: Empty titles if the file has no header row, and then `has_header` is False.
        header_line: The last line above the rows.
    """

    path: Path
    header: list[str]
    header_line: int
    has_header: bool
    source: Rows

    @property
    def head(self) -> list[list[str]]:
        """The first rows, each as wide as the header."""
        width = len(self.header)
        rows = (cells for line, cells in self.source.head if line > self.header_line)
        return [cells[:width] + [""] * (width - len(cells)) for cells in rows]

    def parts(self, *, whole_rows: bool = False) -> Iterator[TextTable]:
        """The rows in batches. With `whole_rows`, a short one is an error and not padded."""
        rows, reader = self._rows(whole_rows), NumberReader(self.source.form)
        while batch := list(islice(rows, max(100, _CELLS_AT_ONCE // len(self.header)))):
            lines, cells = map(list, zip(*batch, strict=True))
            yield TextTable(self.path, self.header, cells, lines, reader)

    def read(self) -> TextTable:
        table = TextTable(self.path, self.header, [], [], NumberReader(self.source.form))
        for line, cells in self._rows(whole_rows=False):
            table.rows.append(cells)
            table.lines.append(line)
        return table

    def _rows(self, whole_rows: bool) -> Iterator[Row]:
        width = len(self.header)
        for line, cells in self.source:
            if line <= self.header_line:
                continue
            if (width > 1 and _is_total(cells)) or cells[0].startswith("# "):
                note(f"{self.path}, line {line:,}: left out the row {examples(cells[:1])}.")
            elif len(cells) == width:
                yield line, cells
            elif any(cells[width:]) or (whole_rows and len(cells) < width):
                raise InputError(
                    f"{self.path}, line {line:,}: {len(cells):,} values under {width:,} column "
                    "names. Check that the file is whole, name every column, and quote values "
                    "that hold the separator."
                )
            else:
                yield line, cells[:width] + [""] * (width - len(cells))


def read_table(path: PathLike, required: Required | None = None) -> TextTable:
    """Read a table, skipping blank rows, totals and anything above its header."""
    return open_table(path, required).read()


def open_table(
    path: PathLike,
    required: Required | None = None,
    *,
    is_header: RowTest | None = None,
    is_data: RowTest | None = None,
) -> OpenTable:
    """Find a table's header. Failing the tests below, it is the first row as wide as the table.

    Args:
        required: Columns that the header must have, each with its other accepted names; they
            are renamed to the key.
        is_header: Tells the header by its titles.
        is_data: Tells a row of data, so that the header is sought above the first of them.
    """
    rows = open_rows(path := existing(path))
    if not (head := rows.head):
        raise InputError(f"{path} is empty. Check that it was saved whole.")
    start = next((i for i, (_, cells) in enumerate(head) if is_header and is_header(cells)), None)
    has_header = True
    if required:
        start = _by_names(path, head, required)
    elif rows.form == PARQUET:
        start = 0
    elif start is None:
        start, has_header = _by_shape(head, is_data)
    line, titles = head[start]
    below = [cells for _, cells in head[start + 1 :]]
    if not has_header:
        line, titles = line - 1, [""] * len(titles)
    # R's write.table gives the row names no title.
    elif below and all(
        _width(cells) == len(titles) + 1 and (not required or cells[0].isdecimal())
        for cells in below
    ):
        titles = ["", *titles]
    header = titles[: max(map(_width, [head[start][1], titles, *below]))]
    for name, others in (required or {}).items():
        header[header.index(find_title(header, (name, *others), path) or name)] = name
    return OpenTable(path, header, line, has_header, rows)


def _width(cells: list[str]) -> int:
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1]), 0)


def _is_total(cells: list[str]) -> bool:
    first = cells[0] or next(filter(None, cells))
    return is_total(first) and all(is_number(cell) for cell in cells if cell and cell is not first)


def _by_names(path: Path, head: list[Row], required: Required) -> int:
    spellings = {name: set(map(loose_key, (name, *others))) for name, others in required.items()}
    keys = (set(map(loose_key, cells)) for _, cells in head)
    found = [{name for name in required if spellings[name] & own} for own in keys]
    usual = _usual_width(head)
    # A line such as `Sample:,all` above the table names a column too, but is narrower.
    best = max(range(len(head)), key=lambda i: (len(found[i]), _width(head[i][1]) >= usual - 1))
    if missing := [name for name in required if name not in found[best]]:
        raise InputError(
            f"{path} has no column {examples(missing, 9)}; line {head[best][0]} has "
            f"{examples(head[best][1], 12)}. Add a header row that names them."
        )
    return best


def _usual_width(head: list[Row]) -> int:
    widths = Counter(_width(cells) for _, cells in head)
    return max(widths, key=lambda width: (widths[width] * min(width, 3), width))


def _by_shape(head: list[Row], is_data: RowTest | None) -> tuple[int, bool]:
    """The header's position; or, with False, that of the first row of a table that has none."""
    usual = _usual_width(head)
    wide = [i for i, (_, cells) in enumerate(head) if _width(cells) >= usual]
    first = next((i for i in wide if is_data and is_data(head[i][1])), None)
    if first is None:
        return wide[0], True
    above = [i for i in wide if i < first]
    # Details of the export may stand above a blank line, and names of groups right above.
    gaps = [i for i in above if i and head[i][0] > head[i - 1][0] + 1]
    above = [i for i in above if i >= max(gaps, default=0)]
    if above:
        return next((i for i in above if _are_titles(head[i][1])), above[-1]), True
    narrow = [i for i in range(first) if _width(head[i][1]) == usual - 1]
    if narrow and not head[narrow[-1]][1][0].startswith("#"):
        return narrow[-1], True
    return first, False


def _are_titles(cells: list[str]) -> bool:
    titles = cells[1 : _width(cells)]
    return all(titles) and len(set(titles)) == len(titles)
