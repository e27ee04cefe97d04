"""Calls from any number of files, joined by id into genes by libraries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefloor.arrays import Floats, Integers
from genefloor.errors import InputError, examples
from genefloor.formats.call_files import CallsLike, read_calls
from genefloor.methods.calling import CALLS, NOT_MEASURED

_BLOCK_ROWS = 1 << 18


@dataclass(frozen=True, slots=True)
class CallGrid:
    """Arrays have a row for each library and a column for each id; ids are sorted.

    Attributes:
        id_column: `gene_id` or `transcript_id`.
        calls: Positions in `CALLS`. A gene that a library does not list is not measured.
        numbers: The numeric columns that have values, NaN where missing.
        labels: Each library's value in `method` and in the other text columns.
    """

    id_column: str
    ids: pa.Array
    libraries: list[str]
    calls: Integers
    numbers: dict[str, Floats]
    labels: dict[str, list[str | None]]


def read_grid(calls: CallsLike, numbers: Sequence[str], labels: Sequence[str] = ()) -> CallGrid:
    table = read_calls(calls, numbers, labels)
    n_transcripts = len(table) - table["transcript_id"].null_count
    if 0 < n_transcripts < len(table):
        raise InputError("The calls mix genes and transcripts. Give calls of one --level.")
    id_column = "transcript_id" if n_transcripts else "gene_id"
    ids, names, words = (table[name].chunk(0).dictionary for name in (id_column, "library", "call"))
    order = pc.sort_indices(ids).to_numpy()
    column_of, code_of, shape = np.argsort(order), _codes(words), (len(names), len(ids))
    codes, a_row, start = np.full(shape, -1, np.int8), np.zeros(len(names), int), 0
    values = {
        name: np.full(shape, np.nan) for name in numbers if table[name].null_count < len(table)
    }
    # Block by block, since whole columns of positions would take more memory than the grid.
    for block in table.to_batches(_BLOCK_ROWS):
        rows = block["library"].indices.to_numpy()
        cells = rows * np.int64(len(ids)) + column_of[block[id_column].indices.to_numpy()]
        codes.ravel()[cells] = code_of[block["call"].indices.to_numpy()]
        for name, grid in values.items():
            grid.ravel()[cells] = block[name].to_numpy(zero_copy_only=False)
        a_row[rows] = np.arange(start, start := start + len(block))
    if np.count_nonzero(codes >= 0) < len(table):
        raise _repeated(table, id_column)
    codes[codes < 0] = NOT_MEASURED
    about = {name: [table[name][row].as_py() for row in a_row] for name in ("method", *labels)}
    return CallGrid(id_column, ids.take(order), names.to_pylist(), codes, values, about)


def _repeated(table: pa.Table, id_column: str) -> InputError:
    sizes = table.group_by(["library", id_column], use_threads=False).aggregate([([], "count_all")])
    first = sizes.filter(pc.field("count_all") > 1).slice(0, 1).to_pylist()[0]
    return InputError(
        f"Library {first['library']!r} has several calls for {first[id_column]}. Give each "
        "library once, under a name of its own."
    )


def _codes(calls: pa.Array) -> Integers:
    words = [word.casefold() for word in calls.to_pylist()]
    if unknown := [word for word in words if word not in CALLS]:
        raise InputError(f"{examples(unknown)} is not a call. A call is one of {', '.join(CALLS)}.")
    return np.array([CALLS.index(word) for word in words], np.int8)
