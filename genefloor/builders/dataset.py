"""A labelled single-cell matrix to a stored data set."""

from genefloor.builders.atlas import Atlas, load_atlas
from genefloor.builders.tregs import GeneFilters, Ranking
from genefloor.builders.type_summaries import TypeSummaries
from genefloor.errors import InputError
from genefloor.formats.cells import BLOCK_VALUES
from genefloor.formats.files import PathLike, existing
from genefloor.formats.matrices import open_matrix
from genefloor.notes import note
from genefloor.resource.building import StagedItem, building
from genefloor.resource.manifest import Item
from genefloor.resource.store import StoreLike
from genefloor.resource.tables.datasets import DATASET_GENES, DATASETS, TREGS

METHOD_VERSION = 1


def build_dataset(
    name: str,
    matrix: PathLike,
    *,
    species: str,
    tissue: str,
    cell_type: str,
    donor: str | None = None,
    layer: str | None = None,
    max_zero: float = 0.75,
    only: str | None = None,
    assay: str | None = None,
    age: str | None = None,
    disease: str | None = None,
    block_values: int = BLOCK_VALUES,
    store: StoreLike = None,
) -> Item:
    """Add a data set to the draft, with its total RNA expression genes.

    Args:
        cell_type: The column of cell labels, as `donor` is that of donors.
        layer: Where the raw counts are, if the file has several.
        max_zero: A gene is ranked only if its share of zeros is below this in every group.
        only: `tregs` leaves out the summaries that markers and deconvolution need.
        block_values: Stored values read at a time. It sets the memory used, never the result.
    """
    if not 0 < max_zero <= 1:
        raise InputError(f"--max-zero is {max_zero}, but must lie in (0, 1]. Write 75% as 0.75.")
    if only not in {None, "tregs"}:
        raise InputError(f"--only is {only!r}, but the one part that can be built alone is tregs.")
    if not species.strip() or not tissue.strip():
        raise InputError("Give the data set's --species and --tissue.")
    roles = {"cell_type": cell_type, "donor": donor}
    columns = {role: column for role, column in roles.items() if column is not None}
    facts = {"species": species, "tissue": tissue, "assay": assay, "age": age, "disease": disease}
    with building(store) as build, open_matrix(matrix, layer) as cells:
        parameters = {**facts, **columns, "layer": layer, "max_zero": max_zero, "only": only}
        staged = build.new_item("dataset", name, parameters, method_version=METHOD_VERSION)
        staged.add_source("matrix", existing(matrix))
        with load_atlas(cells, columns, block_values, build.scratch) as atlas:
            filters = GeneFilters(atlas, atlas.cell_types, atlas.cell_types)
            summaries = [] if only else [TypeSummaries(atlas)]
            riders = [gather for summary in summaries for gather in summary.gatherers]
            atlas.scan([*filters.gatherers, *riders], "Filtering genes")
            ranking = Ranking(filters, max_zero)
            atlas.scan([ranking.gather], "Ranking genes")
            for summary in summaries:
                summary.add_tables(staged)
        staged.add_table(DATASET_GENES, ranking.gene_columns("all"))
        staged.add_table(TREGS, ranking.treg_columns("all", tissue))
        _add_description(staged, atlas, **facts, max_zero=max_zero, n_ranked=ranking.ranked.size)
    return build.items[0]


def _add_description(staged: StagedItem, atlas: Atlas, **facts: object) -> None:
    types = atlas.cell_types
    is_used, donors = types.codes >= 0, atlas.labels.get("donor")
    staged.add_row(
        DATASETS,
        n_cells=is_used.sum(),
        n_cells_dropped=(~is_used).sum(),
        n_cell_types=len(types.names),
        n_donors=len(donors.names) if donors else None,
        n_genes=len(atlas.gene_ids),
        **facts,
    )
    note(
        f"{staged.name}: ranked {facts['n_ranked']:,} of {len(atlas.gene_ids):,} genes in "
        f"{is_used.sum():,} cells of {len(types.names)} types."
    )
