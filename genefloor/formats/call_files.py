"""Reading the calls that `call`, `call-cells` and `merge` write, in any of their formats."""

import io
import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from genefloor.errors import InputError, examples
from genefloor.formats.files import damaged, existing, extension, open_input, text_lines
from genefloor.formats.tables import column_key, read_table

# A file, a DataFrame or an Arrow table, or several.
CallsLike = Any

_TEXT = pa.dictionary(pa.int32(), pa.string())
_ALWAYS = ("library", "transcript_id", "gene_id", "call", "method")
_BLOCK_BYTES = 1 << 24


def call_sources(calls: CallsLike) -> list[Any]:
    given = list(calls) if isinstance(calls, list | tuple) else [calls]
    if not given:
        raise InputError("Give at least one file of calls, as `genefloor call --out` writes them.")
    return [existing(one) if isinstance(one, str | os.PathLike) else one for one in given]


def read_calls(calls: CallsLike, numbers: Sequence[str], texts: Sequence[str] = ()) -> pa.Table:
    """The columns that identify a call, `texts` and `numbers`; null where a file lacks one.

    Text is dictionary-encoded. Rows of `merge` get their condition as their `library`.
    """
    types = dict.fromkeys([*_ALWAYS, *texts], _TEXT) | dict.fromkeys(numbers, pa.float64())
    tables = [_read(source, types) for source in call_sources(calls)]
    return pa.concat_tables(tables).unify_dictionaries()


def _read(source: Any, types: dict[str, pa.DataType]) -> pa.Table:
    where = source if isinstance(source, Path) else "The table of calls"
    try:
        table = _load(source, types)
        if missing := {"call", "method"}.difference(table.column_names) or not len(table):
            raise InputError(
                f"{where} has no {'rows' if missing is True else 'columns call and method'}. "
                "Give a file from `genefloor call --out`."
            )
        if "library" not in table.column_names:
            labels = [table[name].cast(pa.string()) for name in _conditions(table.column_names)]
            joined = (
                pc.binary_join_element_wise(*labels, " / ", null_handling="skip")
                if labels
                else None
            )
            table = table.append_column(
                "library", joined if labels else pa.repeat("all", len(table))
            )
        columns = {name: _typed(table, name, kind) for name, kind in types.items()}
    except (pa.ArrowException, msgspec.MsgspecError, OSError) as error:
        raise damaged(Path(where), error) from None
    for name in (
        "library",
        "call",
        "method",
        "transcript_id" if "transcript_id" in table.column_names else "gene_id",
    ):
        if columns[name].null_count:
            raise InputError(
                f"{where}: {columns[name].null_count:,} rows have no {name}. Give whole calls."
            )
    return pa.table(columns)


def _conditions(header: list[str]) -> list[str]:
    """The columns before the id, which in merged calls name the condition."""
    return header[: next((i for i, name in enumerate(header) if name in _ALWAYS[1:3]), 0)]


def _typed(table: pa.Table, name: str, kind: pa.DataType) -> pa.ChunkedArray:
    if name not in table.column_names:
        return pa.chunked_array([pa.nulls(len(table), kind)])
    if kind == _TEXT and table[name].type != _TEXT:
        return table[name].cast(pa.string()).dictionary_encode()
    return table[name].cast(kind)


def _load(source: Any, types: dict[str, pa.DataType]) -> pa.Table:
    if not isinstance(source, Path):
        return pa.table(source)
    if extension(source) == "parquet":
        with open_input(source) as stream:
            is_packed = source.suffix.lower() == ".gz"
            content = pa.BufferReader(stream.read()) if is_packed else source
            header = pq.read_schema(content).names
            wanted = _wanted(header, types)
            texts = [name for name, kind in wanted.items() if kind == _TEXT]
            return pq.ParquetFile(content, read_dictionary=texts).read(list(wanted))
    if extension(source) == "json":
        return pa.concat_tables(_json_blocks(source, types))
    return _read_as_written(source, types) or _read_as_edited(source, types)


def _wanted(header: list[str], types: dict[str, pa.DataType]) -> dict[str, pa.DataType]:
    extra = [] if "library" in header else _conditions(header)
    return {name: types.get(name, _TEXT) for name in header if name in types or name in extra}


def _json_blocks(path: Path, types: dict[str, pa.DataType]) -> Iterator[pa.Table]:
    """Arrow reads objects on lines of their own, which is our array without its punctuation."""
    from pyarrow import json

    with open_input(path) as stream:
        start = stream.readline(16) + stream.readline(_BLOCK_BYTES)
        if not (start.startswith(b"[\n{") and start.rstrip(b",\n").endswith(b"}")):
            yield pa.Table.from_pylist(
                msgspec.json.decode(start + stream.read(), type=list[dict[str, Any]])
            )
            return
        block, is_closed = start[2:], False
        wanted = _wanted(list(msgspec.json.decode(block.rstrip(b",\n"))), types)
        schema = pa.schema(
            {name: pa.string() if kind == _TEXT else kind for name, kind in wanted.items()}
        )
        options = json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
        while block := block + stream.read(_BLOCK_BYTES) + stream.readline():
            is_closed = block[-4:].rstrip().endswith(b"]")
            if lines := block.replace(b"},\n", b"}\n").rstrip(b"]\n"):
                rows = json.read_json(io.BytesIO(lines), parse_options=options)
                yield pa.table({name: _typed(rows, name, kind) for name, kind in wanted.items()})
            block = b""
    if not is_closed:
        raise damaged(path, "the closing bracket is missing")


def _read_as_written(path: Path, types: dict[str, pa.DataType]) -> pa.Table | None:
    if extension(path) in {"xlsx", "xls", "ods"}:
        return None
    first = "".join(islice(text_lines(path), 1)).rstrip("\r\n")
    separator = "\t" if "\t" in first else ","
    header = [name.strip('"') for name in first.split(separator)]
    if "call" not in header or any(name != column_key(name) in types for name in header):
        return None
    wanted = _wanted(header, types)
    try:
        with open_input(path) as stream:
            table = pyarrow.csv.read_csv(
                stream if path.suffix.lower() == ".gz" else pa.OSFile(str(path)),
                pyarrow.csv.ReadOptions(block_size=_BLOCK_BYTES),
                pyarrow.csv.ParseOptions(delimiter=separator),
                pyarrow.csv.ConvertOptions(column_types=wanted, include_columns=list(wanted)),
            ).unify_dictionaries()
    except (pa.ArrowInvalid, pa.ArrowKeyError):
        return None
    texts = [name for name, kind in wanted.items() if kind == _TEXT]
    for name in texts if len(table) else ():
        # Blank or padded cells and escaped formulas are for the careful reader.
        if pc.any(
            pc.match_substring_regex(table[name].chunk(0).dictionary, r"^$|^\s|\s$|^'[=+@-]")
        ).as_py():
            return None
    return table


def _read_as_edited(path: Path, types: dict[str, pa.DataType]) -> pa.Table:
    table = read_table(path, {"call": (), "method": ()})
    header = [column_key(name) if column_key(name) in types else name for name in table.header]
    if not {"gene_id", "transcript_id"}.intersection(header):
        raise InputError(f"{path} has no gene_id among {examples(header, 12)}. Give calls.")
    return pa.table(
        {
            name: pa.array([cell or None for cell in table.text(name)], pa.string())
            if kind == _TEXT
            else pa.array(table.numbers(name), from_pandas=True)
            for name, kind in _wanted(header, types).items()
        }
    )
