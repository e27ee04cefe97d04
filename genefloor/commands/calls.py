"""Commands that call genes present or absent, and merge, store and score the calls."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from genefloor.commands.common.groups import app, build
from genefloor.commands.common.options import (
    Jobs,
    Libraries,
    Out,
    Release,
    Scheduler,
    Sheet,
    Species,
    Store,
    method_name,
)
from genefloor.errors import SOME_FAILED
from genefloor.notes import note

Method = Annotated[
    str,
    Option(
        metavar="M",
        parser=method_name,
        help="pvalue, qvalue, ratio, bgeecall or counts; without background, zfpkm or tpm.",
    ),
]
Alpha = Annotated[float, Option(help="A gene is present at or below this p-value or q-value.")]
Correction = Annotated[
    str | None, Option(metavar="bh|bonferroni", parser=method_name, help="Correct across genes.")
]
Cutoff = Annotated[float | None, Option(help="The threshold of zfpkm (-3) or tpm (1).")]
Protocol = Annotated[
    str | None,
    Option(
        metavar="P",
        help="polyA, ribo-minus, lncRNA, miRNA or circRNA: what it cannot capture is not "
        "assessable.",
    ),
]
Calls = Annotated[list[Path], Argument(metavar="CALLS...", help="Files from `call --out`.")]
By = Annotated[
    list[str] | None, Option(metavar="COL", help="A column that makes a condition; may repeat.")
]
Bgeecall = Annotated[Path | None, Option(metavar="DIR", help="Also write BgeeCall's own files.")]


@app.command()
def call(
    species: Species,
    libraries: Libraries = None,
    sheet: Sheet = None,
    method: Method = "pvalue",
    alpha: Alpha = 0.05,
    correction: Correction = None,
    cutoff: Cutoff = None,
    level: Annotated[str, Option(metavar="gene|transcript", help="What is called.")] = "gene",
    protocol: Protocol = None,
    summary: Annotated[
        Path | None, Option(metavar="FILE", help="Also write one row for each library.")
    ] = None,
    matrix: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the calls as genes by libraries.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="F.html", help="Also write a report.")] = None,
    multiqc: Annotated[
        Path | None, Option(metavar="F_mqc.json", help="Also write metrics for MultiQC.")
    ] = None,
    bgeecall: Bgeecall = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check every library and print the summary; write nothing.")
    ] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Call each gene present or absent in each library.

    Example: genefloor call pike --sheet libraries.csv --out calls.tsv --report report.html
    """
    from genefloor.commands.common.answers import answer, answering, check_destinations, opened
    from genefloor.executors import executor_for
    from genefloor.queries.calls import check_libraries
    from genefloor.reports.call_outputs import write_calls

    snapshot = opened(store, release)
    files: dict[str, Any] = {
        "summary": summary,
        "matrix": matrix,
        "multiqc": multiqc,
        "report": report,
    }
    check_destinations(snapshot, [out, *files.values()])
    with executor_for(jobs, scheduler) as executor:
        call_into: Callable[..., Any] = partial(
            check_libraries if dry_run else write_calls,
            snapshot,
            species,
            libraries or (),
            sheet=sheet,
            method=method,
            alpha=alpha,
            correction=correction,
            cutoff=cutoff,
            level=level,
            protocol=protocol,
            executor=executor,
        )
        if dry_run:
            answer(snapshot, rows := call_into(), None)
        else:
            with nullcontext(out) if out else answering(None) as destination:
                rows = call_into(out=destination, bgeecall=bgeecall, **files)
            for path in filter(None, [out, *files.values(), bgeecall]):
                note(f"Wrote {path}.")
    if "failed" in rows["status"].to_pylist():
        raise Exit(SOME_FAILED)


@app.command("call-cells")
def call_cells(
    species: Species,
    matrix: Annotated[
        Path,
        Argument(metavar="MATRIX", help="UMIs of genes and regions: h5ad, 10x, loom or a table."),
    ],
    cell_type: Annotated[str, Option(metavar="COL", help="The column of cell types.")],
    sample: Annotated[str | None, Option(metavar="COL", help="The column of samples.")] = None,
    cells: Annotated[
        Path | None, Option(metavar="FILE", help="A table of the cells' labels.")
    ] = None,
    layer: Annotated[str | None, Option(metavar="NAME", help="Where the counts are.")] = None,
    method: Method = "pvalue",
    alpha: Alpha = 0.05,
    correction: Correction = None,
    cutoff: Cutoff = None,
    protocol: Protocol = None,
    min_umis: Annotated[int, Option(help="A population with fewer is not assessable.")] = 10_000,
    h5ad: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a copy of the input with the calls.")
    ] = None,
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Pool single cells by sample and cell type, and call each population.

    Example: genefloor call-cells pike cells.h5ad --cell-type type --sample donor --out calls.tsv
    """
    from genefloor.commands.common.answers import answering, check_destinations, opened
    from genefloor.queries.cell_calls import call_cells

    snapshot = opened(store, release)
    check_destinations(snapshot, [out, h5ad], [matrix, cells])
    with answering(out) as write:
        write(
            call_cells(
                snapshot,
                species,
                matrix,
                cell_type=cell_type,
                sample=sample,
                cells=cells,
                layer=layer,
                method=method,
                alpha=alpha,
                correction=correction,
                cutoff=cutoff,
                protocol=protocol,
                min_umis=min_umis,
                h5ad=h5ad,
            )
        )


@app.command()
def merge(
    calls: Calls,
    sheet: Sheet = None,
    by: By = None,
    method: Annotated[
        str | None,
        Option(
            metavar="M",
            parser=method_name,
            help="bh, fdr-inverse, combined, mean or median. Default: by the calls.",
        ),
    ] = None,
    alpha: Alpha = 0.05,
    weights: Annotated[
        str | None, Option(metavar="COL", help="The sheet's weights, for mean or median.")
    ] = None,
    species: Annotated[str | None, Option(help="For combined, if several species fit.")] = None,
    bgeecall: Bgeecall = None,
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Merge libraries' calls into one call for each gene and condition.

    Example: genefloor merge calls.tsv --sheet libraries.csv --by tissue --out merged.tsv
    """
    from genefloor.commands.common.answers import answering, check_destinations, opened
    from genefloor.formats.bgeecall import write_merged
    from genefloor.formats.libraries import listed_files
    from genefloor.queries.merge import merge

    check_destinations(None, [out], [*calls, sheet, *listed_files(sheet)])
    with answering(out) as write:
        merged = merge(
            lambda: opened(store, release),
            calls,
            sheet=sheet,
            by=by or (),
            method=method,
            alpha=alpha,
            weights=weights,
            species=species,
        )
        if bgeecall:
            write_merged(bgeecall, merged, alpha)
        write(merged)


