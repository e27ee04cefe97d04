"""What a data set stores about each cell type."""

import numpy as np

from genefloor.builders.atlas import Atlas, Gatherer
from genefloor.resource.building import StagedItem
from genefloor.resource.tables.cell_types import CELL_TYPES


class TypeSummaries:
    """Summaries whose `gatherers` ride along on the pass that filters TREGs."""

    def __init__(self, atlas: Atlas) -> None:
        self.atlas = atlas
        self.gatherers: list[Gatherer] = []

    def add_tables(self, staged: StagedItem) -> None:
        types = self.atlas.cell_types
        is_used = types.codes >= 0
        mean_totals = np.bincount(types.codes[is_used], self.atlas.totals[is_used]) / types.sizes
        columns = {"cell_type": types.names, "n_cells": types.sizes, "mean_total": mean_totals}
        staged.add_table(CELL_TYPES, columns)
