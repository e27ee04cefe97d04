"""Commands that look things up by name."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from genefloor.commands.common.groups import app
from genefloor.commands.common.options import Out, Release, Store

OfSpecies = Annotated[str | None, Option(help="Only this species.")]


@app.command()
def genes(
    names: Annotated[
        list[str] | None, Argument(metavar="[GENE]...", help="Ids or symbols.")
    ] = None,
    file: Annotated[Path | None, Option("--file", metavar="FILE", help="A list of more.")] = None,
    species: OfSpecies = None,
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Say which gene each id or symbol means, and which are unknown or ambiguous.

    Example: genefloor genes sim3 SIMG0004 nonesuch
    """
    from genefloor.commands.common.answers import answer, opened
    from genefloor.formats.gene_lists import read_genes
    from genefloor.queries.genes import genes

    snapshot, wanted = opened(store, release), [*(names or ())]
    wanted += read_genes(file).names if file else []
    answer(snapshot, genes(snapshot, wanted, species=species), out, [file])


@app.command()
def gene(
    name: Annotated[str, Argument(metavar="GENE", help="An id or symbol.")],
    species: OfSpecies = None,
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Show where a gene is on, and where it is a TREG or a marker.

    Example: genefloor gene sim3
    """
    from genefloor.commands.common.answers import answer, opened
    from genefloor.queries.gene_roles import gene

    snapshot = opened(store, release)
    answer(snapshot, gene(snapshot, name, species=species), out)


@app.command()
def search(
    text: Annotated[str, Argument(metavar="TEXT", help="A part of a name or id.")],
    top: Annotated[int, Option(metavar="N", help="Matches of each kind.")] = 10,
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Find tissues, data sets, species and genes by a part of their name.

    Example: genefloor search brai
    """
    from genefloor.commands.common.answers import answer, opened
    from genefloor.queries.search import search

    snapshot = opened(store, release)
    answer(snapshot, search(snapshot, text, top=top), out)
