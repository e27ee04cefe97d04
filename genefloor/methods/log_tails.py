"""P-values as natural logs, which stay finite where the p-values themselves underflow."""

import numpy as np
from scipy.special import betaln, stdtr

from genefloor.arrays import Floats

_UNDERFLOW = 1e-280
_TERMS = 200


def t_log_tail(t: Floats, freedom: Floats) -> Floats:
    """log P(T > t) under Student's distribution."""
    t, freedom = np.broadcast_arrays(t, freedom)
    tail = stdtr(freedom, -np.abs(t))
    logs = np.where(t > 0, np.log(np.maximum(tail, _UNDERFLOW)), np.log1p(-tail))
    if (is_far := (t > 0) & (tail < _UNDERFLOW)).any():
        logs[is_far] = _far_tail(t[is_far], freedom[is_far])
    return logs


def _far_tail(t: Floats, freedom: Floats) -> Floats:
    """Half the incomplete beta function I(x; freedom/2, 1/2), by DLMF 8.17.22."""
    a, b, odds = freedom / 2, 0.5, t**2 / freedom
    x = 1 / (1 + odds)
    fraction = np.ones_like(x)
    for m in range(_TERMS, -1, -1):
        fraction = 1 - (a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)) / fraction
        if m:
            fraction = 1 + m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)) / fraction
    front = -a * np.log1p(odds) - b * np.log1p(1 / odds) - betaln(a, b)
    return front - np.log(2 * a * fraction)


def log_false_discovery_rate(log_p: Floats) -> Floats:
    """Benjamini and Hochberg's adjustment."""
    order = np.argsort(log_p)
    scaled = log_p[order] + np.log(len(order) / np.arange(1, len(order) + 1))
    adjusted = np.empty_like(log_p)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted
