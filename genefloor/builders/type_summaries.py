"""What a data set stores about each cell type, for markers and deconvolution."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from genefloor.arrays import Integers
from genefloor.builders.atlas import Atlas
from genefloor.builders.donor_profiles import DonorProfiles
from genefloor.errors import examples
from genefloor.methods.mean_ratio import mean_ratios
from genefloor.methods.signature import PROFILE_ARRAYS, SIGNATURE_ARRAYS, SignatureSums
from genefloor.notes import warn
from genefloor.queries.markers import ratio_rows
from genefloor.queries.signatures import Reference
from genefloor.resource.building import StagedItem
from genefloor.resource.tables.cell_types import (
    CELL_TYPES,
    COMPOSITIONS,
    DONOR_EXPRESSION,
    MARKERS,
    TYPE_EXPRESSION,
)

STORED_MARKERS = 100
STORED_DONORS = 8
# Genes kept by donor. Many types share this number, down to the fewest that a type needs.
DONOR_GENES = 3_000
FEWEST_DONOR_GENES = 25


class TypeSummaries:
    """Summaries whose `gatherers` ride along on the pass that filters TREGs."""

    def __init__(self, atlas: Atlas) -> None:
        self.atlas = atlas
        self.profiles = DonorProfiles(atlas)
        self.gatherers = self.profiles.gatherers

    def add_tables(self, staged: StagedItem) -> None:
        reference, set_aside = self._reference(staged)
        _add_cells(staged, reference)
        staged.add_table(TYPE_EXPRESSION, _expression_columns(reference))
        if (n_types := len(reference.types)) < 2:
            return
        ratios = mean_ratios(reference.signature)
        best = ratios.best(STORED_MARKERS, reference.name_order)
        rows = pa.concat_tables(ratio_rows(reference, ratios, *each) for each in enumerate(best))
        staged.add_table(MARKERS, rows.select([column.name for column in MARKERS.columns[1:]]))
        top = max(DONOR_GENES // n_types, FEWEST_DONOR_GENES)
        genes = np.unique(np.concatenate([markers[:top] for markers in best]))
        staged.add_table(
            DONOR_EXPRESSION, pa.concat_tables(_donor_rows(reference, genes, set_aside))
        )

    def _reference(self, staged: StagedItem) -> tuple[Reference, dict[int, Path]]:
        """Add up the donors. The fullest wait on disk until the markers are known."""
        atlas, n_cells = self.atlas, self.profiles.n_cells
        fullest = np.lexsort((-n_cells.sum(axis=1), -np.count_nonzero(n_cells, axis=1)))
        set_aside = {d: staged.scratch / f"donor{d}.npz" for d in fullest[:STORED_DONORS].tolist()}
        sums = SignatureSums(len(atlas.cell_types.names), len(atlas.gene_ids))
        for donor, profile in enumerate(self.profiles.each(staged.scratch)):
            sums.add(profile)
            if donor in set_aside:
                arrays = {name: getattr(profile, name) for name in ("types", *PROFILE_ARRAYS)}
                np.savez(set_aside[donor], **arrays)
        reference = Reference(
            name=staged.name,
            types=atlas.cell_types.names,
            donors=self.profiles.donor_names,
            gene_ids=pa.array(atlas.gene_ids, pa.string()),
            symbols=pa.array(atlas.symbols, pa.string()),
            listed_ids=pa.array(atlas.listed_ids or pa.nulls(len(atlas.gene_ids), pa.string())),
            signature=sums.signature(),
        )
        return reference, set_aside


def _add_cells(staged: StagedItem, reference: Reference) -> None:
    signature = reference.signature
    types = {
        "cell_type": reference.types,
        "n_cells": signature.type_sizes,
        "n_donors": signature.donors_per_type,
        "mean_total": signature.mean_total,
        "donor_mean_total": signature.donor_mean_total,
    }
    staged.add_table(CELL_TYPES, types)
    pairs = signature.n_cells.nonzero()
    compositions = {
        "cell_type": pa.array(reference.types).take(pairs[0]),
        "donor": pa.array(reference.donors).take(pairs[1]),
        "n_cells": signature.n_cells[pairs],
        "total_counts": signature.totals[pairs].astype(np.int64),
    }
    staged.add_table(COMPOSITIONS, compositions)
    if len(reference.donors) > 1 and (lone := reference.one_donor_types):
        warn(f"Types found in one donor only: {examples(lone, 20)}.")


def _expression_columns(reference: Reference) -> dict[str, Any]:
    types, genes = np.indices(reference.signature.n_detected.shape).reshape(2, -1)
    return {
        "cell_type": pa.array(reference.types).take(types),
        "gene_id": reference.gene_ids.take(genes),
        "symbol": reference.symbols.take(genes),
        "listed_id": reference.listed_ids.take(genes),
    } | {name: getattr(reference.signature, name).ravel() for name in SIGNATURE_ARRAYS}


def _donor_rows(
    reference: Reference, genes: Integers, set_aside: dict[int, Path]
) -> Iterator[pa.Table]:
    for donor, path in set_aside.items():
        with np.load(path) as profile:
            types, arrays = profile["types"], {n: profile[n][:, genes] for n in PROFILE_ARRAYS}
        path.unlink()
        rows, columns = arrays["counts"].nonzero()
        labels = {
            "donor": pa.repeat(reference.donors[donor], len(rows)),
            "cell_type": pa.array(reference.types).take(types[rows]),
            "gene_id": reference.gene_ids.take(genes[columns]),
        }
        yield pa.table(labels | {name: values[rows, columns] for name, values in arrays.items()})
