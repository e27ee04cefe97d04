"""Writing result tables as TSV, CSV, JSON or Parquet, a batch of rows at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from genefloor.errors import InputError
from genefloor.formats.files import extension, open_output

Write = Callable[[pa.Table], None]

SEPARATORS = {"tsv": "\t", "txt": "\t", "csv": ","}
FORMATS = (*SEPARATORS, "json", "parquet")
_MAY_START_FORMULA = np.isin(np.arange(256), list(b"=+-@ \t\r\n"))
_FORMULA = r"(?s)^(\s*[=@+-].)"
_SIGNED_NUMBER = r"^[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def result_format(path: Path) -> str:
    if extension(path) not in FORMATS:
        raise InputError(
            f"{path}: the extension names no format. End it in .tsv, .csv, .json or .parquet, "
            "with .gz after it to compress."
        )
    return extension(path)


def write_table(table: pa.Table, path: Path) -> None:
    with table_file(path) as write:
        write(table)


@contextmanager
def table_file(path: Path) -> Iterator[Write]:
    """Yield a function that appends rows to `path`, in the format that its extension names."""
    format_name = result_format(path)
    with open_output(path) as stream, table_stream(stream, format_name) as write:
        yield write


@contextmanager
def table_stream(stream: BinaryIO, format_name: str) -> Iterator[Write]:
    """Yield a function that appends tables of one schema to an open stream."""
    if format_name == "parquet":
        yield from _parquet(stream)
    elif format_name == "json":
        yield from _json(stream)
    else:
        yield from _delimited(stream, SEPARATORS[format_name])


def json_rows(table: pa.Table) -> list[dict[str, object]]:
    """Rows for JSON, which has no infinity: it becomes the text `Infinity`, and NaN null."""
    rows = table.to_pylist()
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_floating(column.type):
            for row in pc.indices_nonzero(pc.invert(pc.is_finite(column))).to_pylist():
                value = rows[row][name]
                rows[row][name] = "Infinity" if value > 0 else "-Infinity" if value < 0 else None
    return rows


def _parquet(stream: BinaryIO) -> Iterator[Write]:
    writers: list[pq.ParquetWriter] = []

    def write(table: pa.Table) -> None:
        if not writers:
            writers.append(pq.ParquetWriter(stream, table.schema))
        writers[0].write_table(table)

    try:
        yield write
    finally:
        for writer in writers:
            writer.close()


def _json(stream: BinaryIO) -> Iterator[Write]:
    separator = b"\n"

    def write(table: pa.Table) -> None:
        nonlocal separator
        if table.num_rows:
            stream.write(separator + b",\n".join(map(msgspec.json.encode, json_rows(table))))
            separator = b",\n"

    stream.write(b"[")
    yield write
    stream.write(b"\n]\n")


def _delimited(stream: BinaryIO, separator: str) -> Iterator[Write]:
    started = False

    def write(table: pa.Table) -> None:
        nonlocal started
        if not started:
            names = table.column_names
            stream.write(_lines(pa.table([[name] for name in names], names), separator))
            started = True
        stream.write(_lines(table, separator))

    yield write


def _lines(table: pa.Table, separator: str) -> pa.Buffer:
    table = pa.table([_inert(column) for column in table.columns], table.column_names)

    def encode(quoting: str) -> pa.Buffer:
        options = pyarrow.csv.WriteOptions(
            include_header=False, delimiter=separator, quoting_style=quoting, batch_size=8192
        )
        sink = pa.BufferOutputStream()
        pyarrow.csv.write_csv(table, sink, options)
        return sink.getvalue()

    try:
        return encode("none")
    except pa.ArrowInvalid:
        # Arrow quotes all text or none, and quotes get in the way of cut, grep and awk.
        return encode("needed")


def _inert(column: pa.ChunkedArray) -> pa.Array:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    values = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if pa.types.is_nested(values.type):
        cells = values.to_pylist()
        return pa.array([None if cell is None else msgspec.json.encode(cell) for cell in cells])
    if pa.types.is_dictionary(values.type) or pa.types.is_large_string(values.type):
        values = values.cast(pa.string())
    if not pa.types.is_string(values.type) or not len(values):
        return values
    # Looking at first bytes is far cheaper than the pattern, and nearly always settles it.
    _, offsets, data = values.buffers()
    if not data or not data.size:
        return values
    starts = np.frombuffer(offsets, np.int32, len(values), values.offset * 4)
    if not _MAY_START_FORMULA.take(np.frombuffer(data, np.uint8).take(starts, mode="clip")).any():
        return values
    guarded = pc.replace_substring_regex(values, _FORMULA, r"'\1")
    return pc.if_else(pc.match_substring_regex(values, _SIGNED_NUMBER), values, guarded)
