"""SCDC (Dong et al. 2021): MuSiC's loop on variance-balanced profiles, for several references."""

from collections.abc import Sequence

import numpy as np

from genefloor.arrays import Floats, Mask
from genefloor.methods.deconvolution.music import reweighted
from genefloor.methods.deconvolution.solver import Fit, shares, solve

TOLERANCE = 0.001
_WEIGHT_QUANTILES = (0.15, 0.85)
_ENSEMBLE_QUANTILES = (0.15, 0.95)


def fit(profiles: Floats, variances: Floats, observed: Floats) -> Fit:
    return reweighted(profiles, variances, observed, TOLERANCE)


def balanced_shares(counts: Floats, variances: Floats, is_expressed: Mask) -> Floats:
    """One donor's shares, after dividing each gene by its largest SD within a type, clipped."""
    largest = variances.max(axis=0)
    if not (largest > 0).any():
        return shares(counts)
    low, high = np.quantile(largest[is_expressed], _WEIGHT_QUANTILES)
    low = max(low, largest[largest > 0].min())
    return shares(counts / np.sqrt(largest.clip(low, max(low, high))))


def ensemble_weights(fitted: Sequence[Floats], observed: Floats) -> Floats:
    """A weight for each reference, so that their fitted samples best add up to the observed.

    All are samples by genes. The lowest and the highest genes are left out.
    """
    levels = shares(observed).sum(axis=0)
    low, high = np.quantile(levels, _ENSEMBLE_QUANTILES)
    genes = (levels > low) & (levels < high)
    candidates = np.array([shares(samples[:, genes]).ravel() for samples in fitted])
    weights = solve(candidates, shares(observed[:, genes]).ravel())
    return shares(weights if weights.any() else np.ones(len(fitted)))
