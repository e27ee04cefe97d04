"""Per-gene sums over groups of cells, added up one block of a CSR matrix at a time.

Each sum grows in the order of the cells, so it does not depend on where the blocks are cut.
A cell whose group is -1 is skipped.
"""

import numba
import numpy as np

from genefloor.arrays import Floats, Integers

# Nearly all counts are below this, so a cell's few distinct values are worked out once.
SMALL_COUNTS = 64

kernel = numba.njit(cache=True, nogil=True)


@kernel
def cell_totals(indptr: Integers, counts: Integers) -> Integers:
    totals = np.zeros(len(indptr) - 1, np.int64)
    for cell in range(len(totals)):
        totals[cell] = counts[indptr[cell] : indptr[cell + 1]].sum()
    return totals


@kernel
def add_nonzero(indptr: Integers, genes: Integers, groups: Integers, sums: Integers) -> None:
    """Count, in `sums[group, gene]`, the cells that have the gene."""
    for cell, group in enumerate(groups):
        if group >= 0:
            row = sums[group]
            for gene in genes[indptr[cell] : indptr[cell + 1]]:
                row[np.uint32(gene)] += 1


@kernel
def add_logcounts(
    indptr: Integers,
    genes: Integers,
    counts: Integers,
    size_factors: Floats,
    groups: Integers,
    sums: Floats,
) -> None:
    """Add log2(1 + count / size factor) to `sums[group, gene]`."""
    small = np.empty(SMALL_COUNTS)
    for cell, group in enumerate(groups):
        if group < 0:
            continue
        row, size_factor = sums[group], size_factors[cell]
        for few in range(SMALL_COUNTS):
            small[few] = np.log2(1 + few / size_factor)
        for entry in range(np.uint32(indptr[cell]), np.uint32(indptr[cell + 1])):
            count = np.uint32(counts[entry])
            value = small[count] if count < SMALL_COUNTS else np.log2(1 + count / size_factor)
            row[np.uint32(genes[entry])] += value
