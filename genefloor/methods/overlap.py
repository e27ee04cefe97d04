"""The overlap rule, which chooses a mixture component without a curator."""

import numpy as np

from genefloor.arrays import Floats

CODING_QUANTILE = 0.2


def last_quiet_component(maxima: Floats, coding_log2_tpm: Floats) -> int:
    """The component with the highest maximum below the coding genes' 20th percentile.

    If every component reaches that far, the one with the lowest maximum. Counted from 0.
    """
    is_quiet = maxima < np.quantile(coding_log2_tpm, CODING_QUANTILE)
    if is_quiet.any():
        return int(np.where(is_quiet, maxima, -np.inf).argmax())
    return int(np.nanargmin(maxima))
