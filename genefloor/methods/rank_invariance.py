"""Total RNA expression genes: the filters and the statistic of Huuki-Myers et al. (2023).

Ranks are ascending and ties share their mean position. They are kept doubled, which makes them
whole numbers and every sum of them exact.
"""

import numpy as np

from genefloor.arrays import Floats, Integers, Mask
from genefloor.methods.cell_sums import SMALL_COUNTS, kernel


def top_half(mean_logcounts: Floats) -> Mask:
    """The genes strictly above the median of all genes, silent ones included."""
    return mean_logcounts > np.median(mean_logcounts)


def proportion_zero(nonzero: Integers, n_cells: Integers) -> Floats:
    """The share of each group's cells (rows) without each gene (columns).

    Zeros are counted and then divided: 1 - nonzero / n can land on the other side of a cutoff.
    """
    return (n_cells[:, None] - nonzero) / n_cells[:, None]


def doubled_ranks(values: Floats | Integers) -> Integers:
    ordered = np.sort(values)
    return np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right") + 1


@kernel
def add_rank_deviations(
    indptr: Integers,
    genes: Integers,
    counts: Integers,
    groups: Integers,
    columns: Integers,
    type_ranks: Integers,
    sums: Integers,
) -> None:
    """Add |rank in the cell - rank in its type|, doubled, to `sums[group, column]`.

    Args:
        columns: Each gene's column among the ranked genes, or -1.
        type_ranks: For each group, the doubled ranks of the ranked genes' mean logcounts.
    """
    n_ranked = type_ranks.shape[1]
    values = np.zeros(n_ranked + 1, np.int32)  # Genes that are not ranked land in the last slot.
    tally = np.empty(SMALL_COUNTS, np.int64)
    small_ranks = np.empty(SMALL_COUNTS, np.int64)
    large = np.empty(n_ranked, np.int32)
    slots = np.where(columns < 0, n_ranked, columns).astype(np.uint32)
    for cell, group in enumerate(groups):
        if group < 0:
            continue
        values[:] = 0
        for entry in range(np.uint32(indptr[cell]), np.uint32(indptr[cell + 1])):
            values[slots[np.uint32(genes[entry])]] = counts[entry]
        tally[:] = 0
        n_large = 0
        for value in values[:n_ranked]:
            if value < SMALL_COUNTS:
                tally[value] += 1
            else:
                large[n_large] = value
                n_large += 1
        below = 0
        for value in range(SMALL_COUNTS):
            small_ranks[value] = 2 * below + tally[value] + 1
            below += tally[value]
        ordered = large[:n_large]
        ordered.sort()
        for column in range(n_ranked):
            value = values[column]
            if value < SMALL_COUNTS:
                rank = small_ranks[value]
            else:
                first = np.searchsorted(ordered, value, side="left")
                rank = 2 * below + first + np.searchsorted(ordered, value, side="right") + 1
            sums[group, column] += abs(rank - type_ranks[group, column])


def rank_invariance(deviations: Integers) -> Floats:
    """From summed deviations (types by genes) to the statistic. The best of M genes scores M."""
    summed = np.sum([doubled_ranks(row) for row in deviations], axis=0)
    return deviations.shape[1] + 1 - doubled_ranks(summed) / 2


def best_first(scores: Floats) -> Integers:
    """Ranks where 1 is the highest score; tied scores share the better rank."""
    return np.searchsorted(np.sort(-scores), -scores, "left") + 1
