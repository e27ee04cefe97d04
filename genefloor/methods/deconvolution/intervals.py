"""How far a fit can be trusted: the spread of its fractions, and its agreement with the sample."""

from functools import cache

import numpy as np

from genefloor.arrays import Floats
from genefloor.methods.deconvolution.solver import Fit, shares
from genefloor.methods.signature import Signature

LEVEL = 0.95
N_DRAWS = 1_000
_FLOOR = 0.05


@cache
def _normal_draws(n_types: int) -> Floats:
    return np.random.default_rng(0).standard_normal((2, N_DRAWS, n_types))


def content_spread(signature: Signature) -> float:
    """The SD of a type's log RNA content in a new donor, apart from that donor's depth.

    It is widened to give Student's prediction interval, and is 0 with one donor.
    """
    has_cells = signature.n_cells > 0
    logs = np.log(np.where(has_cells, signature.totals / np.maximum(signature.n_cells, 1), 1))
    freedom = has_cells.sum() - len(logs) - has_cells.any(axis=0).sum() + 1
    if freedom < 1:
        return 0.0
    from scipy.special import ndtri, stdtrit

    # Alternately removing donor and type means converges on the two-way residuals.
    for axis in (0, 1) * 20:
        sizes = np.maximum(has_cells.sum(axis, keepdims=True), 1)
        logs = has_cells * (logs - logs.sum(axis, keepdims=True) / sizes)
    variance = (logs**2).sum() / freedom * (1 + 1 / signature.donors_per_type.mean())
    return float(np.sqrt(variance) * stdtrit(freedom, (1 + LEVEL) / 2) / ndtri((1 + LEVEL) / 2))


def plausible_amounts(fit: Fit, spread: float) -> Floats:
    """Draws by types, from the genes' disagreement and the donors' differing RNA content.

    The first is a sandwich covariance, with each gene's residual inflated by its leverage (HC3).
    The draws are the same for every sample, so an interval depends on that sample alone.
    """
    profiles, slopes = fit.profiles, fit.weights if fit.slopes is None else fit.slopes
    # A type whose genes are all outliers would otherwise seem to be known exactly.
    slopes = np.maximum(slopes, 0.01 * fit.weights)
    gram = (profiles * slopes) @ profiles.T
    scales = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
    square = np.outer(scales, scales)
    pulls = np.linalg.inv(gram / square + 1e-12 * np.eye(len(gram))) / square @ profiles
    leverage = np.minimum(np.einsum("kg,kg->g", pulls, profiles) * slopes, 0.99)
    pulls *= fit.weights * (fit.observed - fit.amounts @ profiles) / (1 - leverage)
    values, vectors = np.linalg.eigh(pulls @ pulls.T)
    root = (vectors * np.sqrt(values.clip(0))) @ vectors.T
    for_genes, for_content = _normal_draws(len(gram))
    return (fit.amounts + for_genes @ root).clip(0) * np.exp(spread * for_content)


def interval(estimate: Floats, draws: Floats) -> tuple[Floats, Floats]:
    """The central interval of drawn fractions, widened if need be to hold the estimate."""
    ordered, cut = np.sort(draws, axis=0), round(len(draws) * (1 - LEVEL) / 2)
    return np.minimum(ordered[cut], estimate), np.maximum(ordered[-cut - 1], estimate)


def agreement(observed: Floats, fitted: Floats) -> tuple[float, float]:
    """The correlation of observed and fitted log expression, and the median |log2| residual."""
    logs = [np.log2(shares(side.clip(0)) + _FLOOR / len(side)) for side in (observed, fitted)]
    x, y = (side - side.mean() for side in logs)
    scale = np.sqrt((x @ x) * (y @ y))
    return float(x @ y / scale) if scale > 0 else 0.0, float(np.median(np.abs(logs[0] - logs[1])))
