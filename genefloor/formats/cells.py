"""What every reader of a cell matrix gives: genes, cell labels, and counts in blocks of cells."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genefloor.arrays import Integers, Mask
from genefloor.errors import InputError, examples
from genefloor.formats.tables import column_key

BLOCK_VALUES = 1_000_000


@dataclass(frozen=True, slots=True)
class CountBlock:
    """Consecutive cells in CSR form: `indptr` cuts `genes` and `counts` into cells.

    From a reader, `counts` are as stored. After `as_counts` they are positive int32, and no cell
    lists a gene twice.
    """

    first_cell: int
    indptr: Integers
    genes: Integers
    counts: NDArray[Any]

    @property
    def cells(self) -> slice:
        return slice(self.first_cell, self.first_cell + len(self.indptr) - 1)


@dataclass(frozen=True, slots=True, kw_only=True)
class CellMatrix:
    """An open cells-by-genes matrix.

    Attributes:
        source: The file and the place in it that the counts come from, for messages.
        cells: One row of labels for each cell, indexed by the cell's name.
        blocks: Given the number of values a block should hold and a scratch folder, yields
            every cell once, in order.
    """

    source: str
    gene_ids: list[str]
    symbols: list[str | None]
    cells: pd.DataFrame
    blocks: Callable[[int, Path], Iterator[CountBlock]]
    only_variable_genes: bool = False

    def labels(self, column: str) -> tuple[Integers, list[str]]:
        """A column as a code for each cell, -1 where it has no label, and the sorted labels."""
        titles = [str(title) for title in self.cells.columns]
        alike = [i for i, title in enumerate(titles) if column_key(title) == column_key(column)]
        if not alike:
            raise InputError(
                f"{self.source} has no cell column {column!r}. Choose from {examples(titles, 30)}."
            )
        position = titles.index(column) if column in titles else alike[0]
        codes, values = pd.factorize(self.cells.iloc[:, position])
        texts = [str(value).strip() for value in values]
        names = sorted(set(texts) - {"", "nan", "NA"})
        place = {name: code for code, name in enumerate(names)}
        return np.array([*(place.get(text, -1) for text in texts), -1])[codes], names


def are_not_counts(values: NDArray[Any]) -> Mask:
    """Which values cannot be numbers of reads or molecules."""
    is_bad = ~((values >= 0) & (values <= np.iinfo(np.int32).max))
    return is_bad | (values != np.rint(values)) if values.dtype.kind == "f" else is_bad


def as_counts(block: CountBlock, matrix: CellMatrix) -> CountBlock:
    """Check a block as stored, drop stored zeros and add up repeated entries."""
    from scipy.sparse import csr_array

    n_genes = len(matrix.gene_ids)
    if block.genes.size and not 0 <= block.genes.min() <= block.genes.max() < n_genes:
        raise InputError(f"{matrix.source} is corrupt: it refers to genes that it does not list.")
    if (is_bad := are_not_counts(block.counts)).any():
        entry = int(is_bad.argmax())
        cell = block.first_cell + int(np.searchsorted(block.indptr, entry, side="right")) - 1
        raise InputError(
            f"{matrix.source}: cell {matrix.cells.index[cell]!r} has {block.counts[entry]:.4g} for "
            f"{matrix.gene_ids[block.genes[entry]]!r}, so the values are logged, normalised or "
            "scaled. Give raw counts, rounded if they are estimates."
        )
    arrays = (array.astype(np.int32, copy=False) for array in (block.counts, block.genes))
    shape = (len(block.indptr) - 1, n_genes)
    rows = csr_array((*arrays, block.indptr.astype(np.int32)), shape=shape)
    rows.sum_duplicates()
    if not rows.data.all():
        rows.eliminate_zeros()
    return CountBlock(block.first_cell, rows.indptr, rows.indices, rows.data)


def block_ranges(indptr: Integers, block_values: int) -> Iterator[tuple[int, int]]:
    """Cut rows into ranges of about `block_values` stored values, and at least one row."""
    start = 0
    while start < len(indptr) - 1:
        full = int(np.searchsorted(indptr, int(indptr[start]) + block_values, side="right")) - 1
        yield start, (start := max(full, start + 1))
