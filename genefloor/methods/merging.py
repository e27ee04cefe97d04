"""One score for each gene from several libraries.

Scores come as genes by libraries, NaN where a library has none; a gene with none gets NaN.
"""

import numpy as np

from genefloor.arrays import Floats, Integers


def simes(p_values: Floats) -> Floats:
    """The smallest Benjamini-Hochberg adjusted value, which is Simes' test."""
    ranks = np.arange(1, p_values.shape[1] + 1)
    smallest = np.fmin.reduce(np.sort(p_values, axis=1) / ranks, axis=1)
    return np.minimum(1, smallest * np.count_nonzero(~np.isnan(p_values), axis=1))


def combined(simes_p: Floats, pooled_p: Floats) -> Floats:
    """Simes finds genes that are on in one library, and pooling those that are low in all."""
    return np.minimum(1, 2 * np.minimum(simes_p, pooled_p))


def inverse_fdr_threshold(alpha: float, n_libraries: Integers) -> Floats:
    """What the smallest of n q-values is held to."""
    return 1 - (1 - alpha) ** (1 / np.maximum(n_libraries, 1))


def twice_mean(p_values: Floats, weights: Floats | None = None) -> Floats:
    weights = np.ones(p_values.shape[1]) if weights is None else weights
    with np.errstate(invalid="ignore"):
        return np.minimum(
            1, 2 * (np.nan_to_num(p_values) @ weights) / (~np.isnan(p_values) @ weights)
        )


def twice_median(p_values: Floats, weights: Floats | None = None) -> Floats:
    """With weights, the median is spatstat's, as BgeeCall uses it.

    That is the mean of the two distinct values whose cumulative weights bracket a half.
    """
    rows = np.arange(len(p_values))
    order = np.argsort(p_values, axis=1)
    values = np.take_along_axis(p_values, order, axis=1)
    if weights is None:
        n = np.count_nonzero(~np.isnan(values), axis=1)
        return np.minimum(1, values[rows, (n - 1) // 2] + values[rows, n // 2])
    shares = weights[order] * ~np.isnan(values)
    half = shares.sum(axis=1, keepdims=True) / 2
    upper = values[rows, (shares.cumsum(axis=1) >= half * (1 - 1e-12)).argmax(axis=1)]
    lower = np.fmax.reduce(np.where(values < upper[:, None], values, np.nan), axis=1)
    is_exact = np.isclose((shares * (values <= upper[:, None])).sum(axis=1), half[:, 0], 1e-12, 0)
    return np.minimum(1, upper + np.where(is_exact | np.isnan(lower), upper, lower))
