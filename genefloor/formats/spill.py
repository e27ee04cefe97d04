"""Blocks of counts on scratch disk, so that a matrix is decoded once and never held whole."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from genefloor.formats.cells import CountBlock
from genefloor.parallel import ordered_map

_Stored = tuple[int, int, np.dtype[Any]]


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
    gene_blocks: Iterable[CountBlock], n_cells: int, n_values: int, block_values: int, scratch: Path
) -> Iterator[CountBlock]:
    """Transpose blocks whose rows are genes into blocks whose rows are cells, through the disk."""
    step = max(1, n_cells * block_values // max(1, n_values))
    starts = range(0, n_cells, step)
    spill = Spill(scratch)
    pieces: dict[int, list[tuple[int, int]]] = defaultdict(list)
    try:
        for block in gene_blocks:
            n_genes = len(block.indptr) - 1
            genes = csr_array((block.counts, block.genes, block.indptr), shape=(n_genes, n_cells))
            genes.check_format()
            cells = genes.T.tocsr()
            for start in starts:
                pointers = cells.indptr[start : start + step + 1]
                part = slice(pointers[0], pointers[-1])
                piece = CountBlock(
                    start, pointers - pointers[0], cells.indices[part], cells.data[part]
                )
                pieces[start].append((spill.append(piece), n_genes))
        for start in starts:
            n_rows = min(step, n_cells - start)
            columns = [
                csr_array((piece.counts, piece.genes, piece.indptr), shape=(n_rows, n_genes))
                for piece, n_genes in ((spill[number], width) for number, width in pieces[start])
            ]
            rows = hstack(columns, format="csr")
            yield CountBlock(start, rows.indptr, rows.indices, rows.data)
    finally:
        spill.close()