@app.command()
def evaluate(
    calls: Calls,
    truth: Annotated[
        Path, Option(metavar="FILE", help="A table of gene_id and truth, or a column a library.")
    ],
    column: Annotated[str | None, Option(metavar="COL", help="The column of the truth.")] = None,
    roc: Annotated[Path | None, Option(metavar="F.png", help="Also draw the ROC curves.")] = None,
    out: Out = None,
) -> None:
    """Score calls against genes known to be on or off.

    Example: genefloor evaluate calls.tsv --truth truth.tsv --roc roc.png
    """
    from genefloor.commands.common.answers import answering, check_destinations
    from genefloor.reports.evaluation import evaluate

    check_destinations(None, [out, roc], [*calls, truth])
    with answering(out) as write:
        write(evaluate(calls, truth=truth, column=column, roc=roc))


@app.command()
def expressed(
    species: Species,
    gene: Annotated[
        list[str] | None, Option(metavar="G", help="An id or symbol; may repeat.")
    ] = None,
    tissue: Annotated[str | None, Option(metavar="T", help="Only this tissue.")] = None,
    every: Annotated[
        bool, Option("--all", help="List the genes that are not present too.")
    ] = False,
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Show where a gene is on, or what is on in a tissue, from the stored calls.

    Example: genefloor expressed pike --gene alb
    """
    from genefloor.commands.common.answers import answer, opened
    from genefloor.queries.expressed import expressed

    snapshot = opened(store, release)
    answer(snapshot, expressed(snapshot, species, gene=gene or (), tissue=tissue, all=every), out)


@build.command("calls")
def build_calls(
    species: Species,
    sheet: Annotated[Path, Option(metavar="FILE", help="A table of library, path and tissue.")],
    by: By = None,
    method: Method = "pvalue",
    merge: Annotated[
        str | None, Option(metavar="M", parser=method_name, help="As `merge --method`.")
    ] = None,
    alpha: Alpha = 0.05,
    protocol: Protocol = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    store: Store = None,
) -> None:
    """Store calls for each tissue and condition.

    Example: genefloor build calls pike --sheet libraries.csv --by sex
    """
    from genefloor.builders.stored_calls import build_calls
    from genefloor.executors import executor_for

    with executor_for(jobs, scheduler) as executor:
        item = build_calls(
            species,
            sheet=sheet,
            by=by or (),
            method=method,
            merge=merge,
            alpha=alpha,
            protocol=protocol,
            executor=executor,
            store=store,
        )
    if item.parameters["failed"]:
        raise Exit(SOME_FAILED)


@app.command()
def quantify(
    species: Species,
    sheet: Annotated[
        Path, Option(metavar="FILE", help="A table of library, fastq_1 and, for pairs, fastq_2.")
    ],
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="The folder for the results.")],
    region_set: Annotated[
        str | None,
        Option(
            "--set",
            metavar="SET",
            help="candidates or reference. Default: the reference once built.",
        ),
    ] = None,
    index_cache: Annotated[
        Path | None, Option(metavar="DIR", help="Where indexes are kept. Default: in --out.")
    ] = None,
    threads: Annotated[int | None, Option(help="Threads for each run of kallisto.")] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Quantify FASTQ files with kallisto, against the transcripts and regions.

    Example: genefloor quantify pike --sheet reads.csv --out quantified
    """
    from genefloor.builders.quantify import quantify
    from genefloor.commands.common.answers import answer
    from genefloor.executors import executor_for
    from genefloor.parallel import thread_count

    if threads is None and jobs and not scheduler:
        threads = max(1, thread_count() // jobs)
    with executor_for(jobs, scheduler) as executor:
        rows = quantify(
            species,
            sheet=sheet,
            out=out,
            set=region_set,
            index_cache=index_cache,
            threads=threads,
            executor=executor,
            store=store,
            release=release,
        )
    answer(None, rows, None)
    if "failed" in rows["status"].to_pylist():
        raise Exit(SOME_FAILED)
