"""One-sided t-tests of one cell type against all other cells, on log counts, as scran's."""

from dataclasses import dataclass

import numpy as np

from genefloor.arrays import Floats
from genefloor.methods.signature import Signature, within_donor_design

MIN_VARIANCE = 1e-8


@dataclass(frozen=True, slots=True)
class Contrast:
    """One value for each gene. `std_log_fc` is `log_fc` over the SD among cells."""

    log_fc: Floats
    std_log_fc: Floats
    log_p_value: Floats
    log_fdr: Floats


def welch_test(signature: Signature, cell_type: int) -> Contrast:
    sizes, means = signature.type_sizes, signature.mean_logcounts
    others = np.arange(len(sizes)) != cell_type
    n1, n0 = sizes[cell_type], sizes[others].sum()
    mean0 = sizes[others] @ means[others] / n0
    squares0 = (sizes[others] - 1) @ signature.variance_logcounts[others]
    squares0 += sizes[others] @ (means[others] - mean0) ** 2
    variance1 = signature.variance_logcounts[cell_type]
    v1, v0 = np.maximum([variance1, squares0 / max(n0 - 1, 1)], MIN_VARIANCE)
    error = v1 / n1 + v0 / n0
    freedom = error**2 / ((v1 / n1) ** 2 / max(n1 - 1, 1) + (v0 / n0) ** 2 / max(n0 - 1, 1))
    pooled = ((n1 - 1) * variance1 + squares0) / (n1 + n0 - 2)
    return _contrast(means[cell_type] - mean0, np.maximum(pooled, MIN_VARIANCE**2), error, freedom)


def donor_adjusted_test(signature: Signature, cell_type: int) -> Contrast:
    """Least squares on the type's indicator and a coefficient for each donor."""
    variation, freedom = within_donor_design(signature.n_cells)
    variance = np.maximum(signature.adjusted_sd[cell_type] ** 2, MIN_VARIANCE)
    error = variance / variation[cell_type]
    return _contrast(signature.adjusted_log_fc[cell_type], variance, error, np.array(freedom))


def _contrast(log_fc: Floats, variance: Floats, error: Floats, freedom: Floats) -> Contrast:
    from genefloor.methods.log_tails import log_false_discovery_rate, t_log_tail

    log_p = t_log_tail(log_fc / np.sqrt(error), freedom)
    return Contrast(log_fc, log_fc / np.sqrt(variance), log_p, log_false_discovery_rate(log_p))
