"""Ranking a subset's total RNA expression genes, in two passes over the matrix."""

from typing import Any

import numpy as np
import pyarrow as pa

from genefloor.builders.atlas import Atlas, Gatherer
from genefloor.builders.dataset_facts import Parts, filter_parts
from genefloor.builders.subsets import Subset
from genefloor.formats.cells import CountBlock
from genefloor.methods import total_rna
from genefloor.methods.cell_sums import add_logcounts, add_nonzero
from genefloor.methods.correction import corrected
from genefloor.methods.rank_invariance import add_rank_deviations, rank_invariance, slots_of
from genefloor.methods.ranks import best_first, doubled_ranks
from genefloor.methods.zero_filter import limiting_group, passes, proportion_zero, top_half
from genefloor.notes import warn
from genefloor.resource.tables import datasets as tables


class GeneFilters:
    """The sums behind the two filters, and behind each gene's association with total RNA."""

    def __init__(self, atlas: Atlas, subset: Subset) -> None:
        self.atlas, self.subset, n_genes = atlas, subset, len(atlas.gene_ids)
        self.logcounts = np.zeros((len(subset.types.names), n_genes))
        self.nonzero = np.zeros((len(subset.groups.names), n_genes), np.int32)
        self._centred = total_rna.centred_log_totals(atlas.totals, subset.types)
        self._regression = np.zeros_like(self.logcounts), np.zeros((n_genes, 2))

    @property
    def gatherers(self) -> list[Gatherer]:
        return [self._add_regression, self._add_logcounts, self._add_nonzero]

    def _add_logcounts(self, block: CountBlock) -> None:
        factors, types = self.atlas.size_factors[block.cells], self.subset.types.codes[block.cells]
        add_logcounts(block.indptr, block.genes, block.counts, factors, types, self.logcounts)

    def _add_nonzero(self, block: CountBlock) -> None:
        add_nonzero(block.indptr, block.genes, self.subset.groups.codes[block.cells], self.nonzero)

    def _add_regression(self, block: CountBlock) -> None:
        centred, types = self._centred[block.cells], self.subset.types.codes[block.cells]
        total_rna.add_regression_sums(
            block.indptr, block.genes, block.counts, centred, types, *self._regression
        )

    def association_columns(self) -> dict[str, Any]:
        fit = total_rna.association(*self._regression, self._centred, self.subset.types.sizes)
        if fit is None:
            warn(f"{self.subset.name}: too few cells or equal totals, so total_rna_t is empty.")
            return {}
        return {
            "total_rna_slope": fit.slope,
            "total_rna_t": fit.t,
            "total_rna_p": fit.p_value,
            "total_rna_q": corrected(fit.p_value, "bh"),
        }


class Ranking:
    """The genes that pass both filters, and the sums behind their rank invariance.

    Attributes:
        zeros: Proportion zero, groups by top-half genes.
        ranked: The positions of the genes that passed.
        deviations: Types by ranked genes, complete once `gather` has seen every block.
    """

    def __init__(self, filters: GeneFilters, max_zero: float) -> None:
        self.atlas, self.subset, self.max_zero = filters.atlas, filters.subset, max_zero
        types, groups = self.subset.types, self.subset.groups
        mean_logcounts = filters.logcounts.sum(axis=0) / types.sizes.sum()
        self.is_top_half = top_half(mean_logcounts)
        zeros = proportion_zero(filters.nonzero, groups.sizes)
        self.zeros = zeros[:, self.is_top_half]
        self.ranked = np.flatnonzero(self.is_top_half)[passes(self.zeros, max_zero)]
        self.genes = {
            "gene_id": pa.array(self.atlas.gene_ids, pa.string()),
            "symbol": pa.array(self.atlas.symbols, pa.string()),
            "mean_logcounts": mean_logcounts,
            "top_half": self.is_top_half,
            "max_proportion_zero": zeros.max(axis=0),
            "limiting_group": pa.array(groups.names).take(zeros.argmax(axis=0)),
            **filters.association_columns(),
        }
        means = filters.logcounts[:, self.ranked] / types.sizes[:, None]
        self._type_ranks = np.array([doubled_ranks(row) for row in means])
        self._slots = slots_of(self.ranked, len(mean_logcounts))
        self.deviations = np.zeros_like(self._type_ranks)
        self._counts = np.zeros(len(self.ranked), np.int64)

    def why_none_pass(self) -> str:
        groups = self.subset.groups
        worst, n_without = limiting_group(self.zeros, self.max_zero)
        return (
            f"No gene in the top half has a proportion zero below {self.max_zero} in every group. "
            f"The limiting group is {groups.names[worst]!r} ({groups.sizes[worst]:,} cells), "
            f"without which {n_without:,} would pass. Raise --max-zero, or merge or exclude it."
        )

    def gather(self, block: CountBlock) -> None:
        add_rank_deviations(
            block.indptr,
            block.genes,
            block.counts,
            self.subset.types.codes[block.cells],
            self._slots,
            self._type_ranks,
            self.deviations,
            self._counts,
        )

    def parts(self, tissue: str) -> Parts:
        types, groups = self.subset.types, self.subset.groups
        parts: Parts = {
            tables.SUBSETS: {
                "kind": [self.subset.kind],
                "n_cells": [types.sizes.sum()],
                "n_top_half": [self.is_top_half.sum()],
                "n_ranked": [len(self.ranked)],
            },
            tables.DATASET_GENES: self.genes,
            tables.TYPE_TOTALS: self._total_columns(),
            **filter_parts(self.zeros, groups.names, groups.sizes, self.max_zero),
        }
        return parts | ({tables.TREGS: self._treg_columns(tissue)} if self.ranked.size else {})

    def _treg_columns(self, tissue: str) -> dict[str, Any]:
        scores, kept = rank_invariance(self.deviations), tables.TREGS.arrow_schema.names
        mean_counts = self._counts / self.subset.types.sizes.sum()
        z_scores = total_rna.abundance_z(mean_counts)
        return {
            **{name: self.genes[name].take(self.ranked) for name in self.genes if name in kept},
            "tissue": [tissue] * len(scores),
            "rank": best_first(scores),
            "rank_invariance": scores,
            "n_ranked": [len(scores)] * len(scores),
            "mean_count": mean_counts,
            "abundance_z": z_scores,
            "flags": [
                tables.TOO_ABUNDANT if z >= total_rna.TOO_ABUNDANT_Z else None for z in z_scores
            ],
        }

    def _total_columns(self) -> dict[str, Any]:
        types = self.subset.types
        codes, totals = types.codes[types.codes >= 0], self.atlas.totals[types.codes >= 0]
        means = np.bincount(codes, totals) / types.sizes
        variances = np.bincount(codes, (totals - means[codes]) ** 2) / (types.sizes - 1)
        return {
            "cell_type": types.names,
            "n_cells": types.sizes,
            "mean_total": means,
            "sd_total": np.sqrt(variances),
        }
