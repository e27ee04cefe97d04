"""zFPKM (Hart et al. 2013): a normal fitted to the right half of the genes' own distribution."""

import numpy as np

from genefloor.arrays import Floats
from genefloor.errors import InputError
from genefloor.methods.density import bandwidth, density, own_grid, tall_peaks
from genefloor.methods.pvalue import Background

MIN_GENES_WITH_READS = 20


def fit_active_peak(tpm: Floats) -> Background:
    """The normal of the active genes. TPM and FPKM differ by a factor, so give the same scores.

    The mean is the rightmost tall peak, since the background can make a taller one to its left.
    """
    logs = np.log2(tpm[tpm > 0])
    if logs.size >= MIN_GENES_WITH_READS and np.ptp(logs) > 1e-9:
        grid = own_grid(logs, width := bandwidth(logs))
        peak = grid[tall_peaks(density(logs, grid, width))[-1]]
        if (above := logs[logs > peak]).size:
            return Background(float(peak), float((above.mean() - peak) * np.sqrt(np.pi / 2)))
    raise InputError(
        f"zfpkm cannot be fitted: {logs.size:,} genes have reads, and it needs "
        f"{MIN_GENES_WITH_READS} that differ in TPM. Use the method tpm."
    )
