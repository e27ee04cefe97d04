"""Blocks of counts on scratch disk, so that a matrix is decoded once and never held whole."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from genefloor.formats.cells import CountBlock, block_ranges
from genefloor.parallel import ordered_map

_Stored = tuple[int, int, np.dtype[Any]]

# Sorting moves this many blocks at once: the pieces on disk number the square of the moves.
_SORTED_BLOCKS = 4


class Spill:
    """Blocks written to an unnamed file, which can be read back any number of times."""

    def __init__(self, scratch: Path) -> None:
        self._file = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115 - closed by close()
        self._blocks: list[tuple[int, list[_Stored]]] = []

    def append(self, block: CountBlock) -> int:
        """Store a block and return its number."""
        arrays = (block.indptr, block.genes, block.counts)
        self._blocks.append((block.first_cell, [self._store(array) for array in arrays]))
        self._file.flush()
        return len(self._blocks) - 1

    def __getitem__(self, number: int) -> CountBlock:
        first_cell, stored = self._blocks[number]
        return CountBlock(first_cell, *(self._load(*array) for array in stored))

    def __iter__(self) -> Iterator[CountBlock]:
        return ordered_map(self.__getitem__, range(len(self)))

    def __len__(self) -> int:
        return len(self._blocks)

    def close(self) -> None:
        self._file.close()

    def _store(self, values: NDArray[Any]) -> _Stored:
        if values.dtype.kind in "iu" and values.size and values.min() >= 0:
            values = values.astype(np.min_scalar_type(values.max()), copy=False)
        offset = self._file.seek(0, 2)
        self._file.write(np.ascontiguousarray(values).data)
        return offset, values.size, values.dtype

    def _load(self, offset: int, size: int, dtype: np.dtype[Any]) -> NDArray[Any]:
        if not size:
            return np.empty(0, np.int32)
        stored = np.memmap(self._file, dtype, "r", offset, size)
        return np.array(stored, np.int32 if dtype.itemsize < 4 and dtype.kind == "u" else None)


def by_cell(
    pieces: Iterable[coo_array],
    shape: tuple[int, int],
    n_values: int,
    block_values: int,
    scratch: Path,
) -> Iterator[CountBlock]:
    """Sort a cells-by-genes matrix's entries, given in any order, into blocks through the disk."""
    n_cells, n_genes = shape
    batch_values = _SORTED_BLOCKS * block_values
    step = max(1, n_cells * batch_values // max(1, n_values))
    starts = range(0, n_cells, step)
    stored: dict[int, list[int]] = defaultdict(list)
    with closing(Spill(scratch)) as spill:
        for batch in _batches(pieces, batch_values):
            cells = _merged(batch, shape)
            for start in starts:
                if (rows := cells[start : start + step]).nnz:
                    stored[start].append(spill.append(CountBlock.of(start, rows)))
        for start in starts:
            size = (min(step, n_cells - start), n_genes)
            parts = [
                csr_array((part.counts, part.genes, part.indptr), shape=size).tocoo()
                for part in map(spill.__getitem__, stored[start])
            ]
            cells = _merged(parts or [coo_array(size)], size)
            for low, high in block_ranges(cells.indptr, block_values):
                yield CountBlock.of(start + low, cells[low:high])


def _batches(pieces: Iterable[coo_array], n_values: int) -> Iterator[list[coo_array]]:
    batch: list[coo_array] = []
    room = n_values
    for piece in pieces:
        batch.append(piece)
        if (room := room - piece.nnz) <= 0:
            yield batch
            batch, room = [], n_values
    if batch:
        yield batch


def _merged(pieces: list[coo_array], shape: tuple[int, int]) -> csr_array:
    values, rows, columns = (
        np.concatenate([getattr(piece, part) for piece in pieces])
        for part in ("data", "row", "col")
    )
    return csr_array((values, (rows, columns)), shape=shape)
