"""BgeeCall's intergenic ratio: the TPM above which regions are rare beside coding genes."""

import numpy as np

from genefloor.arrays import Floats
from genefloor.errors import InputError


def ratio_cutoff(coding_tpm: Floats, region_tpm: Floats, alpha: float) -> tuple[float, float]:
    """The lowest coding TPM at which the ratio of shares is under alpha, and alpha.

    If it never is, the TPM with the smallest ratio, and that ratio.
    """
    if not coding_tpm.any():
        raise InputError(
            "the ratio needs protein_coding genes with reads, and there are none. Use the method "
            "pvalue, or an annotation with biotypes."
        )
    levels = np.unique(coding_tpm)
    regions, coding = (
        (tpm.size - np.searchsorted(np.sort(tpm), levels)) / tpm.size
        for tpm in (region_tpm, coding_tpm)
    )
    ratios = regions / coding
    if (ratios < alpha).any():
        return float(levels[(ratios < alpha).argmax()]), alpha
    return float(levels[ratios.argmin()]), float(ratios.min())
