"""Bisque (Jew et al. 2020): map each gene's bulk values onto the reference's scale, then solve.

`pseudobulk` is donors by genes, each donor's composition times the profiles; `samples` is samples
by genes. Both are in shares of a total. A gene that cannot be mapped comes back as NaN.
"""

import numpy as np

from genefloor.arrays import Floats, Mask
from genefloor.methods.deconvolution.solver import Fit, solve_on_simplex


def by_moments(samples: Floats, pseudobulk: Floats) -> Floats:
    """Give the cohort the donors' mean, and so their mean composition, and a shrunken spread."""
    centre = pseudobulk.mean(axis=0)
    spread = np.sqrt(((pseudobulk - centre) ** 2).sum(axis=0) / (len(pseudobulk) + 1))
    sd = np.where(_varies(samples), samples.std(axis=0, ddof=1), np.nan)
    return centre + (samples - samples.mean(axis=0)) / sd * spread


def by_matched_donors(samples: Floats, matched: Floats, pseudobulk: Floats) -> Floats:
    """Apply the line from the `matched` donors' own bulk samples to their pseudo-bulk."""
    x_mean, y_mean = matched.mean(axis=0), pseudobulk.mean(axis=0)
    x_varies, y_varies = _varies(matched), _varies(pseudobulk)
    x, y = matched - x_mean, pseudobulk - y_mean
    with np.errstate(divide="ignore", invalid="ignore"):
        on_line = y_mean + (samples - x_mean) * (x * y).sum(axis=0) / (x**2).sum(axis=0)
        scaled = samples * y_mean / x_mean
    can_scale = ~x_varies & ~y_varies & (x_mean > 0) & (y_mean > 0)
    return np.where(x_varies & y_varies, on_line, np.where(can_scale, scaled, np.nan))


def fit(profiles: Floats, mapped: Floats) -> Fit:
    return Fit(solve_on_simplex(profiles, mapped), profiles, mapped, np.ones(len(mapped)))


def _varies(values: Floats) -> Mask:
    return np.ptp(values, axis=0) > 1e-12 * np.abs(values).max(axis=0)
