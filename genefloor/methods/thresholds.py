"""Thresholds on the candidates' pooled log2 TPM that need no mixture."""

import numpy as np

from genefloor.arrays import Floats
from genefloor.errors import InputError
from genefloor.methods.density import bandwidth, density, own_grid, tall_peaks

CROSSOVER_FLOOR_QUANTILE = 0.2
_HALF_WIDTH_IN_SD = 1.1774


def crossover(region_logs: Floats, coding_logs: Floats) -> float:
    """Where coding genes first become denser than candidates, above the latter's lowest fifth."""
    grid = np.linspace(-15, 15, 2048)
    if coding_logs.size > 1:
        is_past = density(coding_logs, grid) > density(region_logs, grid)
        is_past &= grid > np.quantile(region_logs, CROSSOVER_FLOOR_QUANTILE)
        if is_past.any():
            return float(grid[is_past.argmax()])
    raise InputError(
        f"The density of the {coding_logs.size:,} protein_coding genes with reads never rises "
        "above that of the candidates, so there is no crossover. Use --curation counts."
    )


def past_the_mode(region_logs: Floats) -> float:
    """Four standard deviations above the leftmost tall peak, judged from its left side alone."""
    width = 1.5 * bandwidth(region_logs)
    grid = own_grid(region_logs, width)
    heights = density(region_logs, grid, width)
    peak = tall_peaks(heights)[0]
    edge = np.flatnonzero(heights[:peak] < heights[peak] / 2).max(initial=0)
    return float(grid[peak] + 4 * (grid[peak] - grid[edge]) / _HALF_WIDTH_IN_SD)
