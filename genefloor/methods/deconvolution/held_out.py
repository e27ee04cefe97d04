"""Simulated mixtures of one donor's cell types, for a signature made from the other donors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from genefloor.arrays import Floats, Integers
from genefloor.methods.deconvolution.cohorts import Cohort
from genefloor.methods.deconvolution.solver import shares
from genefloor.methods.signature import DonorProfile, Signature, SignatureSums

SCENARIOS = ("typical", "skewed", "typical, biased", "skewed, biased")
GENE_BIAS_SD = 0.7
_CONCENTRATION = 20
_DOMINANT_SHARE = (0.6, 0.9)
_READS = 1e7


@dataclass(frozen=True, slots=True)
class Trial:
    """Mixtures and their true cell fractions, samples by the signature's types."""

    scenario: str
    cohort: Cohort
    truth: Floats


def held_out_trials(
    donors: Sequence[DonorProfile], n_types: int, n_mixtures: int, rng: np.random.Generator
) -> Iterator[tuple[Signature, list[Trial]]]:
    """For each donor that shares 2 types with the others: their signature, and its mixtures."""
    for held in donors:
        sums = SignatureSums(n_types, held.counts.shape[1])
        for donor in donors:
            if donor is not held:
                sums.add(donor)
        signature = sums.signature()
        known = np.flatnonzero(signature.type_sizes)
        if (is_known := np.isin(held.types, known)).sum() < 2:
            continue
        per_cell = held.counts[is_known] / held.n_cells[is_known, None]
        content = (held.totals / held.n_cells)[is_known]
        trials = []
        for scenario in SCENARIOS:
            cells = _compositions(held.n_cells[is_known], "skewed" in scenario, n_mixtures, rng)
            bias = rng.lognormal(0, GENE_BIAS_SD * ("biased" in scenario), per_cell.shape[1])
            expected = _READS * bias * (cells @ per_cell) / (cells @ content)[:, None]
            truth = np.zeros((n_mixtures, len(known)))
            truth[:, np.searchsorted(known, held.types[is_known])] = cells
            cohort = Cohort(rng.poisson(expected).astype(float), np.full(n_mixtures, _READS))
            trials.append(Trial(scenario, cohort, truth))
        yield signature.of_types(known), trials


def _compositions(
    n_cells: Integers, is_skewed: bool, size: int, rng: np.random.Generator
) -> Floats:
    """Near the donor's own composition, or with each type in turn making up most of the sample."""
    if not is_skewed:
        return rng.dirichlet(_CONCENTRATION * n_cells / n_cells.sum() + 0.1, size)
    dominant = np.eye(len(n_cells))[np.resize(rng.permutation(len(n_cells)), size)]
    share = rng.uniform(*_DOMINANT_SHARE, (size, 1))
    return share * dominant + (1 - share) * shares(
        rng.exponential(1, dominant.shape) * (1 - dominant)
    )
