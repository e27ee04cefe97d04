"""Dampened weighted least squares (Tsoucas et al. 2019).

Weights are 1 / fitted^2, relative to the smallest and capped at 2^(damping - 1).
"""

import numpy as np

from genefloor.arrays import Floats, Integers, Mask
from genefloor.methods.deconvolution.solver import Fit, solve
from genefloor.methods.one_vs_all import welch_test
from genefloor.methods.signature import Signature

MIN_LOG_FC = 0.5
MAX_FDR = 0.01
GENES_PER_TYPE = range(50, 201)
N_HALVES = 100
MAX_ROUNDS = 1_000
_STEP = 0.2
_TOLERANCE_CELLS = 0.01
_TOLERANCE_SHARE = 1e-4


def signature_genes(signature: Signature, among: Mask) -> list[Integers]:
    """Each type's most raised genes, as many as give the best-conditioned signature."""
    rankings = []
    for cell_type in range(len(signature.n_cells)):
        test = welch_test(signature, cell_type)
        genes = np.flatnonzero(
            among & (test.log_fc > MIN_LOG_FC) & (test.log_fdr < np.log(MAX_FDR))
        )
        rankings.append(genes[np.argsort(-test.log_fc[genes], kind="stable")])

    def condition(top: int) -> float:
        means = signature.mean_counts[:, np.unique(np.concatenate([r[:top] for r in rankings]))]
        return float(np.linalg.cond(means @ means.T)) if means.size else np.inf

    best = min(GENES_PER_TYPE, key=condition)
    return [genes[:best] for genes in rankings]


def fit(profiles: Floats, variances: Floats, observed: Floats, damping: int | None = None) -> Fit:
    amounts = solve(profiles, observed)
    cap = 2.0 ** ((damping or _steadiest_damping(profiles, observed, amounts)) - 1)
    # The published tolerance is in cells, which would stop a sample in small units at once.
    tolerance = min(_TOLERANCE_CELLS, _TOLERANCE_SHARE * amounts.sum())
    for _ in range(MAX_ROUNDS):
        weights = np.minimum(_relative_weights(amounts @ profiles), cap)
        step = _STEP * (solve(profiles, observed, weights) - amounts)
        amounts = amounts + step
        if np.abs(step).sum() <= tolerance:
            return Fit(amounts, profiles, observed, weights)
    return Fit(amounts, profiles, observed, weights, converged=False)


def _relative_weights(fitted: Floats) -> Floats:
    with np.errstate(divide="ignore", over="ignore"):
        return ((fitted.max() or 1) / fitted) ** 2


def _steadiest_damping(profiles: Floats, observed: Floats, amounts: Floats) -> int:
    """The damping under which unconstrained fits to random halves of the genes vary least."""
    n_types, n_genes = profiles.shape
    weights = _relative_weights(amounts @ profiles)
    largest = weights[np.isfinite(weights)].max(initial=2)
    orders = np.random.default_rng(0).random((N_HALVES, n_genes)).argsort(axis=1)
    halves = (orders < n_genes // 2).astype(float)
    rows, columns = np.triu_indices(n_types)
    pairs, moments = (profiles[rows] * profiles[columns]).T, (profiles * observed).T
    grams, spreads = np.empty((N_HALVES, n_types, n_types)), []
    for power in range(int(np.ceil(np.log2(largest)))):
        capped = halves * np.minimum(weights, 2.0**power)
        grams[:, rows, columns] = grams[:, columns, rows] = capped @ pairs
        # A half can miss every gene of a type; the ridge keeps it solvable.
        ridge = 1e-13 * grams.max() * np.eye(n_types)
        fits = np.linalg.solve(grams + ridge, (capped @ moments)[..., None])[..., 0]
        totals = fits.sum(axis=1, keepdims=True)
        spreads.append((fits / np.where(totals == 0, 1, totals)).var(axis=0).mean())
    return int(np.argmin(spreads)) + 1
