"""Ranking again with the cells reweighted: resampled, or without one donor.

The genes stay those that passed the filters. The work is done on a sample of m of a type's n
cells, and the change in the sample is carried over to the deviations of all n. For the bootstrap
it is scaled by sqrt(m / n), since the mean of n cells varies that much less. With m = n this is
exactly the ranking of the reweighted cells.
"""

from functools import reduce

import numpy as np

from genefloor.arrays import Floats, Integers
from genefloor.methods.cell_sums import kernel
from genefloor.methods.rank_invariance import rank_counts
from genefloor.methods.ranks import best_first, doubled_ranks

_CELLS_AT_ONCE = 256


def resampled_weights(n_cells: int, n_resamples: int, rng: np.random.Generator) -> Integers:
    """How often each cell (columns) is drawn in each resample (rows)."""
    draws = rng.integers(n_cells, size=(n_resamples, n_cells))
    return np.array([np.bincount(row, minlength=n_cells) for row in draws])


def weighted_log_sums(weights: Floats, counts: Integers, size_factors: Floats) -> Floats:
    """`weights @ log2(1 + counts / size_factors)`, without holding all the logs at once."""
    parts = (
        slice(start, start + _CELLS_AT_ONCE) for start in range(0, len(counts), _CELLS_AT_ONCE)
    )
    products = (weights[..., p] @ np.log2(1 + counts[p] / size_factors[p, None]) for p in parts)
    return reduce(np.add, products)


@kernel
def _weighted_deviations(counts: Integers, weights: Integers, type_ranks: Integers) -> Integers:
    sums, ranks = np.zeros_like(type_ranks), np.empty(counts.shape[1], np.int32)
    for cell in range(len(counts)):
        rank_counts(counts[cell], ranks)
        for replicate in range(len(weights)):
            weight = weights[replicate, cell]
            if weight:
                own_sums, own_ranks = sums[replicate], type_ranks[replicate]
                for gene in range(len(ranks)):
                    own_sums[gene] += weight * abs(np.int32(ranks[gene] - own_ranks[gene]))
    return sums


def reweighted_ranks(
    counts: Integers,
    size_factors: Floats,
    weights: Integers,
    scales: Floats,
    deviations: Integers,
) -> Integers:
    """One type's doubled ranks of deviation under each row of weights; 0 if it has no cell left.

    Args:
        counts: The type's sampled cells by the ranked genes.
        scales: For each row of weights, what a change in the sample's sum is worth in all cells'.
        deviations: Summed over all the type's cells.
    """
    weights = np.vstack([np.ones(len(counts), np.int32), weights]).astype(np.int32)
    log_sums = weighted_log_sums(weights.astype(float), counts, size_factors)
    type_ranks = np.array([doubled_ranks(row) for row in log_sums], np.int32)
    plain, *changed = _weighted_deviations(counts, weights, type_ranks)
    ranks = np.zeros((len(changed), len(deviations)), np.int64)
    for row, (sums, n_cells) in enumerate(zip(changed, weights[1:].sum(axis=1), strict=True)):
        if n_cells:
            shifted = deviations - scales[row] * plain + scales[row] * len(counts) / n_cells * sums
            ranks[row] = doubled_ranks(shifted)
    return ranks


def final_ranks(summed: Integers) -> Integers:
    """From each replicate's ranks summed over types to ranks where 1 is best."""
    return np.array([best_first(-row) for row in summed]).reshape(summed.shape)
