"""Ranks in which ties share their mean position. Doubled, they are whole and their sums exact."""

import numpy as np

from genefloor.arrays import Floats, Integers


def doubled_ranks(values: Floats | Integers) -> Integers:
    order, ranks = np.argsort(values), np.empty(len(values), np.int64)
    # Searching for values in their own order is several times faster.
    ordered = values[order]
    ranks[order] = ordered.searchsorted(ordered, "left") + ordered.searchsorted(ordered, "right")
    return ranks + 1


def best_first(scores: Floats | Integers) -> Integers:
    """Ranks where 1 is the highest score; tied scores share the better rank."""
    return np.searchsorted(np.sort(-scores), -scores, "left") + 1
