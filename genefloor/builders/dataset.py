"""A labelled single-cell matrix to a stored data set."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from genefloor.builders import subsets
from genefloor.builders.atlas import Atlas, Gatherer, load_atlas
from genefloor.builders.dataset_facts import (
    Facts,
    Parts,
    add_subset_tables,
    checked_facts,
    zero_columns,
)
from genefloor.builders.treg_evidence import Evidence
from genefloor.builders.tregs import GeneFilters, Ranking
from genefloor.builders.type_summaries import TypeSummaries
from genefloor.errors import InputError
from genefloor.formats.cells import BLOCK_VALUES
from genefloor.formats.files import PathLike, existing
from genefloor.formats.matrices import MatrixLike, open_matrix
from genefloor.notes import note, warn
from genefloor.resource.building import StagedItem, building
from genefloor.resource.manifest import Item
from genefloor.resource.store import StoreLike
from genefloor.resource.tables.datasets import PROPORTION_ZERO, TREGS, WHOLE

METHOD_VERSION = 1


def build_dataset(
    name: str,
    matrix: MatrixLike,
    *,
    species: str,
    tissue: str,
    cell_type: str,
    donor: str | None = None,
    region: str | None = None,
    by: str | None = None,
    cells: PathLike | None = None,
    layer: str | None = None,
    max_zero: float = 0.75,
    rare_cells: int = 100,
    min_cells: int = 2,
    exclude_type: Sequence[str] = (),
    only: str | None = None,
    assay: str | None = None,
    age: str | None = None,
    disease: str | None = None,
    ontology: bool = True,
    licence: str | None = None,
    citation: str | None = None,
    seed: int = 0,
    block_values: int = BLOCK_VALUES,
    store: StoreLike = None,
) -> Item:
    """Add a data set to the draft, with its total RNA expression genes.

    Args:
        matrix: Raw counts: a file, a 10x folder or an AnnData object.
        cell_type: The column of cell labels, as `donor` is that of donors.
        region: Zeros are counted in each type of each region, and each region is also ranked.
        by: A column of conditions, each of which is also ranked.
        cells: A table with these columns, joined to the matrix by cell name.
        layer: Where the raw counts are, if the file has several.
        max_zero: A gene is ranked only if its share of zeros is below this in every group.
        rare_cells: A type of at most this many cells is one group over all regions.
        min_cells: Smaller types are excluded, as are those in `exclude_type`.
        only: `tregs` leaves out what markers and deconvolution need. `ranks` also leaves out
            stability and the sample of cells that panels and figures need.
        ontology: Whether to look the tissue up in UBERON.
        seed: Of the sample of cells and of the resamples.
        block_values: Stored values read at a time. It sets the memory used, never the result.
    """
    if only not in {None, "tregs", "ranks"}:
        raise InputError(f"--only is {only!r}. Choose tregs or ranks.")
    if min_cells < 2 or rare_cells < 0 or seed < 0:
        raise InputError("--min-cells must be at least 2, and --rare-cells and --seed at least 0.")
    given: dict[str, Any] = {"species": species, "tissue": tissue, "assay": assay, "age": age}
    given |= {"disease": disease, "max_zero": max_zero, "ontology": ontology}
    roles = {"cell_type": cell_type, "donor": donor, "region": region, "condition": by}
    columns = {role: column for role, column in roles.items() if column is not None}
    excluded = [exclude_type] if isinstance(exclude_type, str) else list(exclude_type)
    exclusions: dict[str, Any] = {"min_cells": min_cells, "exclude_type": excluded}
    settings = {"layer": layer, "rare_cells": rare_cells, "only": only, "seed": seed}
    with building(store) as build, ExitStack() as stack:
        if isinstance(matrix, str | os.PathLike) and (file := existing(matrix)).is_file():
            build.hashing.start(file)  # The other core is idle until the libraries have loaded.
        facts = checked_facts(name, **given)
        opened = stack.enter_context(open_matrix(matrix, layer, cells))
        parameters = given | columns | exclusions | settings
        staged = build.new_item("dataset", name, parameters, method_version=METHOD_VERSION)
        for path in opened.files:
            staged.add_source("matrix", path, licence=licence, citation=citation)
        if cells is not None:
            staged.add_source("cells", existing(cells))
        with load_atlas(opened, columns, block_values, build.scratch, **exclusions) as atlas:
            summaries = [] if only else [TypeSummaries(atlas)]
            riders = [gather for summary in summaries for gather in summary.gatherers]
            parts: dict[str, Parts] = {}
            for batch in subsets.batches(atlas, rare_cells):
                rankings = _filter(atlas, batch, max_zero, [] if parts else riders)
                parts |= _rank(staged, rankings, facts, None if only == "ranks" else seed)
            for summary in summaries:
                summary.add_tables(staged)
        add_subset_tables(staged, parts)
        _add_description(staged, atlas, facts, n_ranked=len(parts[WHOLE][TREGS]["rank"]))
    return build.items[0]


def _filter(
    atlas: Atlas, batch: list[subsets.Subset], max_zero: float, riders: list[Gatherer]
) -> list[Ranking]:
    filters = [GeneFilters(atlas, subset) for subset in batch]
    atlas.scan([*riders, *(g for each in filters for g in each.gatherers)], "Filtering genes")
    rankings = [Ranking(each, max_zero) for each in filters]
    for ranking in rankings:
        if not ranking.ranked.size:
            if ranking.subset.kind == WHOLE:
                raise InputError(ranking.why_none_pass())
            warn(f"{ranking.subset.name} has no ranking. {ranking.why_none_pass()}")
    return rankings


def _rank(
    staged: StagedItem, rankings: list[Ranking], facts: Facts, seed: int | None
) -> dict[str, Parts]:
    """Rank a batch of subsets. Given a seed, gather the whole data set's evidence on the way."""
    first = rankings[0]
    gatherers: list[Gatherer] = [ranking.gather for ranking in rankings if ranking.ranked.size]
    evidence = Evidence(first, seed) if first.subset.kind == WHOLE and seed is not None else None
    first.atlas.scan([*gatherers, evidence.gather] if evidence else gatherers, "Ranking genes")
    parts = {ranking.subset.name: ranking.parts(facts.tissue.label) for ranking in rankings}
    if evidence:
        parts[WHOLE][TREGS] = {**parts[WHOLE][TREGS], **evidence.add_tables(staged)}
        gene_ids, groups = first.genes["gene_id"].filter(first.is_top_half), first.subset.groups
        staged.add_table(PROPORTION_ZERO, zero_columns(first.zeros, groups.names, gene_ids))
    return parts


def _add_description(staged: StagedItem, atlas: Atlas, facts: Facts, n_ranked: int) -> None:
    types = atlas.cell_types
    is_used, donors = types.codes >= 0, atlas.labels.get("donor")
    facts.add_tables(
        staged,
        n_cells=is_used.sum(),
        n_cells_dropped=(~is_used).sum(),
        n_cell_types=len(types.names),
        n_donors=len(donors.names) if donors else None,
        n_genes=len(atlas.gene_ids),
        n_ranked=n_ranked,
    )
    note(
        f"{staged.name}: ranked {n_ranked:,} of {len(atlas.gene_ids):,} genes in "
        f"{is_used.sum():,} cells of {len(types.names)} types."
    )
