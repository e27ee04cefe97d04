"""One pass over a cell matrix, to say what it holds."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from genefloor.errors import InputError
from genefloor.formats.cells import BLOCK_VALUES, CellMatrix, LayerError, are_not_counts, as_counts
from genefloor.formats.matrices import open_matrix
from genefloor.notes import progress


def survey(path: Path, layer: str | None) -> tuple[dict[str, Any], CellMatrix]:
    """The facts of `inspect`, with each column's numbers of values and cells under `groups`."""
    try:
        return _surveyed(path, layer)
    except LayerError as error:
        row, matrix = _surveyed(path, error.first)
        return row | {"counts": str(error)}, matrix


def _surveyed(path: Path, layer: str | None) -> tuple[dict[str, Any], CellMatrix]:
    with open_matrix(path, layer) as matrix, tempfile.TemporaryDirectory() as scratch:
        totals, odd_value = np.zeros(len(matrix.cells), np.int64), None
        for block in progress(matrix.blocks(BLOCK_VALUES, Path(scratch)), "Reading the matrix"):
            if (is_odd := are_not_counts(block.counts)).any():
                odd_value = block.counts[is_odd][0]
                break
            block = as_counts(block, matrix)
            totals[block.cells] = np.diff(np.append(0, block.counts.cumsum())[block.indptr])
    if not len(totals):
        raise InputError(f"{matrix.source} has no cells. Check how it was filtered.")
    row: dict[str, Any] = {"format": matrix.format, "groups": _groups(matrix)}
    row |= {"n_genes": len(matrix.gene_ids), "n_cells": len(totals)}
    if odd_value is not None:
        detail = f"It holds values such as {odd_value:.4g}; every command needs raw counts."
        return row | {"units": "logged, normalised or scaled", "detail": detail}, matrix
    row |= {"units": "counts", "counts": matrix.source.removeprefix(f"{path} (").removesuffix(")")}
    row["detail"] = f"{np.median(totals):,.0f} counts in the median cell"
    row["commands"] = "build dataset, call-cells" + " (with --cells)" * (not row["groups"])
    if matrix.only_variable_genes:
        row["detail"] += "; only highly variable genes, so it cannot make a data set"
        row["commands"] = row["commands"].removeprefix("build dataset, ")
    return row, matrix


def _groups(matrix: CellMatrix) -> dict[str, tuple[int, int]]:
    groups = {}
    for title, column in matrix.cells.items():
        n_values = column.nunique()
        # Numbers are measurements, unless they are few and whole, as clusters are.
        is_measured = column.dtype.kind == "f" and (column.dropna() % 1 != 0).any()
        if not (
            is_measured or (column.dtype.kind in "iuf" and n_values > min(60, len(column) / 5))
        ):
            groups[str(title)] = n_values, len(column)
    return groups
