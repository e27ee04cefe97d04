"""A data set's sample of cells, and what it shows of the ranking: stability and ranks by type."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefloor.arrays import Integers
from genefloor.builders.tregs import Ranking
from genefloor.formats.cells import CountBlock
from genefloor.methods.cell_sample import choose_cells, copy_cells
from genefloor.methods.rank_invariance import slots_of
from genefloor.methods.ranks import best_first, doubled_ranks
from genefloor.methods.stability import (
    final_ranks,
    resampled_weights,
    reweighted_ranks,
    weighted_log_sums,
)
from genefloor.parallel import ordered_map
from genefloor.resource.building import StagedItem
from genefloor.resource.tables import datasets as tables

MAX_CELLS = 10_000
MAX_VALUES = 20_000_000
N_RESAMPLES = 100
TOP = 10
HOUSEKEEPING = ("ACTB", "B2M", "GAPDH", "HPRT1", "PGK1", "POLR2A", "PPIB", "RPLP0", "TBP", "UBC")
_PERCENTILES = (5, 25, 50, 75, 95)


class Evidence:
    """A sample whose `gather` rides along on the pass that ranks the whole data set.

    Its columns are the ranked genes, then the housekeeping genes that are not among them.
    """

    def __init__(self, ranking: Ranking, seed: int) -> None:
        self.ranking, self.atlas, self.seed = ranking, ranking.atlas, seed
        symbols = pc.utf8_upper(ranking.genes["symbol"])
        self._is_housekeeping = np.array(pc.is_in(symbols, pa.array(HOUSEKEEPING)))
        others = np.setdiff1d(np.flatnonzero(self._is_housekeeping), ranking.ranked)
        self.genes = np.concatenate([ranking.ranked, others])
        types, n_cells = self.atlas.cell_types, min(MAX_CELLS, MAX_VALUES // len(self.genes))
        self.cells = choose_cells(types, n_cells, np.random.default_rng(seed))
        bounds = np.searchsorted(types.codes[self.cells], np.arange(len(types.names) + 1))
        self._by_type = [slice(*bounds[code : code + 2]) for code in range(len(types.names))]
        self._rows = np.full(len(types.codes), -1)
        self._rows[self.cells] = np.arange(len(self.cells))
        self._slots = slots_of(self.genes, len(symbols))
        self.counts = np.zeros((len(self.cells), len(self.genes)), np.int32)
        self._ranks = np.zeros_like(self.counts)

    def gather(self, block: CountBlock) -> None:
        rows = self._rows[block.cells]
        copy_cells(
            block.indptr, block.genes, block.counts, rows, self._slots, self.counts, self._ranks
        )

    def add_tables(self, staged: StagedItem) -> dict[str, Any]:
        """Store the sample and its summaries. Returns more columns for the ranked genes."""
        sampled = [code for code, rows in enumerate(self._by_type) if rows.stop > rows.start]
        staged.add_table(tables.TREG_TYPES, pa.concat_tables(ordered_map(self._summary, sampled)))
        del self._ranks
        self._add_sample(staged)
        return self._add_stability(staged)

    def _add_sample(self, staged: StagedItem) -> None:
        labels = {
            role: pa.array(grouping.names).take(grouping.codes[self.cells])
            for role, grouping in self.atlas.labels.items()
            if role in {"cell_type", "donor"}
        }
        cells = {"position": np.arange(len(self.cells)), "total": self.atlas.totals[self.cells]}
        staged.add_table(tables.SAMPLE_CELLS, cells | labels)
        genes = {name: self.ranking.genes[name].take(self.genes) for name in ("gene_id", "symbol")}
        genes["position"] = np.arange(len(self.genes))
        genes["is_housekeeping"] = self._is_housekeeping[self.genes]
        staged.add_table(tables.SAMPLE_GENES, genes)
        narrow = np.ascontiguousarray(self.counts.T, np.min_scalar_type(self.counts.max()))
        with staged.add_file(tables.SAMPLE_COUNTS, ".npy.gz") as stream:
            np.save(stream, narrow)

    def _summary(self, code: int) -> pa.Table:
        rows = self._by_type[code]
        counts, logs = self.counts[rows], np.log2(self.atlas.totals[self.cells[rows]])
        logs -= logs.mean()
        spread = logs @ logs if logs @ logs > 1e-12 else np.nan
        slopes = weighted_log_sums(logs, counts, np.ones(len(logs))) / spread
        ordered = self._ranks[rows]
        ordered.sort(axis=0)
        return pa.table(
            {
                "gene_id": self.ranking.genes["gene_id"].take(self.genes),
                "cell_type": pa.repeat(self.atlas.cell_types.names[code], len(self.genes)),
                "mean_count": counts.mean(axis=0),
                "total_rna_slope": pa.array(slopes, from_pandas=True),
                **{f"rank_p{p:02}": ordered[len(counts) * p // 100] / 2 for p in _PERCENTILES},
            }
        )

    def _add_stability(self, staged: StagedItem) -> dict[str, Any]:
        by_type = np.array([doubled_ranks(row) for row in self.ranking.deviations])
        donors = self.atlas.labels.get("donor")
        sampled = np.unique(donors.codes[self.cells] if donors else np.empty(0, int))
        left_out = sampled if len(sampled) > 1 else sampled[:0]
        summed = np.zeros((N_RESAMPLES + len(left_out), by_type.shape[1]), np.int64)
        for ranks in ordered_map(lambda c: self._reweighted(c, left_out), range(len(by_type))):
            summed += ranks
        resampled, without_donor = np.split(final_ranks(summed), [N_RESAMPLES])
        lower, upper = np.percentile(resampled, [5, 95], axis=0, method="nearest")
        columns = {"stability": (resampled <= TOP).mean(axis=0)}
        columns |= {"rank_lower": lower, "rank_upper": upper}
        trials: list[tuple[str, str, Integers]] = []
        if donors and len(left_out):
            columns["worst_rank_without_donor"] = without_donor.max(axis=0)
            names = (donors.names[code] for code in left_out)
            trials += [("donor", *each) for each in zip(names, without_donor, strict=True)]
        if len(by_type) > 1:
            without_type = final_ranks(by_type.sum(axis=0) - by_type)
            columns["worst_rank_without_type"] = without_type.max(axis=0)
            types = self.atlas.cell_types.names
            trials += [("cell_type", *each) for each in zip(types, without_type, strict=True)]
        is_top = best_first(-by_type.sum(axis=0)) <= TOP
        rows = {
            "kind": [kind for kind, _, _ in trials],
            "left_out": [name for _, name, _ in trials],
            "n_staying": [(ranks[is_top] <= TOP).sum() for *_, ranks in trials],
            "best_gene_id": [self.atlas.gene_ids[self.genes[r.argmin()]] for *_, r in trials],
        }
        staged.add_table(tables.TREG_LEFT_OUT, rows)
        return columns

    def _reweighted(self, code: int, left_out: Integers) -> Integers:
        """One type's ranks in each resample, then without each donor."""
        rows, deviations = self._by_type[code], self.ranking.deviations[code]
        if not len(cells := self.cells[rows]):
            return doubled_ranks(deviations)
        rng = np.random.default_rng([self.seed, code])
        weights = resampled_weights(len(cells), N_RESAMPLES, rng)
        if len(left_out):
            is_kept = self.atlas.labels["donor"].codes[cells] != left_out[:, None]
            weights = np.vstack([weights, is_kept])
        scales = np.full(len(weights), self.atlas.cell_types.sizes[code] / len(cells))
        scales[:N_RESAMPLES] **= 0.5
        counts = np.ascontiguousarray(self.counts[rows, : len(deviations)])
        return reweighted_ranks(counts, self.atlas.size_factors[cells], weights, scales, deviations)
