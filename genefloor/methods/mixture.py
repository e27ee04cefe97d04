"""A one-dimensional Gaussian mixture, chosen by BIC as mclust chooses it (Scrucca et al. 2016)."""

import warnings
from dataclasses import dataclass

import numpy as np

from genefloor.arrays import Floats, Integers
from genefloor.parallel import ordered_map

MAX_COMPONENTS = 9
_RELATIVE_TOLERANCE = 1e-5
_MAX_ITERATIONS = 10_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Mixture:
    """A fit. `model` is E (one variance), V (one each) or X (one component); larger BIC wins."""

    model: str
    weights: Floats
    means: Floats
    variances: Floats
    bic: float
    assigned: Integers

    def maxima(self, values: Floats) -> Floats:
        """The highest value assigned to each component; NaN for one that has none."""
        maxima = np.full(len(self.means), np.nan)
        np.fmax.at(maxima, self.assigned, values)
        return maxima


def fit_mixture(values: Floats) -> Mixture:
    """Fit models E and V with 1 to 9 components and return the best. Values must not all be equal.

    Unlike mclust, which starts from a random 2,000 values, this starts from all of them and so
    always gives the same answer.
    """
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    most = min(MAX_COMPONENTS, np.unique(values).size - 1)
    shapes = [("X", 1)] + [(model, size) for size in range(2, most + 1) for model in "EV"]
    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore", ConvergenceWarning)
        fits = list(ordered_map(lambda shape: _fit(values, *shape), shapes))
    return max(filter(None, fits), key=lambda fit: fit.bic)


def _fit(values: Floats, model: str, size: int) -> Mixture | None:
    """One fit from quantile bins, or None if a variance collapses."""
    from scipy.special import logsumexp
    from sklearn.mixture import GaussianMixture

    bins = _quantile_bins(values, size)
    members = np.bincount(bins, minlength=size)
    if not members.all():
        return None
    means = np.bincount(bins, values) / members
    squares = np.bincount(bins, (values - means[bins]) ** 2)
    variances = np.full(size, squares.sum() / len(values)) if model == "E" else squares / members
    floor = np.finfo(float).eps ** 0.5 * values.var()
    if variances.min() <= floor:
        return None
    weights, column = members / len(values), values[:, None]
    densities = -0.5 * ((column - means) ** 2 / variances + np.log(2 * np.pi * variances))
    log_likelihood = logsumexp(densities + np.log(weights), axis=1).sum()
    fit = GaussianMixture(
        size,
        covariance_type="tied" if model == "E" else "spherical",
        # mclust stops well short of convergence, and where it stops decides the threshold.
        tol=_RELATIVE_TOLERANCE * (1 + abs(log_likelihood)) / len(values),
        reg_covar=0,
        max_iter=_MAX_ITERATIONS,
        init_params="random_from_data",
        random_state=0,
        weights_init=weights,
        means_init=means[:, None],
        precisions_init=1 / variances[:1, None] if model == "E" else 1 / variances,
    )
    try:
        assigned = fit.fit_predict(column)
    except ValueError:
        return None
    variances = np.broadcast_to(fit.covariances_.ravel(), size)
    if variances.min() <= floor:
        return None
    return Mixture(
        model=model,
        weights=fit.weights_,
        means=fit.means_.ravel(),
        variances=variances.copy(),
        bic=-fit.bic(column),
        assigned=assigned,
    )


def _quantile_bins(values: Floats, size: int) -> Integers:
    """Split at quantiles; where ties make edges coincide, a finer grid supplies distinct ones."""
    n_edges = size + 1
    while (edges := np.unique(np.quantile(values, np.linspace(0, 1, n_edges)))).size <= size:
        n_edges += 1 + n_edges // 100
    narrowest = np.argsort(np.diff(edges), kind="stable")[: edges.size - size - 1]
    return np.searchsorted(np.delete(edges, narrowest)[1:-1], values, side="right")
