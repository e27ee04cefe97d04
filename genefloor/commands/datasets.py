"""Commands that add single-cell data sets."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from genefloor.commands.common.groups import build, imports
from genefloor.commands.common.options import Store

Name = Annotated[str, Argument(metavar="NAME", help="A name for the data set.")]
Species = Annotated[str, Option(help="The species.")]
Tissue = Annotated[str, Option(help="A UBERON label, synonym or id; or free text.")]
Ontology = Annotated[bool, Option(help="Look the tissue up in UBERON, which covers animals.")]
MaxZero = Annotated[float, Option(help="Ranked genes have a lower share of zeros.")]
Assay = Annotated[str | None, Option(help="cells or nuclei.")]
Age = Annotated[str | None, Option(help="The donors' age, such as adult.")]
Disease = Annotated[str | None, Option(help="The donors' disease, or normal.")]
Licence = Annotated[str | None, Option(help="The data's licence.")]
Citation = Annotated[str | None, Option(help="How to cite the data.")]


@build.command("dataset")
def build_dataset(
    name: Name,
    matrix: Annotated[
        Path, Argument(metavar="MATRIX", help="Raw counts: h5ad, loom, 10x or a delimited table.")
    ],
    species: Species,
    tissue: Tissue,
    cell_type: Annotated[str, Option(metavar="COL", help="The column of cell types.")],
    donor: Annotated[str | None, Option(metavar="COL", help="The column of donors.")] = None,
    region: Annotated[
        str | None, Option(metavar="COL", help="Count zeros by type and region; rank each region.")
    ] = None,
    by: Annotated[str | None, Option(metavar="COL", help="Also rank each condition.")] = None,
    cells: Annotated[Path | None, Option(metavar="FILE", help="Labels, by cell name.")] = None,
    layer: Annotated[str | None, Option(help="X, raw, a layer or a 10x genome.")] = None,
    max_zero: MaxZero = 0.75,
    rare_cells: Annotated[int, Option(help="Pool types this small over regions.")] = 100,
    min_cells: Annotated[int, Option(help="Exclude smaller types.")] = 2,
    exclude_type: Annotated[list[str] | None, Option(help="Exclude this cell type.")] = None,
    only: Annotated[
        str | None,
        Option(metavar="tregs|ranks", help="Store only TREGs; ranks also skips their evidence."),
    ] = None,
    assay: Assay = None,
    age: Age = None,
    disease: Disease = None,
    ontology: Ontology = True,
    licence: Licence = None,
    citation: Citation = None,
    seed: Annotated[int, Option(help="Of the sample of cells and the resamples.")] = 0,
    store: Store = None,
) -> None:
    """Summarise a single-cell matrix and rank its total RNA expression genes.

    Example: genefloor build dataset cortex cells.h5ad --species human --tissue brain
    --cell-type cell_type
    """
    from genefloor.builders.dataset import build_dataset

    build_dataset(
        name,
        matrix,
        species=species,
        tissue=tissue,
        cell_type=cell_type,
        donor=donor,
        region=region,
        by=by,
        cells=cells,
        layer=layer,
        max_zero=max_zero,
        rare_cells=rare_cells,
        min_cells=min_cells,
        exclude_type=exclude_type or (),
        only=only,
        assay=assay,
        age=age,
        disease=disease,
        ontology=ontology,
        licence=licence,
        citation=citation,
        seed=seed,
        store=store,
    )


@imports.command("tregs")
def import_tregs(
    name: Name,
    table: Annotated[Path, Argument(metavar="TABLE", help="Genes with PREFIX.rank_invar columns.")],
    species: Species,
    tissue: Tissue,
    prefix: Annotated[str, Option(help="That of the whole data set's columns.")] = "ALL",
    flag: Annotated[
        list[str] | None, Option(metavar="GENE=FLAG", help="Such as MALAT1=too_abundant.")
    ] = None,
    zeros: Annotated[Path | None, Option(metavar="FILE", help="Proportion zero by group.")] = None,
    association: Annotated[
        Path | None, Option(metavar="FILE", help="limma's table against total RNA.")
    ] = None,
    max_zero: MaxZero = 0.75,
    assay: Assay = None,
    age: Age = None,
    disease: Disease = None,
    ontology: Ontology = True,
    licence: Licence = None,
    citation: Citation = None,
    store: Store = None,
) -> None:
    """Add a published ranking of total RNA expression genes, with its regions.

    Example: genefloor import tregs tran gene_metrics_ALLregions.csv --species human --tissue brain
    """
    from genefloor.builders.imported_tregs import import_tregs

    import_tregs(
        name,
        table,
        species=species,
        tissue=tissue,
        prefix=prefix,
        flag=flag,
        zeros=zeros,
        association=association,
        max_zero=max_zero,
        assay=assay,
        age=age,
        disease=disease,
        ontology=ontology,
        licence=licence,
        citation=citation,
        store=store,
    )
