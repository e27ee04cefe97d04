"""Streaming a dense, CSR or CSC matrix from HDF5 as blocks of cells."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from genefloor.arrays import Integers
from genefloor.errors import InputError
from genefloor.formats.cells import CountBlock, block_ranges
from genefloor.formats.files import HDF5_MAGIC, damaged, first_bytes
from genefloor.formats.spill import by_cell
from genefloor.parallel import ordered_map


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Report what the libraries raise on a broken file as a fault of that file."""
    try:
        yield
    except (OSError, LookupError, ValueError, TypeError, RuntimeError, isal_zlib.error) as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        raise damaged(path, error) from None


def open_file(path: Path) -> h5py.File:
    """GEO packs HDF5 files with gzip, but they can be read only unpacked."""
    if first_bytes(path).startswith(HDF5_MAGIC) and not h5py.is_hdf5(path):
        raise InputError(f"{path} is HDF5 packed with gzip. Unpack it with gunzip.")
    with decoding(path):
        return h5py.File(path, "r")


def values(dataset: h5py.Dataset) -> NDArray[Any]:
    """A list of names or labels, with text decoded."""
    is_text = h5py.check_string_dtype(dataset.dtype)
    return (dataset.asstr("utf-8") if is_text else dataset)[:].ravel()


def dense_blocks(
    matrix: h5py.Dataset, block_values: int, cell_axis: int = 0
) -> Iterator[CountBlock]:
    """Blocks of a dense array. They end where chunks do, so that each is inflated once."""
    n_genes = max(1, matrix.shape[1 - cell_axis])
    step = max(1, block_values // n_genes)
    if matrix.chunks and (chunk := matrix.chunks[cell_axis]) * n_genes <= 16 * block_values:
        step = max(chunk, step - step % chunk)
    for start in range(0, matrix.shape[cell_axis], step):
        cells = slice(start, start + step)
        yield CountBlock.of(start, matrix[:, cells].T if cell_axis else matrix[cells])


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
    group: h5py.Group, shape: tuple[int, int], block_values: int, scratch: Path
) -> Iterator[CountBlock]:
    """Blocks of a group whose `indptr` runs over genes."""
    pieces = (block.transposed(shape) for block in cell_major_blocks(group, block_values))
    return by_cell(pieces, shape, len(group["data"]), block_values, scratch)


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
