"""MuSiC (Wang et al. 2019): genes that vary between donors, or fit badly, weigh less.

    w = 1 / (1e-4 + r^2 + amounts^2 @ variances)

The sample is scaled to sum to 100, and r is the last round's *weighted* residual. Neither is in
the paper, but the package's results depend on both.
"""

import numpy as np

from genefloor.arrays import Floats
from genefloor.methods.deconvolution.solver import Fit, shares, solve

MAX_ROUNDS = 1_001
TOLERANCE = 0.01
_FLOOR = 1e-4


def fit(profiles: Floats, variances: Floats, observed: Floats) -> Fit:
    if not (has := observed > 0).all():
        profiles, variances = profiles.compress(has, axis=1), variances.compress(has, axis=1)
    return reweighted(profiles, variances, observed[has], TOLERANCE)


def reweighted(profiles: Floats, variances: Floats, observed: Floats, tolerance: float) -> Fit:
    observed = 100 * shares(observed)
    amounts, weights = solve(profiles, observed), np.ones(len(observed))
    for round_number in range(MAX_ROUNDS):
        squares, spread = (observed - amounts @ profiles) ** 2, _FLOOR + amounts**2 @ variances
        weights = 1 / (weights * squares + spread)
        previous, amounts = amounts, solve(profiles, observed, weights)
        change = np.abs(shares(amounts) - shares(previous)).sum()
        if converged := bool(round_number and change < tolerance):
            break
    # The derivative of weight * residual, where the weights have stopped changing.
    slopes = weights * spread / np.sqrt(spread**2 + 4 * squares)
    return Fit(amounts, profiles, observed, weights, converged, slopes)
