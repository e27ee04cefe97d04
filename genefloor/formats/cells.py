"""What every reader of a cell matrix gives: genes, cell labels, and counts in blocks of cells."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array, issparse

from genefloor.arrays import Integers, Mask
from genefloor.errors import InputError, examples
from genefloor.formats.identifiers import IdMatch, match_ids
from genefloor.formats.tables import find_title, warn_of_twins

BLOCK_VALUES = 1_000_000
_NO_LABEL = {"", "nan", "NaN", "NA", "N/A", "#N/A", "<NA>"}


class LayerError(InputError):
    """No one matrix of the file is clearly the counts. `first` is one that can be opened."""

    def __init__(self, message: str, first: str = "") -> None:
        super().__init__(message)
        self.first = first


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

    @classmethod
    def of(cls, first_cell: int, values: Any) -> "CountBlock":
        """A copy of a dense or sparse array."""
        if not issparse(values):
            values = np.asarray(values, np.promote_types(values.dtype, np.float32))
        rows = csr_array(values, copy=True)
        return cls(first_cell, rows.indptr, rows.indices, rows.data)

    def transposed(self, shape: tuple[int, int]) -> coo_array:
        """A block whose rows are really genes, as entries of the whole cells-by-genes matrix."""
        rows = np.arange(self.cells.start, self.cells.stop, dtype=np.int32)
        return coo_array(
            (self.counts, (self.genes, rows.repeat(np.diff(self.indptr)))), shape=shape
        )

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
        listed_ids: The gene table's column of ids, where the genes go by other names.
        is_duplicate: The cells that repeat another, which are given no label.
    """

    source: str
    format: str
    gene_ids: list[str]
    symbols: list[str | None]
    cells: pd.DataFrame
    blocks: Callable[[int, Path], Iterator[CountBlock]]
    files: tuple[Path, ...] = ()
    only_variable_genes: bool = False
    listed_ids: list[str] | None = None
    is_duplicate: Mask | None = None

    def matched_to(self, known: pa.Array) -> IdMatch:
        """The genes among known ids: by their names, or by the listed ids if more match so."""
        spellings = (pa.array(ids, pa.string()) for ids in (self.gene_ids, self.listed_ids) if ids)
        matches = [match_ids(ids, known) for ids in spellings] or [match_ids(known[:0], known)]
        return max(matches, key=lambda match: match.found.sum())

    def labels(self, column: str) -> tuple[Integers, list[str]]:
        """A column as a code for each cell, -1 where it has no label, and the sorted labels."""
        titles = [str(title) for title in self.cells.columns]
        if (title := find_title(titles, [column], self.source)) is None:
            fix = f"Choose from {examples(titles, 30)}" if titles else "Give labels with --cells"
            raise InputError(f"{self.source} has no cell column {column!r}. {fix}.")
        position = titles.index(title)
        codes, values = pd.factorize(self.cells.iloc[:, position])
        if self.is_duplicate is not None:
            codes[self.is_duplicate] = -1
        texts = list(map(as_text, values))
        names = sorted(set(texts) - _NO_LABEL)
        warn_of_twins(column, names)
        place = {name: code for code, name in enumerate(names)}
        return np.array([*(place.get(text, -1) for text in texts), -1])[codes], names


def as_text(value: object) -> str:
    """A name or label as text, though HDF5 may hold it as bytes."""
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    return unicodedata.normalize("NFC", text.strip())


def are_not_counts(values: NDArray[Any]) -> Mask:
    """Which values cannot be numbers of reads or molecules."""
    is_bad = ~((values >= 0) & (values <= np.iinfo(np.int32).max))
    return is_bad | (values != np.rint(values)) if values.dtype.kind == "f" else is_bad


def as_counts(block: CountBlock, matrix: CellMatrix) -> CountBlock:
    """Check a block as stored, drop stored zeros and add up repeated entries."""
    n_genes = len(matrix.gene_ids)
    if block.genes.size and not 0 <= block.genes.min() <= block.genes.max() < n_genes:
        raise InputError(f"{matrix.source} is corrupt: it refers to genes that it does not list.")
    # Whole numbers can be judged by their extremes, which is several times faster.
    is_whole = block.counts.dtype.kind in "iu" and block.counts.size
    judged = np.array([block.counts.min(), block.counts.max()]) if is_whole else block.counts
    if are_not_counts(judged).any():
        entry = int(are_not_counts(block.counts).argmax())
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
