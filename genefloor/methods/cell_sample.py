"""Choosing a sample of cells, and copying its counts out of the blocks of a matrix."""

import numpy as np

from genefloor.arrays import Integers
from genefloor.methods.cell_sums import kernel
from genefloor.methods.grouping import Grouping
from genefloor.methods.rank_invariance import rank_counts

CELLS_OF_EACH_TYPE = 100


def choose_cells(types: Grouping, n_cells: int, rng: np.random.Generator) -> Integers:
    """Cells at random, ordered by type. Each type is first given 100, so that rare ones count."""
    shuffled = rng.permutation(np.flatnonzero(types.codes >= 0))
    by_type = np.argsort(types.codes[shuffled], kind="stable")
    turn = np.empty_like(shuffled)
    turn[by_type] = np.arange(len(turn)) - (types.sizes.cumsum() - types.sizes).repeat(types.sizes)
    first = np.argsort(np.minimum(turn, CELLS_OF_EACH_TYPE), kind="stable")[:n_cells]
    chosen = np.sort(shuffled[first])
    return chosen[np.argsort(types.codes[chosen], kind="stable")]


@kernel
def copy_cells(
    indptr: Integers,
    genes: Integers,
    counts: Integers,
    rows: Integers,
    slots: Integers,
    sample: Integers,
    ranks: Integers,
) -> None:
    """Fill each cell's row (-1: none) with its counts and their doubled ranks among all genes."""
    own_ranks = np.empty(len(slots), np.int32)
    for cell, row in enumerate(rows):
        if row < 0:
            continue
        low, high = indptr[cell], indptr[cell + 1]
        n_zeros = len(slots) - (high - low)
        rank_counts(counts[low:high], own_ranks)
        ranks[row] = n_zeros + 1
        for entry in range(low, high):
            slot = slots[genes[entry]]
            if slot < sample.shape[1]:
                sample[row, slot] = counts[entry]
                ranks[row, slot] = 2 * n_zeros + own_ranks[entry - low]
