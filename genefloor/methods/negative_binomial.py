"""The null that curation tests regions against: mean exp(a + b x), squared CV exp(c + d x).

Calls use the heavier tail of `counts.py`. Here that tail would stretch over the weak unannotated
genes among the regions that it is fitted to, and then hide the strong ones.
"""

import numpy as np

from genefloor.arrays import Floats, Mask
from genefloor.methods.calling import Signal

# a, b, c, d, with x = ln L - mean(ln L over the quiet regions).
_BOUNDS = ((-20, 25), (0, 1.5), (-9, 7), (-1, 0))


def region_p_values(is_quiet: Mask, regions: Signal) -> Floats:
    """P(K >= k) for every region under a fit to the quiet ones; NaN if those have no reads."""
    from scipy.optimize import minimize
    from scipy.special import betainc, digamma, gammaln

    every_k, log_length = np.rint(regions.counts), np.log(np.maximum(regions.exposure, 1))
    if not every_k[is_quiet].any():
        return np.full(len(every_k), np.nan)
    every_x = log_length - log_length[is_quiet].mean()
    k, x = every_k[is_quiet], every_x[is_quiet]

    def shape(parameters: Floats, x: Floats) -> tuple[Floats, Floats]:
        """The size, and the chance of a read."""
        a, b, c, d = parameters
        mean, size = np.exp(a + b * x), np.exp(-c - d * x)
        return size, mean / (mean + size)

    def cost(parameters: Floats) -> tuple[float, Floats]:
        size, chance = shape(parameters, x)
        log_miss = np.log1p(-chance)
        fit = gammaln(k + size) - gammaln(size) + size * log_miss + k * np.log(chance)
        by_mean = k * (1 - chance) - size * chance
        by_spread = by_mean - size * (digamma(k + size) - digamma(size) + log_miss)
        slopes = [by_mean.sum(), by_mean @ x, by_spread.sum(), by_spread @ x]
        return -fit.mean(), -np.array(slopes) / k.size

    start = np.array([np.log(k.sum() / np.exp(x).sum()), 1, 0, 0])
    with np.errstate(all="ignore"):
        best = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=_BOUNDS).x
    size, chance = shape(best, every_x)
    return np.where(every_k > 0, betainc(np.maximum(every_k, 1), size, chance), 1)
