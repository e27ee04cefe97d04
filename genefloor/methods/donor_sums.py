"""One pass's sums for each cell type of each donor, from which every signature is made."""

import numpy as np

from genefloor.arrays import Floats, Integers, Mask
from genefloor.methods.cell_sums import SMALL_COUNTS, kernel
from genefloor.methods.deconvolution.scdc import balanced_shares
from genefloor.methods.signature import DonorProfile

N_SUMS = 6


@kernel
def add_cells(
    indptr: Integers,
    genes: Integers,
    counts: Integers,
    groups: Integers,
    order: Integers,
    totals: Integers,
    size_factors: Floats,
    sums: Floats,
) -> None:
    """Add the cells, taken in `order`, to `sums[group, gene]` as `donor_profile` unpacks them."""
    small = np.empty(SMALL_COUNTS)
    for cell in order:
        if groups[cell] < 0:
            continue
        row, size_factor, per_count = sums[groups[cell]], size_factors[cell], 1 / totals[cell]
        for few in range(SMALL_COUNTS):
            small[few] = np.log2(1 + few / size_factor)
        for entry in range(np.uint32(indptr[cell]), np.uint32(indptr[cell + 1])):
            gene, count = np.uint32(genes[entry]), np.uint32(counts[entry])
            logged = small[count] if count < SMALL_COUNTS else np.log2(1 + count / size_factor)
            value = np.float64(count)
            row[gene, 0] += 1
            row[gene, 1] += value
            row[gene, 2] += value * value
            row[gene, 3] += logged
            row[gene, 4] += logged * logged
            row[gene, 5] += value * per_count


def donor_profile(
    sums: Floats, types: Integers, n_cells: Integers, is_expressed: Mask
) -> DonorProfile:
    """One donor's profile from the `sums` of the `types` that it has cells of."""
    by_kind = sums.transpose(2, 0, 1).copy()
    n_detected, counts, squares, logcounts, log_squares, cell_shares = by_kind
    sizes = n_cells[:, None]
    variances = (sizes * squares - counts**2) / (sizes * np.maximum(sizes - 1, 1))
    return DonorProfile(
        types=types,
        n_cells=n_cells,
        totals=counts.sum(axis=1),
        n_detected=n_detected,
        counts=counts,
        logcounts=logcounts,
        squared_logcounts=log_squares,
        cell_shares=cell_shares,
        balanced_share=balanced_shares(counts, variances, is_expressed),
    )
