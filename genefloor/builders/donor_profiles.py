"""Each donor's sums by cell type, in memory that does not grow with the number of donors."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from genefloor.arrays import Floats, Integers
from genefloor.builders.atlas import Atlas, Gatherer
from genefloor.formats.cells import CountBlock
from genefloor.formats.spill import Spill
from genefloor.methods.cell_sums import add_nonzero
from genefloor.methods.donor_sums import N_SUMS, add_cells, donor_profile
from genefloor.methods.grouping import Grouping
from genefloor.methods.signature import DonorProfile

BATCH_BYTES = 256 * 2**20
ONLY_DONOR = "all"


class DonorProfiles:
    """Donors go in batches whose sums fit in `BATCH_BYTES`; most data sets make one.

    The first batch rides on the caller's pass. One more pass deals the other cells out to a
    scratch file for each batch, however the donors are spread through the matrix.
    """

    def __init__(self, atlas: Atlas) -> None:
        self.atlas, types = atlas, atlas.cell_types
        self.everyone = np.minimum(types.codes, 0)
        donors = atlas.labels.get("donor") or Grouping(self.everyone, [ONLY_DONOR])
        self.donor_names = donors.names
        self.groups = donors.crossed(types).codes
        self.n_cells = np.zeros((len(donors.names), len(types.names)), np.int64)
        is_used = self.groups >= 0
        np.add.at(self.n_cells, (donors.codes[is_used], types.codes[is_used]), 1)
        # Groups are numbered donor by donor, so a batch of donors is a range of groups.
        self.first_groups = np.append(0, np.count_nonzero(self.n_cells, axis=1).cumsum())
        self.batches = list(self._batches(BATCH_BYTES // (8 * N_SUMS * len(atlas.gene_ids))))
        self.sums = self._empty_sums(self.batches[0])
        self.n_detected = np.zeros((1, len(atlas.gene_ids)), np.int32)

    @property
    def gatherers(self) -> list[Gatherer]:
        if len(self.batches) == 1:
            return [self._add_first_batch]
        return [self._add_first_batch, self._add_detected]

    def each(self, scratch: Path) -> Iterator[DonorProfile]:
        """Every donor in order, once the gatherers have seen the matrix."""
        is_expressed = (self.n_detected[0] > 0) | self.sums[..., 0].any(axis=0)
        for batch in self._filled_batches(scratch):
            for donor in batch:
                start, stop = self.first_groups[donor : donor + 2] - self.first_groups[batch.start]
                types = np.flatnonzero(self.n_cells[donor])
                sums = self.sums[start:stop]
                yield donor_profile(sums, types, self.n_cells[donor, types], is_expressed)
            self.sums = np.empty(0)

    def _batches(self, most_groups: int) -> Iterator[range]:
        start = 0
        while start < len(self.donor_names):
            limit = self.first_groups[start] + most_groups
            stop = max(int(np.searchsorted(self.first_groups, limit, "right")) - 1, start + 1)
            yield range(start, stop)
            start = stop

    def _empty_sums(self, batch: range) -> Floats:
        n_groups = self.first_groups[batch.stop] - self.first_groups[batch.start]
        return np.zeros((n_groups, len(self.atlas.gene_ids), N_SUMS))

    def _groups_in(self, batch: range, cells: slice | Integers) -> Integers:
        groups, (start, stop) = self.groups[cells], self.first_groups[[batch.start, batch.stop]]
        return np.where((groups >= start) & (groups < stop), groups - start, -1)

    def _add(self, batch: range, block: CountBlock, cells: slice | Integers) -> None:
        sizes = self.atlas.totals[cells], self.atlas.size_factors[cells]
        groups = self._groups_in(batch, cells)
        # Taking a group's cells together keeps its sums in the cache; their order stays as it is.
        order = np.argsort(groups, kind="stable")
        add_cells(block.indptr, block.genes, block.counts, groups, order, *sizes, self.sums)

    def _add_first_batch(self, block: CountBlock) -> None:
        self._add(self.batches[0], block, block.cells)

    def _add_detected(self, block: CountBlock) -> None:
        add_nonzero(block.indptr, block.genes, self.everyone[block.cells], self.n_detected)

    def _filled_batches(self, scratch: Path) -> Iterator[range]:
        """Yield each batch while `self.sums` holds its sums."""
        yield self.batches[0]
        if not (later := self.batches[1:]):
            return
        with ExitStack() as stack:
            spills = {batch: stack.enter_context(closing(Spill(scratch))) for batch in later}
            self.atlas.scan([lambda block: self._deal(block, spills)], "Sorting cells by donor")
            for batch, spill in spills.items():
                self.sums = self._empty_sums(batch)
                cells, done = np.flatnonzero(self._groups_in(batch, slice(None)) >= 0), 0
                for block in spill:
                    self._add(batch, block, cells[done : (done := done + len(block.indptr) - 1)])
                yield batch

    def _deal(self, block: CountBlock, spills: dict[range, Spill]) -> None:
        shape = (len(block.indptr) - 1, len(self.atlas.gene_ids))
        rows = csr_array((block.counts, block.genes, block.indptr), shape=shape)
        for batch, spill in spills.items():
            if (members := np.flatnonzero(self._groups_in(batch, block.cells) >= 0)).size:
                part = rows[members]
                spill.append(CountBlock(0, part.indptr, part.indices, part.data))
