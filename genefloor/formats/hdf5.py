"""Streaming a dense, CSR or CSC matrix from HDF5 as blocks of cells."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray
from scipy.sparse import csr_array

from genefloor.arrays import Integers
from genefloor.formats.cells import CountBlock, block_ranges
from genefloor.formats.spill import by_cell
from genefloor.parallel import ordered_map


def dense_blocks(matrix: h5py.Dataset, block_values: int) -> Iterator[CountBlock]:
    """Blocks of a cells-by-genes array."""
    step = max(1, block_values // max(1, matrix.shape[1]))
    for start in range(0, matrix.shape[0], step):
        values = matrix[start : start + step]
        rows = csr_array(values.astype(np.promote_types(values.dtype, np.float32), copy=False))
        yield CountBlock(start, rows.indptr, rows.indices, rows.data)


def cell_major_blocks(group: h5py.Group, block_values: int) -> Iterator[CountBlock]:
    """Blocks of a group with `data`, `indices` and an `indptr` that runs over cells."""
    indptr: Integers = group["indptr"][:].astype(np.int64)
    indices, data = group["indices"], group["data"]
    if indptr[0] or (np.diff(indptr) < 0).any() or indptr[-1] > min(len(indices), len(data)):
        raise ValueError("its row pointers do not fit its values")

    def read(rows: tuple[int, int]) -> CountBlock:
        pointers = indptr[rows[0] : rows[1] + 1]
        low, high = int(pointers[0]), int(pointers[-1])
        genes, counts = read_range(indices, low, high), read_range(data, low, high)
        return CountBlock(rows[0], pointers - low, genes, counts)

    return ordered_map(read, block_ranges(indptr, block_values))


def gene_major_blocks(
    group: h5py.Group, n_cells: int, block_values: int, scratch: Path
) -> Iterator[CountBlock]:
    """Blocks of a group whose `indptr` runs over genes."""
    n_values = len(group["data"])
    return by_cell(cell_major_blocks(group, block_values), n_cells, n_values, block_values, scratch)


def read_range(dataset: h5py.Dataset, low: int, high: int) -> NDArray[Any]:
    """Read `dataset[low:high]`.

    HDF5 inflates under a global lock, so gzip chunks are fetched raw and inflated here, where
    threads can share the work.
    """
    properties = dataset.id.get_create_plist()
    filters = [properties.get_filter(i)[0] for i in range(properties.get_nfilters())]
    deflate, shuffle = h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_SHUFFLE
    if low == high or filters not in ([deflate], [shuffle, deflate]):
        return dataset[low:high]
    (size,), dtype, identifier = dataset.chunks, dataset.dtype, dataset.id
    first = low - low % size
    values = np.empty((-(-(high - first) // size), size), dtype)
    for row, offset in zip(values, range(first, high, size), strict=True):
        try:
            skipped_filters, packed = identifier.read_direct_chunk((offset,))
        except RuntimeError:  # A chunk that holds only the fill value is not stored.
            return dataset[low:high]
        if skipped_filters:
            return dataset[low:high]
        plain = np.frombuffer(isal_zlib.decompress(packed, bufsize=row.nbytes), np.uint8)
        if shuffle in filters:
            row.view(np.uint8).reshape(size, -1)[:] = plain.reshape(-1, size).T
        else:
            row.view(np.uint8)[:] = plain
    return values.ravel()[low - first : high - first]
