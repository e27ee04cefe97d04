"""Reading the calls that `call`, `call-cells` and `merge` write, in any of their formats."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from genefloor.errors import InputError, examples
from genefloor.formats.columns import LABEL, arrow_copy, read_columns
from genefloor.formats.files import damaged, existing, extension, open_input
from genefloor.formats.tables import loose_key, open_table

# A file, a DataFrame or an Arrow table, or several.
CallsLike = Any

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
    types = dict.fromkeys([*_ALWAYS, *texts], LABEL) | dict.fromkeys(numbers, pa.float64())
    tables = [_read(source, types) for source in call_sources(calls)]
    is_unified = len(tables) == 1 and all(map(_has_one_dictionary, tables[0].columns))
    return tables[0] if is_unified else pa.concat_tables(tables).unify_dictionaries()


def _has_one_dictionary(column: pa.ChunkedArray) -> bool:
    """Comparing them costs far less than unifying them again."""
    return column.type != LABEL or all(
        chunk.dictionary.equals(column.chunk(0).dictionary) for chunk in column.chunks
    )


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
    if kind == LABEL and table[name].type != LABEL:
        return table[name].cast(pa.string()).dictionary_encode()
    return table[name].cast(kind)


def _load(source: Any, types: dict[str, pa.DataType]) -> pa.Table:
    if not isinstance(source, Path):
        return pa.table(source)
    if extension(source) == "json":
        return pa.concat_tables(_json_blocks(source, types))
    table = open_table(source, {"call": (), "method": ()})
    known = {loose_key(name): name for name in types}
    header = [
        title if title in types else known.get(loose_key(title), title) for title in table.header
    ]
    if not {"gene_id", "transcript_id"}.intersection(header):
        raise InputError(f"{source} has no gene_id among {examples(header, 12)}. Give calls.")
    wanted = {"call": LABEL} | _wanted(header, types)
    kinds = {header.index(name): kind for name, kind in wanted.items()}
    columns = dict(zip(wanted, read_columns(table, kinds), strict=True))
    return pa.table({name: columns[name] for name in header if name in wanted})


def _wanted(header: list[str], types: dict[str, pa.DataType]) -> dict[str, pa.DataType]:
    extra = [] if "library" in header else _conditions(header)
    return {name: types.get(name, LABEL) for name in header if name in types or name in extra}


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
            {name: pa.string() if kind == LABEL else kind for name, kind in wanted.items()}
        )
        options = json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
        while block := block + stream.read(_BLOCK_BYTES) + stream.readline():
            is_closed = block[-4:].rstrip().endswith(b"]")
            if lines := block.replace(b"},\n", b"}\n").rstrip(b"]\n"):
                rows = json.read_json(pa.BufferReader(arrow_copy(lines)), parse_options=options)
                yield pa.table({name: _typed(rows, name, kind) for name, kind in wanted.items()})
            block = b""
    if not is_closed:
        raise damaged(path, "the closing bracket is missing")
