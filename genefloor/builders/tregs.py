"""Ranking a data set's total RNA expression genes, in two passes over its matrix."""

from typing import Any

import numpy as np

from genefloor.builders.atlas import Atlas, Gatherer
from genefloor.errors import InputError
from genefloor.formats.cells import CountBlock
from genefloor.methods.cell_sums import add_logcounts, add_nonzero
from genefloor.methods.grouping import Grouping
from genefloor.methods.rank_invariance import (
    add_rank_deviations,
    best_first,
    doubled_ranks,
    proportion_zero,
    rank_invariance,
    top_half,
)


class GeneFilters:
    """The sums behind the top-half and proportion-zero filters.

    Args:
        types: The cells to rank, by cell type.
        groups: The same cells, by the groups in which zeros are counted.
    """

    def __init__(self, atlas: Atlas, types: Grouping, groups: Grouping) -> None:
        self.atlas, self.types, self.groups = atlas, types, groups
        self.logcounts = np.zeros((len(types.names), len(atlas.gene_ids)))
        self.nonzero = np.zeros((len(groups.names), len(atlas.gene_ids)), np.int32)

    @property
    def gatherers(self) -> list[Gatherer]:
        return [self._add_logcounts, self._add_nonzero]

    def _add_logcounts(self, block: CountBlock) -> None:
        size_factors, types = self.atlas.size_factors[block.cells], self.types.codes[block.cells]
        add_logcounts(block.indptr, block.genes, block.counts, size_factors, types, self.logcounts)

    def _add_nonzero(self, block: CountBlock) -> None:
        add_nonzero(block.indptr, block.genes, self.groups.codes[block.cells], self.nonzero)


class Ranking:
    """The genes that pass both filters, and the sums behind their rank invariance."""

    def __init__(self, filters: GeneFilters, max_zero: float) -> None:
        self.atlas, self.types = filters.atlas, filters.types
        self.mean_logcounts = filters.logcounts.sum(axis=0) / self.types.sizes.sum()
        self.is_top_half = top_half(self.mean_logcounts)
        zeros = proportion_zero(filters.nonzero, filters.groups.sizes)
        self.max_zeros = zeros.max(axis=0)
        self.limiting_groups = np.array(filters.groups.names, object)[zeros.argmax(axis=0)]
        self.ranked = np.flatnonzero(self.is_top_half & (self.max_zeros < max_zero))
        if not self.ranked.size:
            n_passing = (zeros[:, self.is_top_half] < max_zero).sum(axis=1)
            worst = int(n_passing.argmin())
            raise InputError(
                f"No gene in the top half has a proportion zero below {max_zero} in every group. "
                f"The limiting group is {filters.groups.names[worst]!r} "
                f"({filters.groups.sizes[worst]:,} cells), where {n_passing[worst]:,} pass. "
                "Raise --max-zero, or merge or drop that group."
            )
        means = filters.logcounts[:, self.ranked] / self.types.sizes[:, None]
        self._type_ranks = np.array([doubled_ranks(row) for row in means])
        self._columns = np.full(len(self.max_zeros), -1)
        self._columns[self.ranked] = np.arange(self.ranked.size)
        self.deviations = np.zeros_like(self._type_ranks)

    def gather(self, block: CountBlock) -> None:
        add_rank_deviations(
            block.indptr,
            block.genes,
            block.counts,
            self.types.codes[block.cells],
            self._columns,
            self._type_ranks,
            self.deviations,
        )

    def gene_columns(self, subset: str) -> dict[str, Any]:
        return {
            "subset": [subset] * len(self.max_zeros),
            "gene_id": self.atlas.gene_ids,
            "symbol": self.atlas.symbols,
            "mean_logcounts": self.mean_logcounts,
            "top_half": self.is_top_half,
            "max_proportion_zero": self.max_zeros,
            "limiting_group": self.limiting_groups,
        }

    def treg_columns(self, subset: str, tissue: str) -> dict[str, Any]:
        scores = rank_invariance(self.deviations)
        return {
            "subset": [subset] * len(scores),
            "tissue": [tissue] * len(scores),
            "rank": best_first(scores),
            "gene_id": [self.atlas.gene_ids[gene] for gene in self.ranked],
            "symbol": [self.atlas.symbols[gene] for gene in self.ranked],
            "rank_invariance": scores,
            "n_ranked": [len(scores)] * len(scores),
            "max_proportion_zero": self.max_zeros[self.ranked],
        }
