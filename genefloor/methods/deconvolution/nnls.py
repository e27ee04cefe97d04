"""Plain non-negative least squares, on the genes that the sample has, as MuSiC reports it."""

import numpy as np

from genefloor.arrays import Floats
from genefloor.methods.deconvolution.solver import Fit, solve


def fit(profiles: Floats, variances: Floats, observed: Floats) -> Fit:
    profiles, observed = profiles.compress(observed > 0, axis=1), observed[observed > 0]
    return Fit(solve(profiles, observed), profiles, observed, np.ones(len(observed)))
