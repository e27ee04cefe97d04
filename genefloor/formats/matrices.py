"""The one way to open a cell matrix, whatever its format."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import h5py

from genefloor.errors import InputError
from genefloor.formats import hdf5
from genefloor.formats.cell_labels import with_labels
from genefloor.formats.cells import CellMatrix
from genefloor.formats.delimited_matrix import delimited_matrix
from genefloor.formats.files import PathLike, existing, extension
from genefloor.formats.h5ad import anndata_matrix, h5ad_matrix
from genefloor.formats.loom import loom_matrix
from genefloor.formats.tenx import find_matrix, tenx_hdf5_matrix, tenx_market_matrix

if TYPE_CHECKING:
    from anndata import AnnData

MatrixLike: TypeAlias = "PathLike | AnnData"


@contextmanager
def open_matrix(
    path: MatrixLike, layer: str | None = None, cells: PathLike | None = None
) -> Iterator[CellMatrix]:
    """Open h5ad, loom, a 10x folder or HDF5 file, a delimited table, or an AnnData object.

    Args:
        layer: Which of several matrices to read: a layer, or a genome of a 10x file.
        cells: A table of labels, joined to the matrix by cell name.
    """
    labels = None if cells is None else existing(cells)
    opening: AbstractContextManager[CellMatrix]
    if isinstance(path, str | os.PathLike):
        opening = _open_file(existing(path), layer, labels)
    else:
        opening = nullcontext(anndata_matrix(path, layer))
    with opening as matrix:
        yield matrix if labels is None else with_labels(matrix, labels)


@contextmanager
def _open_file(path: Path, layer: str | None, labels: Path | None) -> Iterator[CellMatrix]:
    if path.is_dir():
        path = find_matrix(path)
    if extension(path) in {"rds", "rda", "rdata", "h5seurat", "xlsx", "xls", "zip", "tar"}:
        raise InputError(
            f"{path}: .{extension(path)} files are not read. Save the counts as h5ad, loom, a 10x "
            "folder or a CSV table."
        )
    if extension(path) in {"h5ad", "h5", "hdf5", "loom"} or h5py.is_hdf5(path):
        with hdf5.open_file(path) as file:
            with hdf5.decoding(path):
                if "obs" in file and "var" in file:
                    matrix = h5ad_matrix(path, file, layer)
                elif "row_attrs" in file:
                    matrix = loom_matrix(path, file, layer)
                else:
                    matrix = tenx_hdf5_matrix(path, file, layer)
            yield matrix
    elif layer is not None:
        raise InputError(f"{path} holds one matrix, so it has no {layer!r}. Leave out --layer.")
    elif extension(path) == "mtx":
        yield tenx_market_matrix(path)
    else:
        yield delimited_matrix(path, labels)
