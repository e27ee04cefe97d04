"""Candidate intergenic regions: centred (Fonseca Costa et al. 2022), or flanking the genes.

Coordinates are 1-based and inclusive, and spans are (start, end) rows.
"""

from dataclasses import dataclass

import numpy as np

from genefloor.arrays import Integers, Mask


@dataclass(frozen=True, slots=True, kw_only=True)
class RegionRules:
    """Filters on candidate regions; recorded in every release that uses them."""

    margin: int = 500
    min_length: int = 1_000
    max_length: int = 20_000
    n_run: int = 31  # kallisto's default k-mer size
    max_n_fraction: float = 0.05


def gaps_between(genes: Integers) -> Integers:
    """The stretches that no gene covers, from base 1 to the last gene. Genes may nest."""
    starts, ends = genes[np.argsort(genes[:, 0])].T
    # A running maximum, because a nested gene ends before its host does.
    first_free = np.append(0, np.maximum.accumulate(ends))[:-1] + 1
    return np.column_stack([first_free, starts - 1])[first_free < starts]


def centred_regions(gaps: Integers, rules: RegionRules) -> Integers:
    """The middle of each gap that is wide enough.

    The centre is rounded half to even, so one margin can be a base short. Bgee's ids need that.
    """
    starts, ends = gaps[gaps[:, 1] - gaps[:, 0] + 1 > rules.min_length + 2 * rules.margin].T
    centres = np.rint((starts + ends) / 2).astype(np.int64)
    lengths = np.minimum(ends - starts + 1 - 2 * rules.margin, rules.max_length)
    return np.column_stack([centres - (lengths + 1) // 2 + 1, centres + lengths // 2])


def flanking_regions(gaps: Integers, rules: RegionRules) -> tuple[Integers, Integers]:
    """The flanks of the genes beside each gap, and the gene edge that each belongs to.

    A flank starts `margin` bases from its gene, and is kept only if it is as far from the next.
    Where a gap's two flanks overlap, the left one is kept.
    """
    before, after = gaps[:, 0] - 1, gaps[:, 1] + 1
    near, far = rules.margin, rules.margin + rules.min_length
    has_left = (before > 0) & (before + far <= after - near)
    has_right = np.where(before > 0, after - far > before + far, after - far >= 1)
    left = np.column_stack([before + near, before + far, before])[has_left]
    right = np.column_stack([after - far, after - near, after])[has_right]
    flanks = np.concatenate([left, right])
    flanks = flanks[np.argsort(flanks[:, 0])]
    return flanks[:, :2], flanks[:, 2]


def overlaps_any(spans: Integers, genes: Integers) -> Mask:
    """Which spans share a base with a gene."""
    starts, ends = genes[np.argsort(genes[:, 0])].T
    reach = np.append(0, np.maximum.accumulate(ends))
    return reach[np.searchsorted(starts, spans[:, 1], side="right")] >= spans[:, 0]


def pieces_between_n_runs(bases: bytes, rules: RegionRules) -> list[slice]:
    """The parts of a region's upper-case bases that pass the N filter."""
    if bases.count(b"N") <= rules.n_run:
        return [slice(0, len(bases))]
    is_n = np.frombuffer(bases, np.uint8) == ord("N")
    runs = np.flatnonzero(np.diff(is_n, prepend=False, append=False)).reshape(-1, 2)
    cuts = runs[runs[:, 1] - runs[:, 0] >= rules.n_run]
    pieces = np.concatenate([[0], cuts.ravel(), [len(bases)]]).reshape(-1, 2).tolist()
    return [
        slice(start, stop)
        for start, stop in pieces
        if stop - start >= rules.min_length and is_n[start:stop].mean() <= rules.max_n_fraction
    ]


def base_shares(bases: bytes) -> tuple[float, float]:
    """The share of G and C among the A, C, G and T of upper-case bases, and the share of N."""
    codes = np.frombuffer(bases, np.uint8)
    a, c, g, t, n = (int(np.count_nonzero(codes == code)) for code in b"ACGTN")
    return (c + g) / (a + c + g + t) if a + c + g + t else np.nan, n / len(bases)
