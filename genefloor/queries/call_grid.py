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
    columns = {name: table[name].chunk(0) for name in table.column_names}
    n_transcripts = len(table) - columns["transcript_id"].null_count
    if 0 < n_transcripts < len(table):
        raise InputError("The calls mix genes and transcripts. Give calls of one --level.")
    id_column = "transcript_id" if n_transcripts else "gene_id"
    ids, libraries = columns[id_column].dictionary, columns["library"].dictionary.to_pylist()
    order = pc.sort_indices(ids).to_numpy()
    rows = columns["library"].indices.to_numpy()
    cells = np.argsort(order)[columns[id_column].indices.to_numpy()]
    cells += rows * np.int64(len(ids))
    shape = len(libraries), len(ids)

    def placed(values: np.ndarray, fill: float) -> np.ndarray:
        grid = np.full(shape, fill, values.dtype)
        grid.ravel()[cells] = values
        return grid

    codes = placed(_codes(columns["call"]), -1)
    if np.count_nonzero(codes >= 0) < len(table):
        row, column = divmod(int(np.bincount(cells).argmax()), len(ids))
        raise InputError(
            f"Library {libraries[row]!r} has several calls for {ids[order[column]]}. Give each "
            "library once, under a name of its own."
        )
    codes[codes < 0] = NOT_MEASURED
    a_row = np.zeros(len(libraries), int)
    a_row[rows] = np.arange(len(rows))
    return CallGrid(
        id_column,
        ids.take(order),
        libraries,
        codes,
        {
            name: placed(columns[name].to_numpy(zero_copy_only=False), np.nan)
            for name in numbers
            if columns[name].null_count < len(table)
        },
        {name: columns[name].take(a_row).to_pylist() for name in ("method", *labels)},
    )


def _codes(calls: pa.DictionaryArray) -> Integers:
    words = [word.casefold() for word in calls.dictionary.to_pylist()]
    if unknown := [word for word in words if word not in CALLS]:
        raise InputError(f"{examples(unknown)} is not a call. A call is one of {', '.join(CALLS)}.")
    return np.array([CALLS.index(word) for word in words], np.int8)[calls.indices.to_numpy()]
