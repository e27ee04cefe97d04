"""Running any method over a cohort, so that every sample gets an estimate or a reason."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from genefloor.arrays import Floats, Integers
from genefloor.methods.deconvolution import bisque, dwls, music, nnls, robust, scdc
from genefloor.methods.deconvolution.intervals import (
    agreement,
    content_spread,
    interval,
    plausible_amounts,
)
from genefloor.methods.deconvolution.solver import Fit, shares
from genefloor.methods.signature import Signature

POOR_CORRELATION = 0.5
ANCHORED = "anchored_to_reference"
MATCHED = "matched_donor"


@dataclass(frozen=True, slots=True)
class Method:
    """A method's needs. `shares` gives each gene's share of a type's RNA.

    Attributes:
        fit: Fits one sample; None for Bisque, which needs the cohort.
        by_donor: Whether its RNA content weighs donors, rather than cells, equally.
    """

    fit: Callable[[Floats, Floats, Floats], Fit] | None
    shares: Callable[[Signature], Floats]
    by_donor: bool = False
    min_donors: int = 1

    def content(self, signature: Signature) -> Floats:
        return signature.donor_mean_total if self.by_donor else signature.mean_total


METHODS = {
    "robust": Method(robust.fit, lambda s: s.mean_share),
    "music": Method(music.fit, lambda s: s.mean_share, by_donor=True, min_donors=2),
    "bisque": Method(None, lambda s: s.mean_cell_share, min_donors=2),
    "dwls": Method(dwls.fit, lambda s: s.mean_counts / s.mean_total[:, None]),
    "scdc": Method(scdc.fit, lambda s: s.balanced_share, by_donor=True),
    "nnls": Method(nnls.fit, lambda s: s.mean_share, by_donor=True),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Estimate:
    """One sample's result. The arrays run over types, and are None if the sample failed."""

    status: str
    n_genes: int = 0
    cells: Floats | None = None
    rna: Floats | None = None
    lower: Floats | None = None
    upper: Floats | None = None
    correlation: float | None = None
    median_residual: float | None = None


@dataclass(frozen=True, slots=True)
class Cohort:
    """Samples by the signature's genes, NaN where not measured.

    Attributes:
        totals: What Bisque divides each sample by.
        matched: For each sample that comes from one of the signature's donors, that donor.
    """

    samples: Floats
    totals: Floats
    matched: Mapping[int, int] = field(default_factory=dict)


def failure(sample: Floats, n_types: int) -> str | None:
    """Why a sample cannot be fitted, if it cannot."""
    n_detected = np.count_nonzero(sample > 0)
    return "no_counts" if not n_detected else "too_few_genes" if n_detected < n_types else None


def estimate_cohort(
    name: str, signature: Signature, cohort: Cohort, content: Floats | None = None
) -> list[Estimate]:
    """Estimate each sample. `content` replaces the signature's own RNA content."""
    method = METHODS[name]
    content = method.content(signature) if content is None else content
    if method.fit is None:
        return _bisque(signature, cohort, content)
    profiles = np.ascontiguousarray(method.shares(signature) * content[:, None])
    variances = np.ascontiguousarray(signature.variance_share * content[:, None] ** 2)
    is_used = (cohort.samples > 0).any(axis=0) if name == "scdc" else True
    spread, estimates = content_spread(signature), []
    for sample in cohort.samples:
        if reason := failure(sample, len(content)):
            estimates.append(Estimate(status=reason))
            continue
        arrays = (profiles, variances, sample)
        if not (has := is_used & ~np.isnan(sample)).all():
            arrays = (profiles.compress(has, 1), variances.compress(has, 1), sample[has])
        estimates.append(_estimate(method.fit(*arrays), content, spread))
    return estimates


def _estimate(fit: Fit, content: Floats, spread: float, *flags: str) -> Estimate:
    if not fit.amounts.any():
        return Estimate(status="no_counts")
    cells = shares(fit.amounts)
    lower = upper = None
    # An anchored estimate's main error is its anchor, which the residuals cannot show.
    if ANCHORED not in flags:
        lower, upper = interval(cells, shares(plausible_amounts(fit, spread)))
    correlation, median_residual = agreement(fit.observed, fit.amounts @ fit.profiles)
    flags += ("poor_fit",) * (correlation < POOR_CORRELATION)
    flags += ("not_converged",) * (not fit.converged)
    return Estimate(
        status=";".join(flags) or "ok",
        n_genes=int(np.count_nonzero(fit.observed)),
        cells=cells,
        rna=shares(cells * content),
        lower=lower,
        upper=upper,
        correlation=correlation,
        median_residual=median_residual,
    )


def _bisque(signature: Signature, cohort: Cohort, content: Floats) -> list[Estimate]:
    reasons = [failure(sample, len(content)) for sample in cohort.samples]
    estimates = [Estimate(status=reason or "too_few_genes") for reason in reasons]
    usable = [row for row, reason in enumerate(reasons) if reason is None]
    targets = [row for row in usable if row not in cohort.matched]
    samples = cohort.samples / np.where(cohort.totals > 0, cohort.totals, 1)[:, None]
    compositions = shares(signature.n_cells.T.astype(float))
    pseudobulk = compositions @ signature.mean_cell_share
    if cohort.matched:
        rows, donors = list(cohort.matched), list(cohort.matched.values())
        mapped = bisque.by_matched_donors(samples[targets], samples[rows], pseudobulk[donors])
        for row, cells in zip(rows, compositions[donors], strict=True):
            estimates[row] = Estimate(status=MATCHED, cells=cells, rna=shares(cells * content))
    else:
        mapped = bisque.by_moments(samples[targets], pseudobulk)
    if (genes := np.isfinite(mapped).all(axis=0)).sum() >= len(content):
        profiles, flags = signature.mean_cell_share[:, genes], [ANCHORED] * (not cohort.matched)
        for row, sample in zip(targets, mapped[:, genes], strict=True):
            estimates[row] = _estimate(bisque.fit(profiles, sample), content, 0, *flags)
    return estimates


def combine_references(
    signatures: Sequence[Signature],
    estimates: Sequence[list[Estimate]],
    samples: Floats,
) -> tuple[list[Estimate], Floats]:
    """SCDC's ensemble of each reference's `estimates`, and the references' weights."""
    by_sample = list(zip(*estimates, strict=True))
    rows = [row for row, each in enumerate(by_sample) if all(e.cells is not None for e in each)]
    combined = [next((e for e in each if e.cells is None), each[0]) for each in by_sample]
    if not rows:
        return combined, shares(np.ones(len(signatures)))
    observed = samples[rows]
    genes: Integers = np.flatnonzero(observed.sum(axis=0) > 0)
    fitted = [
        np.array([each[row].rna for row in rows]) @ signature.balanced_share[:, genes]
        for signature, each in zip(signatures, estimates, strict=True)
    ]
    weights = scdc.ensemble_weights(fitted, observed[:, genes])
    averaged = ("cells", "rna", "lower", "upper", "correlation", "median_residual")
    for row in rows:
        each = by_sample[row]
        means = {name: weights @ np.array([getattr(e, name) for e in each]) for name in averaged}
        combined[row] = replace(each[weights.argmax()], **means)
    return combined, weights
