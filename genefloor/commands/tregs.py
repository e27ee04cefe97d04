"""Commands about total RNA expression genes."""

from typing import Annotated

from typer import Argument, Option

from genefloor.commands.common.groups import app
from genefloor.commands.common.options import Out, Release, Store


@app.command()
def tregs(
    tissue: Annotated[str | None, Argument(metavar="[TISSUE]", help="Default: all.")] = None,
    species: Annotated[str | None, Option(help="Only this species.")] = None,
    dataset: Annotated[str | None, Option(help="Only this data set.")] = None,
    top: Annotated[int, Option(metavar="N", help="Genes from each ranking.")] = 10,
    every: Annotated[bool, Option("--all", help="List every ranked gene.")] = False,
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """List the best total RNA expression genes for a tissue.

    Example: genefloor tregs brain --top 20
    """
    from genefloor.commands.common.answers import answer, opened
    from genefloor.queries.tregs import tregs

    snapshot = opened(store, release)
    rows = tregs(snapshot, tissue, species=species, dataset=dataset, top=None if every else top)
    answer(snapshot, rows, out)
