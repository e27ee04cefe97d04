"""Cells in groups, by a label or by several."""

from dataclasses import dataclass

import numpy as np

from genefloor.arrays import Integers, Mask


@dataclass(frozen=True, slots=True)
class Grouping:
    """A group for each cell of the matrix, or -1 for a cell that is left out."""

    codes: Integers
    names: list[str]

    @property
    def sizes(self) -> Integers:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.names))

    def among(self, cells: Mask) -> "Grouping":
        """Leave the other cells out, and drop the groups that this empties."""
        codes = np.where(cells, self.codes, -1)
        kept = np.unique(codes[codes >= 0])
        renumbered = np.where(codes >= 0, np.searchsorted(kept, codes), -1)
        return Grouping(renumbered, [self.names[code] for code in kept])

    def crossed(self, other: "Grouping") -> "Grouping":
        """One group for each pair of groups that has cells."""
        width = len(other.names)
        pairs = np.where(
            (self.codes >= 0) & (other.codes >= 0), self.codes * width + other.codes, -1
        )
        kept = np.unique(pairs[pairs >= 0])
        names = [f"{self.names[pair // width]} / {other.names[pair % width]}" for pair in kept]
        return Grouping(np.where(pairs >= 0, np.searchsorted(kept, pairs), -1), names)

    def split_by(self, other: "Grouping", pool_up_to: int) -> "Grouping":
        """Like `crossed`, but a group of at most `pool_up_to` cells stays whole."""
        is_pooled = (self.sizes <= pool_up_to)[self.codes]
        pooled, split = self.among(is_pooled), self.among(~is_pooled).crossed(other)
        codes = np.where(pooled.codes >= 0, len(split.names) + pooled.codes, split.codes)
        return Grouping(codes, [*split.names, *pooled.names])
