"""What markers and deconvolution need to know of a data set, added up donor by donor."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from genefloor.arrays import Floats, Integers, Mask

PROFILE_ARRAYS = (
    "n_detected",
    "counts",
    "logcounts",
    "squared_logcounts",
    "cell_shares",
    "balanced_share",
)
SIGNATURE_ARRAYS = (
    "n_detected",
    "mean_logcounts",
    "variance_logcounts",
    "mean_counts",
    "mean_cell_share",
    "mean_share",
    "variance_share",
    "balanced_share",
    "adjusted_log_fc",
    "adjusted_sd",
)


@dataclass(frozen=True, slots=True, kw_only=True)
class DonorProfile:
    """One donor's sums over the cells of each of its `types`, as types by genes."""

    types: Integers
    n_cells: Integers
    totals: Floats
    n_detected: Floats
    counts: Floats
    logcounts: Floats
    squared_logcounts: Floats
    cell_shares: Floats
    balanced_share: Floats


@dataclass(frozen=True, slots=True, kw_only=True)
class Signature:
    """`n_cells` and `totals` are types by donors. The rest, types by genes, are the columns of
    the `type_expression` table, which describes them."""

    n_cells: Integers
    totals: Floats
    n_detected: Floats
    mean_logcounts: Floats
    variance_logcounts: Floats
    mean_counts: Floats
    mean_cell_share: Floats
    mean_share: Floats
    variance_share: Floats
    balanced_share: Floats
    adjusted_log_fc: Floats
    adjusted_sd: Floats

    @property
    def type_sizes(self) -> Integers:
        return self.n_cells.sum(axis=1)

    @property
    def donors_per_type(self) -> Integers:
        return np.count_nonzero(self.n_cells, axis=1)

    @property
    def is_expressed(self) -> Mask:
        return np.asarray(self.n_detected.any(axis=0))

    @property
    def mean_total(self) -> Floats:
        """Counts in a cell of each type; every cell weighs the same."""
        return self.totals.sum(axis=1) / self.type_sizes

    @property
    def donor_mean_total(self) -> Floats:
        """Counts in a cell of each type; every donor weighs the same. MuSiC's cell size."""
        return (self.totals / np.maximum(self.n_cells, 1)).sum(axis=1) / self.donors_per_type

    def of_genes(self, genes: Integers) -> Self:
        return replace(self, **{name: getattr(self, name)[:, genes] for name in SIGNATURE_ARRAYS})

    def of_types(self, types: Integers) -> Self:
        names = ("n_cells", "totals", *SIGNATURE_ARRAYS)
        return replace(self, **{name: getattr(self, name)[types] for name in names})


class SignatureSums:
    """Takes donors one at a time, so that its size does not grow with their number."""

    def __init__(self, n_types: int, n_genes: int) -> None:
        names = (*PROFILE_ARRAYS, "shares", "squared_shares", "type_covariation")
        self.sums = {name: np.zeros((n_types, n_genes)) for name in names}
        self.gene_variation = np.zeros(n_genes)
        self.n_cells: list[Integers] = []
        self.totals: list[Floats] = []

    def add(self, donor: DonorProfile) -> None:
        sums, types = self.sums, donor.types
        # Centring within each donor is the same as fitting a coefficient for each.
        size = donor.n_cells.sum()
        mean = donor.logcounts.sum(axis=0) / size
        for row, cell_type in enumerate(types):
            for name in PROFILE_ARRAYS:
                sums[name][cell_type] += getattr(donor, name)[row]
            shares = donor.counts[row] / donor.totals[row]
            sums["shares"][cell_type] += shares
            sums["squared_shares"][cell_type] += shares**2
            sums["type_covariation"][cell_type] += donor.logcounts[row] - donor.n_cells[row] * mean
        self.gene_variation += donor.squared_logcounts.sum(axis=0) - size * mean**2
        n_types = len(sums["counts"])
        self.n_cells.append(np.bincount(types, donor.n_cells, n_types).astype(np.int64))
        self.totals.append(np.bincount(types, donor.totals, n_types).astype(np.float64))

    def signature(self) -> Signature:
        sums, n_cells = self.sums, np.column_stack(self.n_cells)
        cells = np.maximum(n_cells.sum(axis=1), 1)[:, None]
        donors = np.maximum(np.count_nonzero(n_cells, axis=1), 1)[:, None]
        adjusted_log_fc, adjusted_sd = self._within_donors(n_cells)
        return Signature(
            n_cells=n_cells,
            totals=np.column_stack(self.totals),
            n_detected=sums["n_detected"],
            mean_logcounts=sums["logcounts"] / cells,
            variance_logcounts=_variance(sums["logcounts"], sums["squared_logcounts"], cells),
            mean_counts=sums["counts"] / cells,
            mean_cell_share=sums["cell_shares"] / cells,
            mean_share=sums["shares"] / donors,
            variance_share=_variance(sums["shares"], sums["squared_shares"], donors),
            balanced_share=sums["balanced_share"] / donors,
            adjusted_log_fc=adjusted_log_fc,
            adjusted_sd=adjusted_sd,
        )

    def _within_donors(self, n_cells: Integers) -> tuple[Floats, Floats]:
        variation, freedom = within_donor_design(n_cells)
        covariation = self.sums["type_covariation"]
        slopes = covariation / variation[:, None]
        residual = np.maximum(self.gene_variation - slopes * covariation, 0)
        return slopes, np.sqrt(residual / max(freedom, 1))


def within_donor_design(n_cells: Integers) -> tuple[Floats, int]:
    """Each type indicator's sum of squares within donors, and the residual degrees of freedom.

    It is NaN for a type that never shares a donor with another: the two cannot be told apart.
    """
    variation = (n_cells * (1 - n_cells / n_cells.sum(axis=0))).sum(axis=1)
    freedom = int(n_cells.sum()) - n_cells.shape[1] - 1
    return np.where((variation > 0) & (freedom > 0), variation, np.nan), freedom


def _variance(sums: Floats, squares: Floats, n: Integers) -> Floats:
    return np.maximum(squares - sums**2 / n, 0) / np.maximum(n - 1, 1)
