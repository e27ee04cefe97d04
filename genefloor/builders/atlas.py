"""A labelled cell matrix, decoded and checked once, that builders can pass over again."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np

from genefloor.arrays import Floats, Integers, Mask
from genefloor.errors import InputError, examples
from genefloor.formats.cells import CellMatrix, CountBlock, as_counts
from genefloor.formats.spill import Spill
from genefloor.methods.cell_sums import cell_totals
from genefloor.methods.grouping import Grouping
from genefloor.notes import note, progress, warn
from genefloor.parallel import ordered_map, thread_count

MAX_GROUPS = 20_000
SMALL_TYPE = 10
FEW_GENES = 2_000

Gatherer = Callable[[CountBlock], None]


@dataclass(frozen=True, slots=True, kw_only=True)
class Atlas:
    """The usable cells of a matrix. Arrays run over all its cells; the others have group -1.

    Attributes:
        labels: The grouping for each role that was given a column: `cell_type`, `donor`, ...
        totals: Each cell's counts over all genes.
        size_factors: Those over their mean among the usable cells.
    """

    gene_ids: list[str]
    symbols: list[str | None]
    listed_ids: list[str] | None
    labels: dict[str, Grouping]
    totals: Integers
    size_factors: Floats
    blocks: Spill

    @property
    def cell_types(self) -> Grouping:
        return self.labels["cell_type"]

    def scan(self, gatherers: Sequence[Gatherer], label: str) -> None:
        """One pass over the matrix. Each gatherer sees every block, in order, beside the others."""
        with ThreadPoolExecutor(thread_count()) as threads:
            for block in progress(self.blocks, label, len(self.blocks)):
                for running in [threads.submit(gather, block) for gather in gatherers]:
                    running.result()


@contextmanager
def load_atlas(
    matrix: CellMatrix,
    columns: dict[str, str],
    block_values: int,
    scratch: Path,
    *,
    min_cells: int = 2,
    exclude_type: Sequence[str] = (),
) -> Iterator[Atlas]:
    """Make the first pass. `columns` gives the matrix's column for each role, `cell_type` first."""
    labels = {role: Grouping(*matrix.labels(column)) for role, column in columns.items()}
    _check_before_reading(matrix, labels, columns)
    if unknown := sorted(set(exclude_type) - set(labels["cell_type"].names)):
        raise InputError(
            f"{matrix.source} has no cell type {examples(unknown)} to exclude. Choose from "
            f"{examples(labels['cell_type'].names, 30)}."
        )

    def checked(block: CountBlock) -> tuple[CountBlock, Integers]:
        block = as_counts(block, matrix)
        return block, cell_totals(block.indptr, block.counts)

    totals = np.zeros(len(matrix.cells), np.int64)
    with closing(Spill(scratch)) as spill:
        blocks = ordered_map(checked, matrix.blocks(block_values, scratch))
        for block, block_totals in progress(blocks, "Reading the matrix"):
            totals[block.cells] = block_totals
            spill.append(block)
        types = labels["cell_type"].among(_labelled_cells(labels, columns, totals))
        is_usable = _usable_cells(types, min_cells, exclude_type)
        if not is_usable.any():
            raise InputError(
                f"{matrix.source} has no cell type left with {min_cells} usable cells in "
                f"{columns['cell_type']!r}. Check that this column holds the cell types."
            )
        yield Atlas(
            gene_ids=matrix.gene_ids,
            symbols=matrix.symbols,
            listed_ids=matrix.listed_ids,
            labels={role: grouping.among(is_usable) for role, grouping in labels.items()},
            totals=totals,
            size_factors=totals / totals[is_usable].mean(),
            blocks=spill,
        )


def _check_before_reading(
    matrix: CellMatrix, labels: dict[str, Grouping], columns: dict[str, str]
) -> None:
    if not len(matrix.cells) or not matrix.gene_ids:
        raise InputError(f"{matrix.source} has no cells or no genes. Check how it was filtered.")
    if matrix.only_variable_genes:
        raise InputError(
            f"{matrix.source} holds only highly variable genes, so its cells' totals are wrong. "
            "Give the matrix from before genes were selected."
        )
    if len(matrix.gene_ids) < FEW_GENES:
        note(f"{matrix.source} has only {len(matrix.gene_ids):,} genes; totals are over those.")
    n_groups = len(reduce(Grouping.crossed, labels.values()).names)
    if n_groups > MAX_GROUPS:
        sizes = ", ".join(f"{columns[role]}: {len(labels[role].names):,}" for role in labels)
        raise InputError(
            f"{matrix.source} falls into {n_groups:,} groups ({sizes} labels), and the limit is "
            f"{MAX_GROUPS:,}. Check that these columns hold labels and not cell names."
        )


def _labelled_cells(labels: dict[str, Grouping], columns: dict[str, str], totals: Integers) -> Mask:
    is_usable = np.ones(len(totals), bool)
    reasons = {f"no label in {columns[role]}": labels[role].codes < 0 for role in labels}
    for reason, is_dropped in (reasons | {"no counts": totals == 0}).items():
        if n_dropped := np.count_nonzero(is_usable & is_dropped):
            warn(f"Dropped {n_dropped:,} cells with {reason}.")
        is_usable &= ~is_dropped
    return is_usable


def _usable_cells(types: Grouping, min_cells: int, exclude_type: Sequence[str]) -> Mask:
    names, sizes = np.array(types.names, object), types.sizes
    is_kept = np.array([name not in exclude_type for name in types.names], bool)
    if not is_kept.all():
        note(f"Excluded {sizes[~is_kept].sum():,} cells of {examples(names[~is_kept], 20)}.")
    if (is_tiny := is_kept & (sizes < min_cells)).any():
        size = "one cell" if min_cells == 2 else f"under {min_cells} cells"
        warn(
            f"Excluded the types of {size} ({sizes[is_tiny].sum():,} in all): "
            f"{examples(names[is_tiny], 20)}."
        )
    is_kept &= ~is_tiny
    if (is_small := is_kept & (sizes < SMALL_TYPE)).any():
        warn(
            f"Types of under {SMALL_TYPE} cells weigh as much as the others: "
            f"{examples(names[is_small], 20)}."
        )
    return np.append(is_kept, False)[types.codes]
