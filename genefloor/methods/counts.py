"""A null on counts and length: Poisson reads over a uniform DNA floor and lognormal background.

For a feature of exposure L, with x = ln L - mean(ln L over the reference regions):

    K ~ Poisson(f exp(a + x) + B)
    B lognormal, with mean (1 - f) exp(a + b x) and squared CV exp(c + d x)

P(K >= k) is P(G <= rate) for G ~ Gamma(k), so on a fixed grid of rates the tails of every count
at every length are one matrix product.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from genefloor.arrays import Floats, Integers
from genefloor.errors import InputError

MIN_REGIONS = 10
# Regions below the median density count only as being below it. How far below depends on GC and
# mappability, and would otherwise set the width of the upper tail, which is what is tested.
CENSORED_SHARE = 0.5

# a, f, b, c, d. A slope b above 1 has no physical cause: it is GC or mappability varying with a
# region's length, and extended to short genes it would deny them their background.
_BOUNDS = ((-20, 25), (0, 0.98), (0, 1), (-4, 7), (-1, 0))
_LOG_LENGTH_STEP = 0.05
_RATES = np.append(0, np.exp(np.r_[-9:-1:0.25, -1:3:0.1, 3:6:0.05, 6:22:0.025]))
_COUNTS = np.unique(np.rint(np.r_[1:40, np.exp(np.r_[3.7125:21.5:0.05])]))


@dataclass(frozen=True, slots=True)
class CountNull:
    """A fitted null. `centre` is the reference regions' mean ln exposure."""

    centre: float
    parameters: tuple[float, ...]

    def p_values(self, counts: Floats, exposure: Floats) -> Floats:
        """P(K >= k) for each rounded count; 1 for a feature without reads or without length."""
        from scipy.special import ndtr, ndtri

        k, p_values = np.rint(counts), np.ones(len(counts))
        scored = (k > 0) & (exposure > 0)
        if not scored.any():
            return p_values
        steps = (np.log(exposure[scored]) - self.centre) / _LOG_LENGTH_STEP
        nodes = np.arange(np.floor(steps.min()), np.floor(steps.max()) + 2)
        n_counts = min(len(_COUNTS), int(np.searchsorted(_COUNTS, k.max())) + 2)
        tails = _tails(np.array(self.parameters), nodes * _LOG_LENGTH_STEP, n_counts)
        # Normal scores are close to linear in both ln length and ln count.
        scores = ndtri(tails.clip(1e-300, 1 - 1e-15))
        columns = np.interp(np.log(k[scored]), np.log(_COUNTS[:n_counts]), np.arange(n_counts))
        p_values[scored] = ndtr(_bilinear(scores, steps - nodes[0], columns))
        return p_values


def fit_count_null(counts: Floats, exposure: Floats) -> CountNull:
    """Maximum likelihood on the reference regions, those without reads included."""
    from scipy.optimize import minimize

    k, log_length = np.rint(counts[exposure > 0]), np.log(exposure[exposure > 0])
    if k.size < MIN_REGIONS or not k.any():
        raise InputError(
            f"background not estimable: {np.count_nonzero(k)} of {k.size:,} reference regions have "
            f"reads; {MIN_REGIONS} regions and some reads are needed. Sequence deeper, or pool "
            "replicates."
        )
    x = log_length - log_length.mean()
    _, row, sizes = np.unique(
        np.rint(x / _LOG_LENGTH_STEP), return_inverse=True, return_counts=True
    )
    row_x, rates = np.bincount(row, x) / sizes, k / np.exp(x)
    column = np.searchsorted(_COUNTS, k, side="right")
    low = np.searchsorted(_COUNTS, np.quantile(rates, CENSORED_SHARE) * np.exp(row_x), side="right")
    n_counts = min(len(_COUNTS), int(max(column.max(), low.max())) + 1)
    cells, tally = np.unique(
        row * (n_counts + 1) + np.maximum(column, low[row]), return_counts=True
    )

    def cost(parameters: Floats) -> float:
        tails = _tails(parameters, row_x, n_counts)
        tails[np.arange(n_counts) < low[:, None]] = 1
        chances = -np.diff(tails, prepend=1, append=0).ravel()[cells]
        # The constant keeps one wild region from steering the fit, or stalling it.
        return -float(tally @ np.log(np.maximum(chances, 0) + 1e-8)) / k.size

    typical = np.minimum(rates, np.quantile(rates[rates > 0], 0.99)).mean()
    start = np.array([np.log(typical), 0.3, 0.9, 1, -0.1])
    options = {"ftol": 1e-8, "eps": 1e-6}
    fit = minimize(cost, start, method="L-BFGS-B", bounds=_BOUNDS, options=options)
    return CountNull(float(log_length.mean()), tuple(fit.x.tolist()))


def _tails(parameters: Floats, x: Floats, n_counts: int) -> Floats:
    """P(K >= k), with a row for each x and a column for each of the first `_COUNTS`."""
    from scipy.special import ndtr

    a, f, b, c, d = parameters
    x, top = x[:, None], _COUNTS[n_counts - 1]
    rates = _RATES[: np.searchsorted(_RATES, top + 8 * np.sqrt(top) + 20) + 2]
    mean, sd = (1 - f) * np.exp(a + b * x), np.sqrt(np.log1p(np.exp(c + d * x)))
    excess = rates - f * np.exp(a + x)
    z = np.log(mean / np.maximum(excess, 1e-200)) / sd
    # E[(B - excess)+], whose slope is the mean of P(B > excess) over a cell of the grid. Unlike
    # that chance at one point, it is smooth in the parameters however sharp the floor.
    beyond = mean * ndtr(z + sd / 2) - excess * ndtr(z - sd / 2)
    survival = (-np.diff(beyond) / np.diff(rates)).clip(0, 1)
    return survival @ _gamma_cells()[: len(rates) - 1, :n_counts]


@cache
def _gamma_cells() -> Floats:
    """The chance that Gamma(k) falls in each cell of `_RATES`."""
    from scipy.special import gammainc

    cells = np.diff(gammainc(_COUNTS, _RATES[:, None]), axis=0)
    return np.where(cells > 1e-150, cells, 0)  # Denormal products are a hundred times slower.


def _bilinear(table: Floats, rows: Floats, columns: Floats) -> Floats:
    def split(places: Floats, size: int) -> tuple[Integers, Floats]:
        whole = np.minimum(places.astype(int), size - 2)
        return whole, places - whole

    (i, down), (j, right) = split(rows, table.shape[0]), split(columns, table.shape[1])
    upper = table[i, j] * (1 - right) + table[i, j + 1] * right
    lower = table[i + 1, j] * (1 - right) + table[i + 1, j + 1] * right
    return upper * (1 - down) + lower * down
