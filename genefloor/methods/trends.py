"""The trend of a count over ordered classes of cells, and its slope on nuclear area."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from genefloor.arrays import Floats, Integers


@dataclass(frozen=True, slots=True)
class Trend:
    """The linear contrast with its 95% interval, and the standard deviation of all the counts."""

    beta: float
    lower: float
    upper: float
    sd: float


def linear_trend(n_cells: Integers, means: Floats, variances: Floats) -> Trend | None:
    """The linear term of a regression on an ordered factor, from each class's summary.

    As in Huuki-Myers et al. (2022), it weighs the class means by their centred positions scaled to
    unit length, so the middle one of three does not enter. None if it cannot be estimated.
    """
    n, df = n_cells.sum(), n_cells.sum() - len(n_cells)
    if len(n_cells) < 2 or df < 1:
        return None
    within = ((n_cells - 1) * variances).sum()
    squares = within + (n_cells * (means - np.average(means, weights=n_cells)) ** 2).sum()
    if squares <= 0:
        return None
    weights = np.arange(len(means)) - (len(means) - 1) / 2
    weights /= np.linalg.norm(weights)
    beta = float(weights @ means)
    margin = stdtrit(df, 0.975) * np.sqrt(within / df * (weights**2 / n_cells).sum())
    return Trend(beta, beta - margin, beta + margin, np.sqrt(squares / (n - 1)))


def slope(x: Floats, y: Floats) -> tuple[float, float, float] | None:
    """The least-squares slope, its standard error and its two-sided p-value, if there is one."""
    if len(x) < 3 or not np.ptp(x):
        return None
    x, y = x - x.mean(), y - y.mean()
    value = float(x @ y / (x @ x))
    error = float(np.sqrt(np.square(y - value * x).sum() / (len(x) - 2) / (x @ x)))
    return value, error, 2 * stdtr(len(x) - 2, -abs(value) / error) if error else float(value == 0)
