"""Markers by mean ratio (Huuki-Myers et al., DeconvoBuddies).

A gene's ratio in a type is its mean log count there over the highest mean of any other type.
"""

from dataclasses import dataclass

import numpy as np

from genefloor.arrays import Floats, Integers, Mask
from genefloor.methods.signature import Signature


@dataclass(frozen=True, slots=True)
class MeanRatios:
    """Types by genes. A gene is eligible where its median is not zero."""

    ratios: Floats
    second_types: Integers
    is_eligible: Mask

    def ranked(self, cell_type: int, name_order: Integers) -> Integers:
        """A type's eligible genes by falling ratio; `name_order` breaks ties."""
        genes = np.flatnonzero(self.is_eligible[cell_type])
        return genes[np.lexsort((name_order[genes], -self.ratios[cell_type, genes]))]

    def best(self, top: int, name_order: Integers, among: Mask | None = None) -> list[Integers]:
        """Each type's `top` genes, of those that are higher in it than in any other type."""
        is_marker = (self.ratios > 1) if among is None else (self.ratios > 1) & among
        rankings = (self.ranked(cell_type, name_order) for cell_type in range(len(self.ratios)))
        return [genes[is_marker[k, genes]][:top] for k, genes in enumerate(rankings)]


def mean_ratios(signature: Signature) -> MeanRatios:
    means = signature.mean_logcounts
    is_highest = np.arange(len(means))[:, None] == (highest := means.argmax(axis=0))
    runner_up = np.where(is_highest, -np.inf, means).argmax(axis=0)
    second_types = np.where(is_highest, runner_up, highest)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = means / np.take_along_axis(means, second_types, axis=0)
    is_eligible = 2 * signature.n_detected >= signature.type_sizes[:, None]
    return MeanRatios(ratios, second_types, is_eligible)
