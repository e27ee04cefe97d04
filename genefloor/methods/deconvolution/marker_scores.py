"""Bisque's marker-based scores: the first principal component of a type's markers."""

import numpy as np

from genefloor.arrays import Floats

MIN_MARKERS = 5
MAX_MARKERS = 200


def marker_score(samples: Floats, weights: Floats) -> tuple[Floats, int]:
    """Score each sample, and say how many markers were used.

    `samples` is samples by markers, best first and none constant. The first n are used, where n
    gives the largest ratio of the first two eigenvalues.
    """
    scaled = (samples - samples.mean(axis=0)) / samples.std(axis=0, ddof=1)
    weighted = (scaled * weights)[:, :MAX_MARKERS]
    products = weighted.T @ weighted

    def dominance(n: int) -> float:
        second, first = np.linalg.eigvalsh(products[:n, :n])[-2:]
        return float(first / max(second, 1e-12 * first))

    n = max(range(MIN_MARKERS, len(products) + 1), key=dominance)
    score = scaled[:, :n] @ np.linalg.eigh(products[:n, :n])[1][:, -1]
    correlations = score @ scaled[:, :n]
    # With the markers split evenly, the eigenvector's arbitrary sign must not decide.
    return score * np.sign(np.sign(correlations).sum() or correlations.sum() or 1), n
