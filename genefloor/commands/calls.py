"""Commands that call genes present or absent."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from genefloor.commands.common.groups import app
from genefloor.commands.common.options import Libraries, Out, Release, Sheet, Species, Store

SOME_FAILED = 3


@app.command()
def call(
    species: Species,
    libraries: Libraries = None,
    sheet: Sheet = None,
    method: Annotated[str, Option(metavar="M", help="The test.")] = "pvalue",
    alpha: Annotated[float, Option(help="A gene is present at or below this p-value.")] = 0.05,
    summary: Annotated[
        Path | None, Option(metavar="FILE", help="Also write one row for each library.")
    ] = None,
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Call each gene present or absent in each library.

    Example: genefloor call pike liver/abundance.tsv --out calls.tsv --summary summary.tsv
    """
    from genefloor.commands.common.answers import answering, check_destinations, opened
    from genefloor.formats.libraries import find_libraries
    from genefloor.formats.results import result_format, write_table
    from genefloor.queries.calls import call_each, require_any_called, summary_table

    snapshot = opened(store, release)
    found = find_libraries(libraries or (), sheet)
    check_destinations(snapshot, [out, summary], [sheet, *(library.path for library in found)])
    if summary:
        result_format(summary)
    summaries = []
    with answering(out) as write:
        for result in call_each(snapshot, species, found, method=method, alpha=alpha):
            summaries.append(result.summary)
            if result.calls is not None:
                write(result.calls)
        if summary:
            write_table(summary_table(summaries), summary)
        require_any_called(summaries)
    if any(row["status"] != "ok" for row in summaries):
        raise Exit(SOME_FAILED)
