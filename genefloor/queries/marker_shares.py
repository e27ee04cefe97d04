"""Bisque's original profiles, which scale each cell over the chosen genes and so need the cells."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from genefloor.arrays import Floats, Integers
from genefloor.errors import InputError, examples
from genefloor.formats.cells import BLOCK_VALUES, CellMatrix, as_counts
from genefloor.formats.files import PathLike
from genefloor.formats.identifiers import positions_in
from genefloor.formats.matrices import open_matrix
from genefloor.notes import progress, warn
from genefloor.queries.signatures import Reference
from genefloor.resource.manifest import Item


def shares_within(
    genes: Integers, reference: Reference, item: Item, path: PathLike, cells: PathLike | None
) -> Floats:
    """Types by `genes`: the mean over cells of each gene's share of those genes' counts."""
    n_types = len(reference.types)
    sums, n_scaled, totals = np.zeros((n_types, len(genes))), np.zeros(n_types), np.zeros(n_types)
    with (
        open_matrix(path, item.parameters.get("layer"), cells=cells) as matrix,
        tempfile.TemporaryDirectory() as scratch,
    ):
        types = _types(matrix, reference, item)
        columns = positions_in(reference.gene_ids.take(genes), pa.array(matrix.gene_ids))
        if (columns < 0).any():
            lacking = reference.gene_ids.take(genes[columns < 0])
            raise _another_matrix(matrix, reference, f"it lacks the genes {examples(lacking)}")
        for stored in progress(matrix.blocks(BLOCK_VALUES, Path(scratch)), "Reading the matrix"):
            block = as_counts(stored, matrix)
            shape = (len(block.indptr) - 1, len(matrix.gene_ids))
            rows = csr_array((block.counts.astype(float), block.genes, block.indptr), shape=shape)
            members = types[block.cells] == np.arange(n_types)[:, None]
            within = (chosen := rows[:, columns]).sum(axis=1)
            sums += (members / np.maximum(within, 1)) @ chosen
            n_scaled += members @ (within > 0).astype(float)
            totals += members @ rows.sum(axis=1)
    if not np.array_equal(totals, reference.signature.totals.sum(axis=1)):
        raise _another_matrix(matrix, reference, "its cell types have other total counts")
    if n_empty := int(reference.signature.n_cells.sum() - n_scaled.sum()):
        warn(f"Left out {n_empty:,} cells that have no counts in the chosen genes.")
    return sums / np.maximum(n_scaled, 1)[:, None]


def _types(matrix: CellMatrix, reference: Reference, item: Item) -> Integers:
    """Each cell's type in the reference, or -1 for one that the builder left out."""
    codes, names = matrix.labels(item.parameters["cell_type"])
    types = np.append(positions_in(pa.array(names), pa.array(reference.types)), -1)[codes]
    for role in ("donor", "region", "condition"):
        if column := item.parameters.get(role):
            types[matrix.labels(column)[0] < 0] = -1
    return types


def _another_matrix(matrix: CellMatrix, reference: Reference, found: str) -> InputError:
    return InputError(
        f"{matrix.source} is not the matrix that {reference.name} was built from: {found}. "
        "Give that one, or leave out --matrix."
    )
