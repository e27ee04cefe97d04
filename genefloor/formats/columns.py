"""A large table's columns, typed. Arrow reads a tidy file; `tables.py` reads any other."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import BufferedIOBase
from pathlib import Path
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from genefloor.errors import InputError
from genefloor.formats.files import MAX_LINE_BYTES, damaged, open_input
from genefloor.formats.rows import PARQUET, WORKBOOK, open_parquet, tidy
from genefloor.formats.summary_rows import is_total
from genefloor.formats.tables import OpenTable, TextTable
from genefloor.parallel import ordered_map

TEXT, NUMBER = pa.string(), pa.float64()
# Text that repeats, with null for an empty cell.
LABEL = pa.dictionary(pa.int32(), pa.string())

Types = Mapping[int, pa.DataType]

_BLOCK_BYTES = 1 << 22
_SLACK_BYTES = 1 << 16
_BYTES_PER_COLUMN = 1 << 14
_NULLS = ["", "NA", "N/A", "#N/A", "NULL", "null"]


def read_columns(table: OpenTable, types: Types, most: int | None = None) -> list[pa.ChunkedArray]:
    """The columns at these positions, of which the first names the row.

    A missing number is null or NaN. A table of more than `most` rows is refused early.
    """
    if table.source.form == PARQUET:
        return _from_parquet(table, types, most)
    if table.source.form != WORKBOOK and table.path.is_file():
        with suppress(pa.ArrowInvalid):
            if (columns := _as_written(table, types, most)) is not None:
                return columns
        with suppress(pa.ArrowInvalid):
            _check_lines(table, most)
    parts = (_typed(part, types) for part in table.parts(whole_rows=True))
    return _joined(table.path, parts, types, most)


def check_rows(path: Path, n_rows: int, most: int | None) -> None:
    if most is not None and n_rows > most:
        raise InputError(
            f"{path} has more than {most:,} targets, the limit. "
            "Check that it is one library's quantification."
        )


def _check_lines(table: OpenTable, most: int | None) -> None:
    """Counting lines takes a hundredth of the time of reading them with care."""
    n_rows = -table.header_line
    for block in line_blocks(table.path) if most else ():
        n_rows += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        check_rows(table.path, n_rows, most)


def line_blocks(path: Path, size: int = _BLOCK_BYTES) -> Iterator[pa.Buffer]:
    """A file in blocks of whole lines; ArrowInvalid if a line may be over the limit.

    The blocks are Arrow's own memory: its threads abort the process if they hold Python's at exit.
    """
    with open_input(path) as stream:
        while True:
            view = memoryview(block := pa.allocate_buffer(size + _SLACK_BYTES)).cast("B")
            if not (n_read := cast(BufferedIOBase, stream).readinto(view[:size])):
                return
            rest = stream.readline(MAX_LINE_BYTES - size)
            if len(rest) == MAX_LINE_BYTES - size:
                raise pa.ArrowInvalid("a line is too long")
            if len(rest) > _SLACK_BYTES:
                yield arrow_copy(view[:n_read].tobytes() + rest)
            else:
                view[n_read : n_read + len(rest)] = rest
                yield block[: n_read + len(rest)]


def arrow_copy(content: bytes) -> pa.Buffer:
    block = pa.allocate_buffer(len(content))
    memoryview(block).cast("B")[:] = content
    return block


def parse_block(
    block: pa.Buffer, separator: str, width: int, types: Types, skip: int = 0
) -> pa.Table:
    names = {str(position): kind for position, kind in types.items()}
    return pyarrow.csv.read_csv(
        pa.BufferReader(block),
        pyarrow.csv.ReadOptions(
            column_names=list(map(str, range(width))),
            skip_rows=skip,
            use_threads=False,
            block_size=block.size + 1,
        ),
        pyarrow.csv.ParseOptions(delimiter=separator),
        pyarrow.csv.ConvertOptions(
            column_types=names, include_columns=list(names), null_values=_NULLS
        ),
    )


def _as_written(table: OpenTable, types: Types, most: int | None) -> list[pa.ChunkedArray] | None:
    """None wherever the careful reader could find otherwise."""
    width = len(table.source.head[-1][1])
    if width < len(table.header) or any(is_total(cells[0]) for cells in table.head):
        return None
    if any(any(cells[len(table.header) :]) for _, cells in table.source.head[-1:]):
        return None
    # Columns beyond the header are read too, to see that they are empty.
    spare = dict.fromkeys(range(len(table.header), width), pa.null())

    def parsed(numbered: tuple[int, pa.Buffer]) -> list[pa.ChunkedArray]:
        skip = 0 if numbered[0] else table.header_line
        rows = parse_block(numbered[1], table.source.form, width, {**types, **spare}, skip)
        return rows.columns[: len(types)]

    size = min(max(_BLOCK_BYTES, _BYTES_PER_COLUMN * width), MAX_LINE_BYTES // 2)
    blocks = ordered_map(parsed, enumerate(line_blocks(table.path, size)))
    columns = [_tidied(column) for column in _joined(table.path, blocks, types, most)]
    names = columns[0]
    head = table.head
    numbers = ((at, own) for at, own in zip(types, columns, strict=True) if own.type == NUMBER)
    if not len(names) or any(_may_be_grouped(own, head, at) for at, own in numbers):
        return None
    if names.type == NUMBER:
        return None if names.null_count else columns
    is_blank = names.null_count or (
        names.type == TEXT and not pc.min(pc.binary_length(names)).as_py()
    )
    suspects = names.chunk(0).dictionary if names.type == LABEL else names[-1:]
    return None if is_blank or any(map(is_total, suspects.to_pylist())) else columns


def _may_be_grouped(column: pa.ChunkedArray, head: list[list[str]], position: int) -> bool:
    """Whether the points that Arrow took for decimal ones could all separate thousands."""
    if not 1 < (pc.max(column).as_py() or 0) < 1_000:
        return False
    values = column.to_numpy()
    thousandths = 1_000 * values[values > np.floor(values)]
    whole = np.rint(thousandths)
    if (whole < 1_000).any() or not np.allclose(thousandths, whole, 0, 1e-6):
        return False
    return bool((whole % 10).any()) or any(row[position][-4:-3] == "." for row in head)


def _tidied(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type == NUMBER or not len(column):
        return column
    if column.type == TEXT:
        return pa.chunked_array([_tidied_text(chunk) for chunk in column.chunks], TEXT)
    column = column.unify_dictionaries()
    labels = column.chunk(0).dictionary
    if _is_plain(labels) and pc.min(pc.binary_length(labels)).as_py():
        return column
    tidied = pa.array([tidy(label) or None for label in labels.to_pylist()], TEXT)
    return pa.chunked_array([tidied.take(c.indices) for c in column.chunks]).dictionary_encode()


def _tidied_text(cells: pa.Array) -> pa.Array:
    if _is_plain(cells) and not cells.null_count:
        return cells
    return pa.array([tidy(cell or "") for cell in cells.to_pylist()], TEXT)


def _is_plain(cells: pa.Array) -> bool:
    """Whether `tidy` would change nothing, judged from the bytes."""
    _, offsets, data = cells.buffers()
    edges = np.frombuffer(offsets, np.int32, len(cells) + 1, cells.offset * 4)
    if edges[0] == edges[-1]:
        return True
    codes = np.frombuffer(data, np.int8)[: edges[-1]]
    if (lowest := codes.min()) > ord("'"):
        return True
    ends = codes.take(np.concatenate([edges[:-1], edges[1:] - 1]), mode="clip")
    return bool(lowest >= ord(" ") and not np.isin(ends, list(b" '\"")).any())


def _typed(part: TextTable, types: Types) -> list[pa.ChunkedArray]:
    def column(position: int, kind: pa.DataType) -> pa.Array:
        if kind == NUMBER:
            values = part.numbers_at(position)
            return pa.array(values, mask=np.isnan(values))
        cells = [row[position] for row in part.rows]
        return pa.array(cells if kind == TEXT else [cell or None for cell in cells], kind)

    return [pa.chunked_array([column(*wanted)]) for wanted in types.items()]


def _joined(
    path: Path, parts: Iterator[list[pa.ChunkedArray]], types: Types, most: int | None
) -> list[pa.ChunkedArray]:
    chunks: list[list[pa.Array]] = [[] for _ in types]
    n_rows = 0
    for part in parts:
        for own, column in zip(chunks, part, strict=True):
            own += column.chunks
        check_rows(path, n_rows := n_rows + len(part[0]), most)
    return [pa.chunked_array(own, kind) for own, kind in zip(chunks, types.values(), strict=True)]


def _from_parquet(table: OpenTable, types: Types, most: int | None) -> list[pa.ChunkedArray]:
    labels = [table.header[position] for position, kind in types.items() if kind == LABEL]
    file, names = open_parquet(table.path, labels)
    check_rows(table.path, file.metadata.num_rows, most)
    try:
        rows = file.read([names[position] for position in types])
        rows.validate(full=True)
    except (pa.ArrowException, OSError) as error:
        raise damaged(table.path, error) from None
    return [converted(table.path, rows, names[position], kind) for position, kind in types.items()]


def converted(where: object, rows: pa.Table, key: str | int, kind: pa.DataType) -> pa.ChunkedArray:
    """A column of a table that was not text, as `read_columns` would give it."""
    column = rows.column(key)
    try:
        if kind == LABEL and column.type != LABEL:
            column = column.cast(TEXT).dictionary_encode()
        return _tidied(column.cast(kind))
    except (pa.ArrowException, KeyError) as error:
        raise InputError(
            f"{where}: {rows.field(key).name!r} is not all "
            f"{'numbers' if kind == NUMBER else 'text'} ({error}). Correct the column."
        ) from None
