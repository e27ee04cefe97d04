"""Choosing the reference among the candidates, from pooled libraries."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from genefloor.arrays import Floats, Mask
from genefloor.errors import InputError
from genefloor.methods.calling import Signal
from genefloor.methods.merging import simes
from genefloor.methods.mixture import Mixture, fit_mixture
from genefloor.methods.negative_binomial import region_p_values
from genefloor.methods.overlap import last_quiet_component
from genefloor.methods.pvalue import MIN_REGIONS_WITH_READS
from genefloor.methods.thresholds import crossover, past_the_mode
from genefloor.notes import progress
from genefloor.parallel import ordered_map

CURATIONS = ("mixture", "crossover", "counts")
# In the counts curation, a region with a Simes p-value this low is taken to be transcribed.
TRANSCRIBED_P = 0.01
MOST_ROUNDS = 5


@dataclass(frozen=True, slots=True)
class Choice:
    """The regions under a threshold, how it was found as columns of `curation`, and any mixture."""

    is_quiet: Mask
    row: dict[str, Any]
    mixture: Mixture | None = None


@dataclass(frozen=True, slots=True)
class Curator:
    """A curation method, and any manual threshold."""

    curation: str
    component: int | None
    mitt: float | None
    reason: str | None

    def __post_init__(self) -> None:
        if self.curation not in CURATIONS:
            raise InputError(f"There is no curation {self.curation!r}. Use {', '.join(CURATIONS)}.")
        if self.component is not None and self.mitt is not None:
            raise InputError("Give --component or --mitt, not both.")
        if self.mitt is not None and not math.isfinite(self.mitt):
            raise InputError(f"--mitt is {self.mitt}. Give a log2 TPM, such as -1.5.")
        is_manual = self.component is not None or self.mitt is not None
        if is_manual and self.curation != "mixture":
            raise InputError("--component and --mitt override the mixture. Leave --curation out.")
        if is_manual and not (self.reason or "").strip():
            raise InputError("A manual choice is stored with its reason. Add --reason TEXT.")

    def choose(self, region_logs: Floats, coding_logs: Floats) -> Choice:
        """Apply the threshold on pooled log2 TPM, which for `counts` is the first of two steps."""
        logs, coding_logs = (values[~np.isnan(values)] for values in (region_logs, coding_logs))
        if logs.size < MIN_REGIONS_WITH_READS or np.ptp(logs) < 1e-9:
            raise InputError(
                f"{logs.size} of {len(region_logs):,} candidates have reads in the pooled "
                f"libraries; {MIN_REGIONS_WITH_READS} that differ in TPM are needed. Add more or "
                "deeper libraries."
            )
        if self.curation == "crossover":
            mitt = crossover(logs, coding_logs)
            return Choice(region_logs < mitt, {"chosen_by": "crossover", "mitt_log2": mitt})
        if self.curation == "counts":
            mitt = past_the_mode(logs)
            return Choice(~(region_logs > mitt), {"chosen_by": "mode", "mitt_log2": mitt})
        mixture = fit_mixture(logs)
        maxima = mixture.maxima(logs)
        row = _choose(maxima, coding_logs, self.component, self.mitt)
        _check_enough(int((logs <= row["mitt_log2"]).sum()), row["mitt_log2"], maxima)
        row |= {"model": mixture.model, "n_components": len(maxima)}
        return Choice(~(region_logs > row["mitt_log2"]), row, mixture)


def tested_regions(
    libraries: Sequence[Signal], is_quiet: Mask, executor: Executor | None = None
) -> Floats:
    """Candidates by libraries: each one's p-value against the quiet ones, for `pass_as_silent`.

    Weak genes among the quiet regions widen the null and hide others, so each round refits
    without those that the last one found.
    """
    is_fitted = is_quiet
    for number in range(1, MOST_ROUNDS + 1):
        tests = ordered_map(partial(region_p_values, is_fitted), libraries, executor)
        label = f"Testing regions, round {number}"
        p_values = np.column_stack(list(progress(tests, label, len(libraries))))
        is_left = is_quiet & pass_as_silent(p_values)
        if np.array_equal(is_left, is_fitted):
            break
        is_fitted = is_left
    return p_values


def pass_as_silent(p_values: Floats) -> Mask:
    return simes(p_values) > TRANSCRIBED_P


def _choose(
    maxima: Floats, coding_logs: Floats, component: int | None, mitt: float | None
) -> dict[str, Any]:
    if mitt is not None:
        return {"chosen_by": "mitt", "mitt_log2": mitt}
    chosen_by = "overlap" if component is None else "component"
    if component is None:
        if len(maxima) > 1 and not coding_logs.size:
            raise InputError(
                "The overlap rule needs protein_coding genes with reads, and there are none. "
                f"Choose with --component or --mitt; the mixture has {described(maxima)}."
            )
        component = 1 if len(maxima) == 1 else last_quiet_component(maxima, coding_logs) + 1
    if not 1 <= component <= len(maxima) or np.isnan(maxima[component - 1]):
        raise InputError(
            f"No region belongs to component {component}: the mixture has {described(maxima)}."
        )
    return {"chosen_by": chosen_by, "component": component, "mitt_log2": maxima[component - 1]}


def _check_enough(n_with_reads: int, mitt: float, maxima: Floats) -> None:
    if n_with_reads < MIN_REGIONS_WITH_READS:
        raise InputError(
            f"A MITT of {mitt:.3f} log2 TPM keeps {n_with_reads} regions with reads, and calls "
            f"need {MIN_REGIONS_WITH_READS}. Choose a higher --mitt or --component; the mixture "
            f"has {described(maxima)}."
        )


def described(maxima: Floats) -> str:
    reaches = ", ".join(f"{value:.2f}" for value in maxima)
    return f"{len(maxima)} component{'s' * (len(maxima) > 1)} reaching {reaches}"
