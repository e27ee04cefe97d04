"""Gaussian kernel densities, with the bandwidth that R chooses by default."""

import numpy as np

from genefloor.arrays import Floats

_BINS_PER_BANDWIDTH = 24
_MAX_BINS = 200_000


def bandwidth(values: Floats) -> float:
    """Silverman's rule of thumb; values that are all equal get a narrow kernel."""
    sd = float(values.std(ddof=1)) if values.size > 1 else 0.0
    low, high = np.quantile(values, [0.25, 0.75])
    spread = min(sd, (high - low) / 1.34) or (sd if sd > 1e-9 else 1.0)
    return 0.9 * spread * values.size**-0.2


def density(values: Floats, grid: Floats, width: float | None = None) -> Floats:
    """The density at each point of `grid`, from values binned far more finely than the kernel."""
    width = width or bandwidth(values)
    low, high = values.min() - 9 * width, values.max() + 9 * width
    step = max(width / _BINS_PER_BANDWIDTH, (high - low) / _MAX_BINS)
    places, n_bins = (values - low) / step, int((high - low) / step) + 2
    left = places.astype(int)
    share = places - left
    mass = np.bincount(left, 1 - share, n_bins) + np.bincount(left + 1, share, n_bins)
    reach = int(8 * width / step)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) * step / width) ** 2)
    smooth = np.convolve(mass, kernel / (kernel.sum() * step * values.size), "same")
    return np.interp(grid, low + step * np.arange(n_bins), smooth, left=0, right=0)


def own_grid(values: Floats, width: float) -> Floats:
    """512 even points that reach three bandwidths past the values."""
    return np.linspace(values.min() - 3 * width, values.max() + 3 * width, 512)


def tall_peaks(heights: Floats) -> np.ndarray:
    """The positions of the local maxima that reach half the tallest."""
    padded = np.pad(heights, 1)
    is_peak = (heights > padded[:-2]) & (heights >= padded[2:])
    return np.flatnonzero(is_peak & (heights >= heights.max() / 2))
