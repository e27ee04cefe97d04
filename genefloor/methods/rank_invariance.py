"""The rank invariance of Huuki-Myers et al. (2022), on the doubled ranks of `methods.ranks`."""

import numpy as np

from genefloor.arrays import Floats, Integers
from genefloor.methods.cell_sums import SMALL_COUNTS, kernel
from genefloor.methods.ranks import doubled_ranks


@kernel
def rank_counts(values: Integers, ranks: Integers) -> None:
    """Write the doubled ranks of one cell's counts. A tally ranks the small ones without a sort."""
    # Neighbouring counts are often equal, and four tallies spare each from waiting for the last.
    tallies = np.zeros((4, SMALL_COUNTS + 1), np.int32)
    for position in range(len(values)):
        tallies[position & 3, np.uint32(min(values[position], SMALL_COUNTS))] += 1
    small_ranks = np.zeros(SMALL_COUNTS + 1, np.int32)
    below = 0
    for value in range(SMALL_COUNTS):
        tally = tallies[0, value] + tallies[1, value] + tallies[2, value] + tallies[3, value]
        small_ranks[value] = 2 * below + tally + 1
        below += tally
    # Each key is a large count above its position, so one sort orders both.
    keys, n_large = np.empty(len(values) - below, np.int64), 0
    for position in range(len(values)):
        ranks[position] = small_ranks[np.uint32(min(values[position], SMALL_COUNTS))]
        if values[position] >= SMALL_COUNTS:
            keys[n_large] = np.int64(values[position]) << 32 | position
            n_large += 1
    keys.sort()
    first = 0
    for after in range(1, n_large + 1):
        if after == n_large or keys[after] >> 32 != keys[first] >> 32:
            for tied in range(first, after):
                ranks[keys[tied] & 0xFFFFFFFF] = 2 * below + first + after + 1
            first = after


@kernel
def add_rank_deviations(
    indptr: Integers,
    genes: Integers,
    counts: Integers,
    groups: Integers,
    slots: Integers,
    type_ranks: Integers,
    sums: Integers,
    count_sums: Integers,
) -> None:
    """Add |rank in the cell - rank in its type|, doubled, to `sums[group, column]`.

    Args:
        slots: Each gene's column among the ranked genes; for the others, one past the last.
        type_ranks: For each group, the doubled ranks of the ranked genes' mean logcounts.
        count_sums: Receives the ranked genes' counts.
    """
    n_ranked = type_ranks.shape[1]
    values, ranks = np.zeros(n_ranked + 1, np.int32), np.empty(n_ranked, np.int32)
    for cell, group in enumerate(groups):
        if group < 0:
            continue
        values[:] = 0
        for entry in range(np.uint32(indptr[cell]), np.uint32(indptr[cell + 1])):
            values[slots[np.uint32(genes[entry])]] = counts[entry]
        rank_counts(values[:n_ranked], ranks)
        own_sums, own_ranks = sums[group], type_ranks[group]
        for column in range(n_ranked):
            own_sums[column] += abs(ranks[column] - own_ranks[column])
            count_sums[column] += values[column]


def slots_of(chosen: Integers, n_genes: int) -> Integers:
    """Each gene's place among the chosen ones; for the others, one past the last."""
    slots = np.full(n_genes, len(chosen), np.uint32)
    slots[chosen] = np.arange(len(chosen))
    return slots


def rank_invariance(deviations: Integers) -> Floats:
    """From summed deviations (types by genes) to the statistic. The best of M genes scores M."""
    summed = np.sum([doubled_ranks(row) for row in deviations], axis=0)
    return deviations.shape[1] + 1 - doubled_ranks(summed) / 2
