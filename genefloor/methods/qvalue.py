"""The q-value of Fonseca Costa et al. (2022): the regions' share of two density tails."""

import numpy as np

from genefloor.arrays import Floats
from genefloor.errors import InputError
from genefloor.methods.density import bandwidth, density, own_grid
from genefloor.methods.pooling import MIN_TPM


def q_values(gene_tpm: Floats, region_tpm: Floats) -> Floats:
    """S_regions / (S_regions + S_genes) for the genes and then the regions; 1 without reads.

    A value that only one of the two curves reaches takes the nearest value that both reach.
    """
    tpm = np.concatenate([gene_tpm, region_tpm])
    logs = np.log2(tpm[tpm > 0])
    curves = [_curve(gene_tpm), _curve(region_tpm)]
    inside = np.array([(grid[0] <= logs) & (logs <= grid[-1]) for grid, _ in curves])
    shared = logs[inside.all(axis=0)]
    if not shared.size:
        raise InputError("genes and regions share no range of TPM. Use the method pvalue.")
    logs = logs.clip(shared.min(), shared.max())
    genes, regions = (_area_beyond(grid, heights, logs) for grid, heights in curves)
    q = np.ones(len(tpm))
    q[tpm > 0] = np.where(inside.any(axis=0), regions / np.maximum(regions + genes, 1e-300), 1)
    return q


def _curve(tpm: Floats) -> tuple[Floats, Floats]:
    logs = np.log2(tpm + MIN_TPM)
    grid = own_grid(logs, width := bandwidth(logs))
    return grid, density(logs, grid, width)


def _area_beyond(grid: Floats, heights: Floats, points: Floats) -> Floats:
    """The share of the area under straight lines through the curve that lies right of a point."""
    step = grid[1] - grid[0]
    beyond = np.append(np.cumsum((heights[1:] + heights[:-1])[::-1])[::-1] * step / 2, 0)
    after = np.minimum(((points - grid[0]) / step).astype(int) + 1, len(grid) - 1)
    at_point = (
        heights[after] + (heights[after - 1] - heights[after]) * (grid[after] - points) / step
    )
    return (beyond[after] + (grid[after] - points) * (at_point + heights[after]) / 2) / beyond[0]
