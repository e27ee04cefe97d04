"""Every calling method behind one function, on the genes and the regions of one library."""

from dataclasses import dataclass, field

import numpy as np

from genefloor.arrays import Floats, Integers, Mask
from genefloor.errors import InputError
from genefloor.methods.correction import CORRECTIONS, corrected
from genefloor.methods.counts import fit_count_null
from genefloor.methods.pvalue import fit_background, fit_trimmed_background, upper_tail
from genefloor.methods.qvalue import q_values
from genefloor.methods.ratio import ratio_cutoff
from genefloor.methods.zfpkm import fit_active_peak

WITH_P_VALUES = ("pvalue", "bgeecall", "counts")
DEFAULT_CUTOFFS = {"zfpkm": -3.0, "tpm": 1.0}
METHODS = (*WITH_P_VALUES, "qvalue", "ratio", *DEFAULT_CUTOFFS)
CALLS = ("absent", "present", "not_measured", "not_assessable")
ABSENT, PRESENT, NOT_MEASURED, NOT_ASSESSABLE = range(4)


@dataclass(frozen=True, slots=True)
class Test:
    """A method and its threshold: `alpha` with a background, `cutoff` without."""

    method: str = "pvalue"
    alpha: float = 0.05
    correction: str | None = None
    cutoff: float | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(
                f"There is no method {self.method!r}. Choose from {', '.join(METHODS)}."
            )
        check_alpha(self.alpha)
        if self.correction not in (None, *CORRECTIONS):
            raise InputError(f"There is no correction {self.correction!r}. Use bh or bonferroni.")
        if self.correction and self.method not in WITH_P_VALUES:
            raise InputError(f"{self.method} gives no p-values. Leave --correction out.")
        if self.cutoff is not None and (self.has_background or not np.isfinite(self.cutoff)):
            raise InputError(
                "--cutoff is a number for zfpkm or tpm. The other methods use --alpha."
            )

    @property
    def has_background(self) -> bool:
        return self.method not in DEFAULT_CUTOFFS

    @property
    def threshold(self) -> float:
        return DEFAULT_CUTOFFS.get(self.method, self.alpha) if self.cutoff is None else self.cutoff


def check_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise InputError(f"alpha is {alpha}, but must lie between 0 and 1. Write 5% as 0.05.")


@dataclass(frozen=True, slots=True)
class Signal:
    """Features of one library. `exposure` is the bases from which each can draw background."""

    counts: Floats
    tpm: Floats
    exposure: Floats

    def __getitem__(self, rows: Mask | Integers | slice) -> "Signal":
        return Signal(self.counts[rows], self.tpm[rows], self.exposure[rows])


@dataclass(frozen=True, slots=True)
class Verdict:
    """What a test found. `scores` holds the genes' `z`, `p_value` and `q_value`, where it has them.

    Attributes:
        matt: The lowest TPM that is called present.
        fit: The background's `mean` and `sd` in log2 TPM, or the `ratio` reached.
    """

    is_present: Mask
    region_is_present: Mask
    scores: dict[str, Floats]
    matt: float | None
    fit: dict[str, float] = field(default_factory=dict)


def judge(test: Test, genes: Signal, regions: Signal, is_coding: Mask) -> Verdict:
    """Call the genes, and the regions as a check. A feature without reads is never present.

    Raises:
        InputError: The library gives the method nothing to work from.
    """
    n_genes, tpm = len(genes.tpm), np.concatenate([genes.tpm, regions.tpm])
    passes, scores, fit = _scored(test, genes, regions, tpm, is_coding)
    passes &= tpm > 0
    scores = {name: values[:n_genes] for name, values in scores.items()}
    if test.correction:
        # BgeeCall corrects over genes with reads. The count null also covers those without.
        family = (genes.tpm > 0) | (test.method == "counts")
        scores["q_value"] = np.ones(n_genes)
        scores["q_value"][family] = corrected(scores["p_value"][family], test.correction)
        passes[:n_genes] = scores["q_value"] <= test.alpha
    # The paper's threshold also looks at the regions that pass.
    seen = slice(None if test.method in {"pvalue", "qvalue"} and not test.correction else n_genes)
    present = tpm[seen][passes[seen]]
    matt = float(present.min()) if present.size else None
    return Verdict(passes[:n_genes], passes[n_genes:], scores, matt, fit)


def _scored(
    test: Test, genes: Signal, regions: Signal, tpm: Floats, is_coding: Mask
) -> tuple[Mask, dict[str, Floats], dict[str, float]]:
    if test.method == "tpm":
        return tpm >= test.threshold, {}, {}
    if test.method == "zfpkm":
        z = fit_active_peak(genes.tpm).z(tpm)
        return z > test.threshold, {"z": z}, {}
    if test.method == "counts":
        p_values = fit_count_null(regions.counts, regions.exposure).p_values(
            np.concatenate([genes.counts, regions.counts]),
            np.concatenate([genes.exposure, regions.exposure]),
        )
        return p_values <= test.alpha, {"p_value": p_values}, {}
    background, share = fit_background(regions.tpm), 1.0
    if test.method == "qvalue":
        q = q_values(genes.tpm, regions.tpm)
        return q <= test.alpha, {"q_value": q}, {}
    if test.method == "ratio":
        cutoff, ratio = ratio_cutoff(genes.tpm[is_coding], regions.tpm, test.alpha)
        return tpm >= cutoff, {}, {"ratio": ratio}
    if test.method == "bgeecall":
        background, share = fit_trimmed_background(regions.tpm, test.alpha)
    z = background.z(tpm)
    p_values = np.where(tpm > 0, share * upper_tail(z), 1)
    fit = {"mean": background.mean, "sd": background.sd}
    return p_values <= test.alpha, {"z": z, "p_value": p_values}, fit
