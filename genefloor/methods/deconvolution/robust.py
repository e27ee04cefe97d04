"""The default: least squares weighted by each gene's expected variance, with Huber's weights.

    v = variance between donors + (GENE_CV * (fitted + FLOOR * mean(observed)))^2
    r = |observed - fitted| / sqrt(v)
    w = min(1, OUTLIER * median(r) / r) / v

Each round moves halfway to the weighted solution. Only the sample itself takes part.
"""

import numpy as np

from genefloor.arrays import Floats
from genefloor.methods.deconvolution.solver import Fit, solve

ROUNDS = 30
GENE_CV = 0.3
FLOOR = 0.05
OUTLIER = 2
_EXACT = 1e-12


def fit(profiles: Floats, variances: Floats, observed: Floats) -> Fit:
    observed = observed / observed.mean()
    amounts = solve(profiles, observed)
    middle = [(len(observed) - 1) // 2, len(observed) // 2]
    for _ in range(ROUNDS):
        fitted = amounts @ profiles
        variance = amounts**2 @ variances + (GENE_CV * (fitted + FLOOR)) ** 2
        distances = np.abs(observed - fitted) / np.sqrt(variance)
        low, high = np.sort(distances)[middle]
        limit = max(OUTLIER * (low + high) / 2, _EXACT)
        weights = limit / np.maximum(distances, limit) / variance
        amounts = (amounts + solve(profiles, observed, weights)) / 2
    return Fit(amounts, profiles, observed, weights, slopes=(distances <= limit) / variance)
