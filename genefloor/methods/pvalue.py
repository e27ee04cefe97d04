"""The p-value of Fonseca Costa et al. (2022): a normal null on the regions' log2 TPM."""

import math
from dataclasses import dataclass

import numpy as np

from genefloor.arrays import Floats
from genefloor.errors import InputError
from genefloor.methods.pooling import MIN_TPM

MIN_REGIONS_WITH_READS = 10


@dataclass(frozen=True, slots=True)
class Background:
    """Mean and standard deviation of log2 TPM over the reference regions that have reads."""

    mean: float
    sd: float

    def z(self, tpm: Floats) -> Floats:
        """Standard scores; NaN without reads."""
        logs = np.log2(tpm, out=np.full(len(tpm), np.nan), where=tpm > 0)
        return (logs - self.mean) / self.sd


def fit_background(region_tpm: Floats) -> Background:
    """Raises InputError where BgeeCall would go on to call every detected gene present."""
    logs = np.log2(region_tpm[region_tpm > MIN_TPM])
    if logs.size < MIN_REGIONS_WITH_READS:
        raise InputError(
            f"background not estimable: {logs.size} of {region_tpm.size:,} reference regions have "
            f"reads, and {MIN_REGIONS_WITH_READS} are needed. Sequence deeper, or pool replicates."
            + " The method counts needs fewer."
            * bool(logs.size)
        )
    if np.ptp(logs) < 1e-9:
        raise InputError(
            f"background not estimable: all {logs.size:,} reference regions with reads have the "
            "same TPM. Give the quantifier's own output."
        )
    return Background(float(logs.mean()), float(logs.std(ddof=1)))


def fit_trimmed_background(region_tpm: Floats, alpha: float) -> tuple[Background, float]:
    """BgeeCall's present null: without outliers, and the share of regions that have reads."""
    fit_background(region_tpm)
    logs = np.log2(region_tpm[region_tpm > 0])
    share = logs.size / region_tpm.size
    if share <= alpha:
        raise InputError(
            f"only {share:.1%} of the reference regions have reads, which is at most alpha, so "
            "bgeecall would call every gene with a read present. Use the method pvalue or counts."
        )
    low, high = np.quantile(logs, [0.25, 0.75])
    kept = logs[(logs > low - 1.5 * (high - low)) & (logs < high + 1.5 * (high - low))]
    if kept.size < 2 or np.ptp(kept) < 1e-9:
        raise InputError(
            "background not estimable: without outliers, the reference regions all have the same "
            "TPM. Use the method counts."
        )
    return Background(float(kept.mean()), float(kept.std(ddof=1))), share


def upper_tail(z: Floats) -> Floats:
    """P(Z >= z) for a standard normal, and 1 where z is NaN: no reads are no evidence."""
    p_values = np.ones(len(z))
    scored = ~np.isnan(z)
    # SciPy's version takes longer to import than a library takes to call.
    p_values[scored] = np.fromiter(map(math.erfc, (z[scored] / math.sqrt(2)).tolist()), float) / 2
    return p_values
