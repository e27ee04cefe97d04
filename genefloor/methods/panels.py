"""Choosing the few genes whose sum S best tracks the rest of a cell's total T.

R² is the squared correlation of ln(1 + S) with ln(T - S). Bias is the standard deviation over cell
types of log2(ΣS / Σ(T - S)), which is 0 if S is the same share of every type's RNA.
"""

from collections.abc import Sequence

import numpy as np

from genefloor.arrays import Floats, Integers, Mask

_GENES_AT_ONCE = 32


def fit(sums: Floats, totals: Floats, types: Integers, folds: Mask) -> tuple[Floats, Floats]:
    """R² and bias (folds by panels) of summed counts (panels by cells) in each fold's cells.

    A sum that does not vary has R² 0. Bias is NaN in a fold of one type.
    """
    return r_squared(sums, totals, folds), bias(sums, totals, types, folds)


def r_squared(sums: Floats, totals: Floats, folds: Mask) -> Floats:
    x, y = np.log(1 + sums), np.log(np.maximum(totals - sums, 1))
    shares = folds / folds.sum(axis=1, keepdims=True)
    mean_x, mean_y = shares @ x.T, shares @ y.T
    var_x, var_y = shares @ (x * x).T - mean_x**2, shares @ (y * y).T - mean_y**2
    covariance = shares @ (x * y).T - mean_x * mean_y
    varies = np.minimum(var_x, var_y) > 1e-10
    return np.divide(covariance**2, var_x * var_y, np.zeros_like(var_x), where=varies)


def bias(sums: Floats, totals: Floats, types: Integers, folds: Mask) -> Floats:
    values = np.full((len(folds), len(sums)), np.nan)
    for row, cells in enumerate(folds):
        order = np.flatnonzero(cells)[np.argsort(types[cells], kind="stable")]
        starts = np.unique(types[order], return_index=True)[1]
        if len(starts) > 1:
            own = np.add.reduceat(sums[:, order], starts, axis=1)
            rest = np.add.reduceat(totals[order], starts) - own
            # Half a count stands in for none, whose log is not finite.
            values[row] = np.log2(np.maximum(own, 0.5) / np.maximum(rest, 0.5)).std(axis=1, ddof=1)
    return values


def greedy_panels(
    counts: Integers, totals: Floats, types: Integers, folds: Mask, size: int, penalise_bias: bool
) -> list[tuple[int, ...]]:
    """For each fold's cells, add the gene (row) that most raises R², less the bias if penalised."""
    panels: list[tuple[int, ...]] = [()] * len(folds)
    for _ in range(size):
        # Folds that have chosen alike so far share the logarithms, which are most of the work.
        for panel in set(panels):
            alike = [fold for fold, own in enumerate(panels) if own == panel]
            so_far, scores = summed(counts, panel), []
            for start in range(0, len(counts), _GENES_AT_ONCE):
                sums = so_far + counts[start : start + _GENES_AT_ONCE]
                scores.append(r_squared(sums, totals, folds[alike]))
                if penalise_bias:
                    scores[-1] -= np.nan_to_num(bias(sums, totals, types, folds[alike]))
            score = np.hstack(scores)
            score[:, list(panel)] = -np.inf
            for fold, gene in zip(alike, score.argmax(axis=1).tolist(), strict=True):
                panels[fold] = (*panel, gene)
    return panels


def held_out(
    counts: Integers, totals: Floats, types: Integers, folds: Mask, panels: Sequence[Sequence[int]]
) -> tuple[float, float | None]:
    """The mean R² and bias over folds, each with its own panel."""
    sums = np.array([summed(counts, panel) for panel in panels])
    r2, biases = (np.diagonal(values) for values in fit(sums, totals, types, folds))
    return float(r2.mean()), None if np.isnan(biases).all() else float(np.nanmean(biases))


def summed(counts: Integers, panel: Sequence[int]) -> Floats:
    return counts[list(panel)].sum(axis=0, dtype=float)
