"""A copy of an h5ad file with calls added, written without holding its matrix."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from genefloor.arrays import Integers, Mask
from genefloor.errors import InputError
from genefloor.formats.cells import BLOCK_VALUES, CellMatrix, as_counts
from genefloor.formats.files import check_outputs, existing, replacing


def check_copy(source: object, out: Path) -> Path:
    """The file to copy, having checked that it can be."""
    path = existing(source) if isinstance(source, str | os.PathLike) else None
    if path is not None and h5py.is_hdf5(path):
        with h5py.File(path, "r") as file:
            if isinstance(file.get("obs"), h5py.Group):
                check_outputs([out], [path])
                return path
    raise InputError("--h5ad copies the input, which must be an h5ad file of anndata 0.7 or later.")


def write_called_copy(
    source: Path,
    out: Path,
    matrix: CellMatrix,
    population_of: Integers,
    populations: list[str],
    calls: Integers,
    about: dict[str, Any],
    scratch: Path,
) -> None:
    """`calls` are positions in `about["calls"]`, for populations by the matrix's features."""
    from anndata.io import read_elem, sparse_dataset, write_elem

    with replacing(out) as copy:
        shutil.copyfile(source, copy)
        with h5py.File(copy, "r+") as file:
            columns = _columns_in(read_elem(file["var"]), matrix)
            padded = np.pad(
                calls, ((0, 1), (0, 1)), constant_values=about["calls"].index("not_measured")
            )
            labels = pd.Categorical.from_codes(population_of, pd.Index(populations, dtype=object))
            write_elem(file["obs"], "genefloor_population", labels)
            order = [*file["obs"].attrs["column-order"], "genefloor_population"]
            file["obs"].attrs["column-order"] = list(dict.fromkeys(order))
            write_elem(file.require_group("varm"), "genefloor_call", padded[:-1, columns].T)
            write_elem(file.require_group("uns"), "genefloor", about | {"populations": populations})
            layers, is_present = (
                file.require_group("layers"),
                padded == about["calls"].index("present"),
            )
            for number, rows in enumerate(
                _cell_calls(matrix, population_of, is_present, columns, scratch)
            ):
                if number:
                    sparse_dataset(layers["genefloor_present"]).append(rows)
                else:
                    write_elem(
                        layers, "genefloor_present", rows, dataset_kwargs={"indptr_dtype": np.int64}
                    )


def _columns_in(var: pd.DataFrame, matrix: CellMatrix) -> Integers:
    """Each row of var among the matrix's features, or -1: counts from `raw` have their own."""
    ids = pd.Index(matrix.gene_ids)
    spellings = (
        ids.get_indexer(pd.Index(names).astype(str))
        for names in (var.index, *(var[name] for name in var))
    )
    return max(spellings, key=lambda found: np.unique(found[found >= 0]).size)


def _cell_calls(
    matrix: CellMatrix, population_of: Integers, is_present: Mask, columns: Integers, scratch: Path
) -> Iterator[Any]:
    """A gene is present in a cell if it is in the cell's population and has a UMI in the cell."""
    from scipy.sparse import csr_matrix

    for stored in matrix.blocks(BLOCK_VALUES, scratch):
        block = as_counts(stored, matrix)
        owners = np.repeat(population_of[block.cells], np.diff(block.indptr))
        shape = len(block.indptr) - 1, is_present.shape[1]
        rows = csr_matrix((is_present[owners, block.genes], block.genes, block.indptr), shape)
        rows.eliminate_zeros()
        yield rows[:, columns].sorted_indices()
