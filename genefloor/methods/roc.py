"""The receiver operating characteristic of a score."""

import numpy as np

from genefloor.arrays import Floats, Mask


def roc_curve(evidence: Floats, is_active: Mask) -> tuple[Floats, Floats]:
    """False and true positive rates as the threshold falls; tied genes enter together."""
    _, level = np.unique(-evidence, return_inverse=True)
    false, true = (
        np.append(0, np.bincount(level, side).cumsum()) for side in (~is_active, is_active)
    )
    return false / false[-1], true / true[-1]
