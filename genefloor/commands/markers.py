"""Commands about a data set's cell types and their markers."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from genefloor.commands.common.groups import app
from genefloor.commands.common.options import Dataset, Out, Release, Store, method_name
from genefloor.errors import InputError


@app.command()
def cell_types(
    dataset: Dataset, out: Out = None, store: Store = None, release: Release = None
) -> None:
    """List a data set's cell types, with their donors, RNA content and markers.

    Example: genefloor cell-types simulated-brain
    """
    from genefloor.commands.common.answers import answer, opened
    from genefloor.queries.signatures import cell_types

    snapshot = opened(store, release)
    answer(snapshot, cell_types(snapshot, dataset), out)


@app.command()
def markers(
    dataset: Annotated[
        str | None, Argument(metavar="[DATASET]", help="Without it, --gene searches them all.")
    ] = None,
    top: Annotated[int, Option(metavar="N", help="Markers for each type.")] = 25,
    every: Annotated[bool, Option("--all", help="List every ranked gene.")] = False,
    method: Annotated[
        str, Option(metavar="M", parser=method_name, help="mean-ratio or one-vs-all.")
    ] = "mean-ratio",
    adjust_donor: Annotated[
        bool, Option("--adjust-donor", help="Make the donor a covariate of one-vs-all.")
    ] = False,
    gene: Annotated[
        list[str] | None, Option(metavar="G", help="Only this id or symbol. Repeatable.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw each marker across types: .png, .svg, .pdf.")
    ] = None,
    heat_map: Annotated[Path | None, Option(metavar="FILE", help="Draw the whole set.")] = None,
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """List the genes that mark each cell type.

    Example: genefloor markers simulated-brain --top 5 --plot markers.png
    """
    from genefloor.commands.common.answers import answer, answering, check_destinations, opened
    from genefloor.queries.markers import marker_of, markers

    snapshot, most = opened(store, release), None if every else top
    check_destinations(snapshot, [out, plot, heat_map])
    if dataset is None:
        if not gene or plot or heat_map or adjust_donor or method != "mean-ratio":
            raise InputError("Name a data set, or give only --gene to see where it is a marker.")
        answer(snapshot, marker_of(snapshot, gene, top=most), out)
        return
    rows = markers(
        snapshot, dataset, top=most, method=method, adjust_donor=adjust_donor, gene=gene or ()
    )
    with answering(out) as write:
        if plot or heat_map:
            from genefloor.reports.figures import write_figure
            from genefloor.reports.markers import draw_heat_map, draw_markers

            for path, draw in ((plot, draw_markers), (heat_map, draw_heat_map)):
                if path:
                    write_figure(draw(snapshot, dataset, rows), path)
        write(rows)
