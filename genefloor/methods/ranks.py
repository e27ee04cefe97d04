"""Ranks in which ties share their mean position. Doubled, they are whole and their sums exact."""

import numpy as np

from genefloor.arrays import Floats, Integers


def doubled_ranks(values: Floats | Integers) -> Integers:
    ordered = np.sort(values)
    return np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right") + 1


def best_first(scores: Floats | Integers) -> Integers:
    """Ranks where 1 is the highest score; tied scores share the better rank."""
    return np.searchsorted(np.sort(-scores), -scores, "left") + 1
