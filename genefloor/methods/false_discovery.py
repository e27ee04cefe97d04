"""Benjamini and Hochberg's adjustment, without the second that scipy.stats takes to import."""

import numpy as np

from genefloor.arrays import Floats


def adjusted(p_values: Floats) -> Floats:
    order = np.argsort(-p_values)
    scaled = p_values[order] * len(order) / np.arange(len(order), 0, -1)
    q_values = np.empty(len(order))
    q_values[order] = np.minimum.accumulate(scaled)
    return q_values
