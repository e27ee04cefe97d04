"""Correcting p-values across genes."""

import numpy as np

from genefloor.arrays import Floats

CORRECTIONS = ("bh", "bonferroni")


def corrected(p_values: Floats, correction: str) -> Floats:
    """Benjamini and Hochberg's adjusted values, or Bonferroni's."""
    n = len(p_values)
    if correction == "bonferroni":
        return np.minimum(1, n * p_values)
    order, adjusted = np.argsort(p_values)[::-1], np.empty(n)
    adjusted[order] = np.minimum.accumulate(p_values[order] * n / np.arange(n, 0, -1))
    return adjusted
