"""Commands that find the cell types in bulk samples."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from genefloor.commands.common.groups import app
from genefloor.commands.common.options import Dataset, Out, Release, Store, method_name
from genefloor.errors import SOME_FAILED, InputError

Bulk = Annotated[Path, Argument(metavar="BULK", help="Counts or TPM: gene id, then the samples.")]
Top = Annotated[int, Option(metavar="N", help="Markers for each type.")]
Linear = Annotated[bool, Option("--linear", help="The values look logged, but are not.")]


def _file(text: str) -> Any:
    return Option(metavar="FILE", help=text)


@app.command()
def deconvolve(
    dataset: Dataset,
    bulk: Bulk,
    method: Annotated[
        str,
        Option(metavar="M", parser=method_name, help="robust, music, bisque, dwls, scdc or nnls."),
    ] = "robust",
    genes: Annotated[
        str | None,
        Option(metavar="markers|all|FILE", help="Default: markers; for dwls, its own choice."),
    ] = None,
    top: Top = 25,
    rna_content: Annotated[
        Path | None, _file("Each type's RNA content. Default: its UMIs.")
    ] = None,
    content_column: Annotated[
        str | None, Option(metavar="COL", help="Its column, if not rna_content.")
    ] = None,
    fill_content: Annotated[
        bool, Option("--fill-content", help="Use UMIs, rescaled, for the types that it lacks.")
    ] = False,
    matrix: Annotated[Path | None, _file("The cell matrix, for Bisque's first scaling.")] = None,
    cells: Annotated[Path | None, _file("That matrix's labels, if they are apart.")] = None,
    matched: Annotated[
        bool | None, Option(help="Bisque learns from samples named as donors. Default: if it can.")
    ] = None,
    also: Annotated[
        list[str] | None, Option(metavar="DATASET", help="Another reference for scdc. Repeatable.")
    ] = None,
    linear: Linear = False,
    summary: Annotated[Path | None, _file("Also write each sample's fit.")] = None,
    covariates: Annotated[Path | None, _file("Also write cell fractions, a column a type.")] = None,
    markers_used: Annotated[Path | None, _file("Also write the markers that were fitted.")] = None,
    report: Annotated[Path | None, _file("Also write an HTML report.")] = None,
    sheet: Annotated[Path | None, _file("The samples' groups, for the report.")] = None,
    by: Annotated[
        list[str] | None, Option(metavar="COL", help="A column of the sheet. Repeatable.")
    ] = None,
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Estimate the cell and RNA fractions of bulk samples.

    Example: genefloor deconvolve simulated-brain bulk.tsv --out fractions.tsv --report report.html
    """
    from genefloor.commands.common.answers import answering, check_destinations, opened
    from genefloor.formats.results import result_format, write_table
    from genefloor.formats.sample_groups import read_sample_groups
    from genefloor.notes import collected_notes
    from genefloor.queries.deconvolution import Options, deconvolution

    if (sheet or by) and not report:
        raise InputError(
            "--sheet and --by group the samples of the report. Add --report FILE.html."
        )
    snapshot, tables = opened(store, release), [summary, covariates, markers_used]
    inputs = [bulk, rna_content, matrix, cells, sheet, Path(genes) if genes else None]
    check_destinations(snapshot, [out, report, *tables], inputs)
    for table in filter(None, [out, *tables]):
        result_format(table)
    options: dict[str, Any] = {"method": method, "genes": genes, "top": top, "linear": linear}
    options |= {"rna_content": rna_content, "content_column": content_column, "also": also or ()}
    options |= {"fill_content": fill_content, "matrix": matrix, "cells": cells, "matched": matched}
    with collected_notes() as notes:
        result = deconvolution(snapshot, dataset, bulk, **options)
        groups = read_sample_groups(sheet, by or (), result.bulk.samples)
    with answering(out) as write:
        if report:
            from genefloor.reports.deconvolution import report_of
            from genefloor.reports.pages import write_page

            write_page(report_of(snapshot, result, Options(**options), groups, notes), report)
        views = (result.summary, result.covariates, result.markers)
        for path, view in zip(tables, views, strict=True):
            if path:
                write_table(view(), path)
        write(result.fractions())
    if result.n_failed:
        raise Exit(SOME_FAILED)


@app.command()
def marker_scores(
    dataset: Dataset,
    bulk: Bulk,
    genes: Annotated[Path | None, _file("cell_type, gene_id and maybe weight; best first.")] = None,
    top: Top = 25,
    linear: Linear = False,
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Score samples by each type's markers, as Bisque does. Scores are not fractions.

    Example: genefloor marker-scores simulated-brain bulk.tsv
    """
    from genefloor.commands.common.answers import answer, opened
    from genefloor.queries.marker_scores import marker_scores

    snapshot = opened(store, release)
    rows = marker_scores(snapshot, dataset, bulk, genes=genes, top=top, linear=linear)
    answer(snapshot, rows, out, [bulk, genes])
    if {"no_counts", "looks_logged"} & set(rows["status"].to_pylist()):
        raise Exit(SOME_FAILED)


@app.command()
def self_test(
    dataset: Dataset,
    method: Annotated[
        list[str] | None,
        Option(metavar="M", parser=method_name, help="Only this method. Repeatable."),
    ] = None,
    top: Top = 25,
    mixtures: Annotated[int, Option(metavar="N", help="For each donor and scenario.")] = 6,
    seed: Annotated[int, Option(help="Of the simulated mixtures.")] = 0,
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Find the method that suits a reference, on simulated mixtures of held-out donors.

    Example: genefloor self-test simulated-brain
    """
    from genefloor.commands.common.answers import answer, opened
    from genefloor.queries.self_test import self_test

    snapshot = opened(store, release)
    rows = self_test(snapshot, dataset, method=method or (), top=top, mixtures=mixtures, seed=seed)
    answer(snapshot, rows, out)
