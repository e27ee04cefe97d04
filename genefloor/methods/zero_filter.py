"""The two filters of Huuki-Myers et al. (2022), and how much each cutoff lets through."""

import numpy as np

from genefloor.arrays import Floats, Integers, Mask


def top_half(mean_logcounts: Floats) -> Mask:
    """The genes strictly above the median of all genes, silent ones included."""
    return mean_logcounts > np.median(mean_logcounts)


def proportion_zero(nonzero: Integers, n_cells: Integers) -> Floats:
    """The share of each group's cells (rows) without each gene (columns).

    Zeros are counted and then divided: 1 - nonzero / n can land on the other side of a cutoff.
    """
    return (n_cells[:, None] - nonzero) / n_cells[:, None]


def passes(zeros: Floats, max_zero: float) -> Mask:
    """The genes (columns) strictly below the cutoff in every group (rows)."""
    return zeros.max(axis=0) < max_zero


def limiting_group(zeros: Floats, max_zero: float) -> tuple[int, int]:
    """The group in which the fewest genes pass, and how many would pass without it."""
    fails = zeros >= max_zero
    worst = int(fails.sum(axis=1).argmax())
    return worst, int((fails.sum(axis=0) == fails[worst]).sum())
