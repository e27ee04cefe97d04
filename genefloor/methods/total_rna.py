"""Each gene against total RNA: log2(count + 1) ~ log2(total) + cell type, with limma's moderated t.

Centring log2(total) within each type takes the place of the type effects, and a zero adds
nothing to any sum, so the fit needs only the stored counts. Smyth (2004) gives the moderation.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, polygamma, stdtr

from genefloor.arrays import Floats, Integers
from genefloor.methods.cell_sums import SMALL_COUNTS, kernel
from genefloor.methods.grouping import Grouping

TOO_ABUNDANT_Z = 3.5
_MAD_TO_SD = 1.4826
_SMALL_LOGS = np.log2(1.0 + np.arange(SMALL_COUNTS))


@dataclass(frozen=True, slots=True)
class Association:
    slope: Floats
    t: Floats
    p_value: Floats


def centred_log_totals(totals: Integers, types: Grouping) -> Floats:
    """log2(total) less its mean in the cell's type; 0 for the cells left out."""
    is_used, centred = types.codes >= 0, np.zeros(len(totals))
    codes, logs = types.codes[is_used], np.log2(totals[is_used])
    centred[is_used] = logs - (np.bincount(codes, logs) / types.sizes)[codes]
    return centred


@kernel
def add_regression_sums(
    indptr: Integers,
    genes: Integers,
    counts: Integers,
    centred: Floats,
    groups: Integers,
    sums: Floats,
    products: Floats,
) -> None:
    """With z = log2(count + 1), add z to `sums[group, gene]` and (z², z·x) to `products[gene]`."""
    flat = products.reshape(-1)
    for cell, group in enumerate(groups):
        if group < 0:
            continue
        row, x = sums[group], centred[cell]
        for entry in range(np.uint32(indptr[cell]), np.uint32(indptr[cell + 1])):
            count, gene = np.uint32(counts[entry]), np.uint32(genes[entry])
            z = _SMALL_LOGS[count] if count < SMALL_COUNTS else np.log2(1.0 + count)
            row[gene] += z
            flat[np.uint32(2 * gene)] += z * z
            flat[np.uint32(2 * gene + 1)] += z * x


def association(
    sums: Floats, products: Floats, centred: Floats, n_cells: Integers
) -> Association | None:
    """The fit from those sums; None if totals do not vary within types, or cells are too few."""
    spread, df = float(np.square(centred).sum()), int(n_cells.sum()) - len(n_cells) - 1
    if spread < 1e-12 or df < 1 or len(products) < 2:
        return None
    slope = products[:, 1] / spread
    explained = (sums**2 / n_cells[:, None]).sum(axis=0) + slope**2 * spread
    variances = np.maximum(products[:, 0] - explained, 0) / df
    prior_df, prior = variance_prior(variances, df)
    weight = df / (df + prior_df)
    t = slope * np.sqrt(spread / (weight * variances + (1 - weight) * prior))
    return Association(slope, t, 2 * stdtr(min(df + prior_df, df * len(t)), -np.abs(t)))


def variance_prior(variances: Floats, df: int) -> tuple[float, float]:
    """The degrees of freedom and the scale of the genes' variances, by moments of their logs."""
    floored = np.maximum(variances, 1e-5 * (np.median(variances) or 1))
    logs = np.log(floored) - digamma(df / 2) + np.log(df / 2)
    excess = logs.var(ddof=1) - polygamma(1, df / 2)
    if excess <= 0:
        return np.inf, float(floored.mean())
    half = 0.5 + 1 / excess
    for _ in range(50):  # Newton's method on 1 / trigamma, which is nearly a line.
        trigamma = polygamma(1, half)
        half += trigamma * (1 - trigamma / excess) / polygamma(2, half)
    return float(2 * half), float(np.exp(logs.mean() + digamma(half) - np.log(half)))


def abundance_z(mean_counts: Floats) -> Floats:
    """Robust z-scores of log2 mean count; NaN if most genes have the same mean."""
    logs = np.log2(mean_counts)
    offsets = logs - np.median(logs)
    return offsets / (_MAD_TO_SD * np.median(np.abs(offsets)) or np.nan)
