"""What is recorded of every data set, whether it is built or imported."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from genefloor.arrays import Floats, Integers
from genefloor.errors import InputError
from genefloor.formats.ontology import Tissue, find_tissue, free_text
from genefloor.methods.zero_filter import limiting_group, passes
from genefloor.notes import note
from genefloor.resource.building import StagedItem
from genefloor.resource.manifest import name_key
from genefloor.resource.schema import Table
from genefloor.resource.tables import datasets as tables

Parts = dict[Table, Mapping[str, Any]]

CUTOFFS = tuple(percent / 100 for percent in range(50, 101, 5))
MAX_ZERO_ROWS = 2_000_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Facts:
    species: str
    tissue: Tissue
    assay: str | None
    age: str | None
    disease: str | None
    max_zero: float

    def add_tables(self, staged: StagedItem, **counts: object) -> None:
        staged.add_row(
            tables.DATASETS,
            species=self.species,
            tissue=self.tissue.label,
            tissue_id=self.tissue.term_id,
            assay=self.assay,
            age=self.age,
            disease=self.disease,
            max_zero=self.max_zero,
            **counts,
        )
        titles = ("name", "tissue", "tissue_id", "distance")
        columns = zip(*self.tissue.names, strict=True)
        staged.add_table(tables.TISSUE_NAMES, dict(zip(titles, columns, strict=True)))


def checked_facts(
    name: str,
    *,
    species: str,
    tissue: str,
    assay: str | None,
    age: str | None,
    disease: str | None,
    max_zero: float,
    ontology: bool,
) -> Facts:
    if name_key(name) == tables.CONSENSUS:
        raise InputError(f"{name!r} names the consensus of data sets. Choose another name.")
    if not 0 < max_zero <= 1:
        raise InputError(f"--max-zero is {max_zero}, but must lie in (0, 1]. Write 75% as 0.75.")
    if not str(species).strip() or not tissue.strip():
        raise InputError("Give the data set's --species and --tissue.")
    if assay is not None and name_key(assay) not in {"cells", "nuclei"}:
        raise InputError(f"--assay is {assay!r}. Say whether these are `cells` or `nuclei`.")
    return Facts(
        species=str(species),
        tissue=find_tissue(tissue) if ontology else free_text(tissue),
        assay=assay and name_key(assay),
        age=None if age is None else str(age),
        disease=disease,
        max_zero=max_zero,
    )


def filter_parts(
    zeros: Floats, groups: Sequence[str] | None, n_cells: Integers | None, max_zero: float
) -> Parts:
    """What each cutoff and group lets through, from the top half's zeros (groups by genes).

    Without `groups`, the one row of `zeros` is each gene's worst.
    """
    cutoffs = sorted({*CUTOFFS, max_zero})
    by_cutoff = {"cutoff": cutoffs, "n_passing": [passes(zeros, cut).sum() for cut in cutoffs]}
    if groups is None:
        return {tables.TREG_CUTOFFS: by_cutoff}
    limits = [limiting_group(zeros, cutoff) for cutoff in cutoffs]
    return {
        tables.TREG_CUTOFFS: {
            **by_cutoff,
            "limiting_group": [groups[group] for group, _ in limits],
            "n_passing_without": [n_passing for _, n_passing in limits],
        },
        tables.TREG_GROUPS: {
            "filter_group": groups,
            "n_cells": [None] * len(groups) if n_cells is None else n_cells,
            "n_passing": (zeros < max_zero).sum(axis=1),
        },
    }


def zero_columns(zeros: Floats, groups: Sequence[str], gene_ids: pa.Array) -> dict[str, Any]:
    """The rows of `proportion_zero`. Of very many groups, those with the most zeros are kept."""
    kept = np.argsort(-zeros.sum(axis=1), kind="stable")[: MAX_ZERO_ROWS // max(1, len(gene_ids))]
    if len(kept) < len(groups):
        note(f"Storing each gene's zeros in the {len(kept):,} sparsest of {len(groups):,} groups.")
    return {
        "filter_group": pa.array(groups).take(kept.repeat(len(gene_ids))),
        "gene_id": gene_ids.take(np.tile(np.arange(len(gene_ids)), len(kept))),
        "proportion_zero": zeros[kept].ravel(),
    }


def add_subset_tables(staged: StagedItem, subsets: Mapping[str, Parts]) -> None:
    """Store each table with the rows of every subset."""
    for table in dict.fromkeys(table for parts in subsets.values() for table in parts):
        pieces = []
        for subset, parts in subsets.items():
            if columns := parts.get(table):
                rows = table.part(staged.name, columns)
                pieces.append(rows.set_column(1, "subset", pa.repeat(subset, len(rows))))
        staged.add_table(table, pa.concat_tables(pieces))
