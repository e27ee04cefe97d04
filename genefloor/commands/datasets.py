"""Commands that add single-cell data sets."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from genefloor.commands.common.groups import build
from genefloor.commands.common.options import Store


@build.command("dataset")
def build_dataset(
    name: Annotated[str, Argument(metavar="NAME", help="A name for the data set.")],
    matrix: Annotated[Path, Argument(metavar="MATRIX", help="Raw counts, as h5ad.")],
    species: Annotated[str, Option(help="The species.")],
    tissue: Annotated[str, Option(help="The tissue.")],
    cell_type: Annotated[str, Option(metavar="COL", help="The column of cell types.")],
    donor: Annotated[str | None, Option(metavar="COL", help="The column of donors.")] = None,
    layer: Annotated[str | None, Option(help="X, raw or a layer. Default: the counts.")] = None,
    max_zero: Annotated[float, Option(help="Rank genes with a lower share of zeros.")] = 0.75,
    only: Annotated[str | None, Option(metavar="tregs", help="Store only TREGs.")] = None,
    assay: Annotated[str | None, Option(help="cells or nuclei.")] = None,
    age: Annotated[str | None, Option(help="The donors' age, such as adult.")] = None,
    disease: Annotated[str | None, Option(help="The donors' disease, or normal.")] = None,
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
        layer=layer,
        max_zero=max_zero,
        only=only,
        assay=assay,
        age=age,
        disease=disease,
        store=store,
    )
