"""Which method suits a reference: each one's error on mixtures of donors that it has not seen."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from genefloor.arrays import Floats, Integers
from genefloor.errors import InputError, examples
from genefloor.methods.deconvolution.cohorts import METHODS, Cohort, estimate_cohort
from genefloor.methods.deconvolution.held_out import SCENARIOS, Trial, held_out_trials
from genefloor.methods.mean_ratio import mean_ratios
from genefloor.methods.signature import Signature
from genefloor.notes import note, progress, warn
from genefloor.queries.markers import MARKERS_PER_TYPE
from genefloor.queries.signatures import load_donors, load_reference
from genefloor.resource.snapshot import Snapshot

N_MIXTURES = 6
# A new seed moves a method's error by about this factor, so a smaller lead is none.
_NOISE = 1.25


def self_test(
    snapshot: Snapshot,
    dataset: str,
    *,
    method: str | Sequence[str] = (),
    top: int = MARKERS_PER_TYPE,
    mixtures: int = N_MIXTURES,
    seed: int = 0,
) -> pa.Table:
    """Each method's error in cell fractions on simulated mixtures, the best method first.

    Args:
        method: The methods to try; by default all.
        mixtures: How many to make for each held-out donor and scenario.
    """
    names = list(dict.fromkeys([method] if isinstance(method, str) else method or METHODS))
    if unknown := [name for name in names if name not in METHODS]:
        raise InputError(f"There is no method {unknown[0]!r}. Choose from {examples(METHODS, 9)}.")
    if top < 1 or not 2 <= mixtures <= 1_000 or seed < 0:
        raise InputError(
            "Give a --top of at least 1, --mixtures from 2 to 1,000 and a --seed >= 0."
        )
    reference = load_reference(snapshot, dataset)
    genes, donors = load_donors(snapshot, reference)
    if len(reference.donors) < 2:
        raise InputError(
            f"The self-test holds donors out, so it needs at least 2, and {reference.name} has 1. "
            "Build it with --donor."
        )
    rng, n_types = np.random.default_rng(seed), len(reference.types)
    folds = (
        held_out_trials(list(donors.values()), n_types, mixtures, rng) if len(donors) > 1 else ()
    )
    outcomes: dict[tuple[str, str], list[Floats]] = defaultdict(list)
    for signature, trials in progress(folds, "Holding out donors", len(donors)):
        markers = mean_ratios(signature).best(top, reference.name_order[genes])
        for name in names:
            for trial in trials:
                found = _outcomes(name, signature, np.unique(np.concatenate(markers)), trial)
                outcomes[name, trial.scenario] += found
    return _table(reference.name, names, outcomes)


def _outcomes(name: str, signature: Signature, genes: Integers, trial: Trial) -> list[Floats]:
    """For each mixture that was estimated: error, coverage and width, by type."""
    types = np.arange(len(signature.n_cells))
    if name == "music":
        types = types[signature.donors_per_type > 1]
    if signature.n_cells.shape[1] < METHODS[name].min_donors or len(types) < 2:
        return []
    cohort = Cohort(trial.cohort.samples[:, genes], trial.cohort.totals)
    estimates = estimate_cohort(name, signature.of_genes(genes).of_types(types), cohort)
    found = []
    for estimate, truth in zip(estimates, trial.truth, strict=True):
        if estimate.cells is not None:
            cells, lower, upper = values = np.zeros((3, len(truth)))
            for row, own in zip(
                values, (estimate.cells, estimate.lower, estimate.upper), strict=True
            ):
                row[types] = np.nan if own is None else own
            covered = np.where(np.isnan(lower), np.nan, (lower <= truth) & (truth <= upper))
            found.append(np.array([cells - truth, covered, upper - lower]))
    return found


def _table(
    dataset: str, names: list[str], outcomes: dict[tuple[str, str], list[Floats]]
) -> pa.Table:
    rows: dict[str, list[dict[str, object]]] = {}
    errors = {}
    for name in names:
        by_scenario = {scenario: outcomes[name, scenario] for scenario in SCENARIOS}
        by_scenario = {"all": [each for own in by_scenario.values() for each in own]} | by_scenario
        for scenario, found in by_scenario.items():
            if found:
                error, covered, width = np.hstack(found)
                errors[name, scenario] = rmse = float(np.sqrt(np.mean(error**2)))
                row = {"method": name, "scenario": scenario, "n_mixtures": len(found), "rmse": rmse}
                measures = {"max_error": np.abs(error).max(), "coverage": _mean(covered)}
                rows.setdefault(name, []).append(row | measures | {"mean_width": _mean(width)})
    if not rows:
        raise InputError(
            f"No donor of {dataset} can be held out: each must share 2 types and their markers "
            "with the others, and music and bisque need at least 3 donors."
        )
    if skipped := [name for name in names if name not in rows]:
        warn(f"Not tested, for want of a third donor or of markers: {', '.join(skipped)}.")
    ranked = sorted(rows, key=lambda name: errors[name, "all"])
    best = [name for name in ranked if errors[name, "all"] <= _NOISE * errors[ranked[0], "all"]]
    scores = ", ".join(f"{name} (RMSE {errors[name, 'all']:.3f})" for name in best)
    verdict = f"suits {dataset} best" if len(best) == 1 else f"suit {dataset} about equally well"
    note(f"On simulated mixtures of held-out donors, {scores} {verdict}.")
    return pa.Table.from_pylist([row for name in ranked for row in rows[name]])


def _mean(values: Floats) -> float | None:
    return None if np.isnan(values).any() else float(values.mean())
