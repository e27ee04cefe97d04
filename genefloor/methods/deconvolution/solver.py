"""The non-negative least squares behind every method."""

from dataclasses import dataclass

import numpy as np

from genefloor.arrays import Floats

_RANK_TOLERANCE = 1e-14


@dataclass(frozen=True, slots=True)
class Fit:
    """One sample's last weighted regression of `observed` on `profiles`.

    Attributes:
        slopes: How fast each gene's weighted residual grows with its residual, if the weights
            depend on the residuals. Otherwise that is the weight itself.
    """

    amounts: Floats
    profiles: Floats
    observed: Floats
    weights: Floats
    converged: bool = True
    slopes: Floats | None = None


def shares(amounts: Floats) -> Floats:
    """Scale the last axis to sum to 1. All zeros stay zeros."""
    totals = amounts.sum(axis=-1, keepdims=True)
    return amounts / np.where(totals > 0, totals, 1)


def solve(profiles: Floats, observed: Floats, weights: Floats | None = None) -> Floats:
    """The amounts >= 0 that minimise sum(weights * (amounts @ profiles - observed)^2)."""
    weighted = profiles if weights is None else profiles * weights
    return _from_products(weighted @ profiles.T, weighted @ observed)


def solve_on_simplex(profiles: Floats, observed: Floats) -> Floats:
    """The same with amounts that must sum to 1.

    There the residual is `amounts @ (profiles - observed)`, which scales with the amounts. So
    asking for a zero residual and a sum of 1 at once gives an exact multiple of the answer.
    """
    offsets = profiles - observed
    products = offsets @ offsets.T
    return shares(_from_products(products / (products.max() or 1) + 1, np.ones(len(profiles))))


def _from_products(gram: Floats, moments: Floats) -> Floats:
    """Solve a square problem with the same minimum, whose cost does not grow with the genes."""
    scales = np.sqrt(gram.diagonal())
    scales = np.where(scales > 0, scales, 1)
    values, vectors = np.linalg.eigh(gram / scales / scales[:, None])
    rotated = (moments / scales) @ vectors
    is_kept = values > _RANK_TOLERANCE * values[-1]
    if is_kept.all() and (free := vectors @ (rotated / values)).min() >= 0:
        return free / scales
    if not is_kept.any():
        return np.zeros(len(gram))
    from scipy.optimize import nnls

    roots = np.sqrt(values[is_kept])
    square = vectors.T[is_kept] * roots[:, None]
    return nnls(square, rotated[is_kept] / roots, maxiter=100 * len(gram))[0] / scales
