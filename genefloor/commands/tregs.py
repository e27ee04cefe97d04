"""Commands about total RNA expression genes."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from genefloor.commands.common.groups import app
from genefloor.commands.common.options import Dataset, Out, Release, Store
from genefloor.errors import InputError
from genefloor.formats.pairs import pairs
from genefloor.notes import note

MaxCount = Annotated[float | None, Option(help="Skip genes with a higher mean count in a cell.")]


@app.command()
def tregs(
    tissue: Annotated[
        str | None, Argument(metavar="[TISSUE]", help="A name or UBERON id. Default: all.")
    ] = None,
    species: Annotated[str | None, Option(help="Only this species.")] = None,
    dataset: Annotated[str | None, Option(help="Only this data set.")] = None,
    top: Annotated[int, Option(metavar="N", help="Genes from each ranking.")] = 10,
    every: Annotated[bool, Option("--all", help="List every ranked gene.")] = False,
    gene: Annotated[list[str] | None, Option(help="Say how this gene fared, and why.")] = None,
    assay: Annotated[str | None, Option(help="Only cells, or only nuclei.")] = None,
    age: Annotated[str | None, Option(help="Only data sets of this age.")] = None,
    disease: Annotated[str | None, Option(help="Only data sets of this disease.")] = None,
    cell_type: Annotated[list[str] | None, Option(help="Only data sets with this type.")] = None,
    subset: Annotated[str | None, Option(help="Only `all`, or this region or condition.")] = None,
    shared: Annotated[
        bool, Option("--shared", help="List the genes in the top N of every region or condition.")
    ] = False,
    max_count: MaxCount = None,
    evidence: Annotated[
        bool, Option("--evidence", help="Add columns on stability, abundance and slope.")
    ] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write the data set's report.")
    ] = None,
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """List the best total RNA expression genes for a tissue.

    Example: genefloor tregs brain --top 20
    """
    from genefloor.commands.common.answers import answer, check_destinations, opened
    from genefloor.queries.tregs import tregs

    snapshot = opened(store, release)
    check_destinations(snapshot, [out, report])
    rows = tregs(
        snapshot,
        tissue,
        species=species,
        dataset=dataset,
        top=top,
        all=every,
        gene=gene or (),
        assay=assay,
        age=age,
        disease=disease,
        cell_type=cell_type or (),
        subset=subset,
        shared=shared,
        max_count=max_count,
        evidence=evidence,
    )
    names = set(rows["dataset"].to_pylist()) if report else set()
    if len(names) > 1:
        raise InputError("Several data sets fit, but a report is of one. Choose with --dataset.")
    answer(snapshot, rows, out)
    if names:
        from genefloor.reports.treg_report import treg_report

        treg_report(snapshot, names.pop(), report)
        note(f"Wrote {report}.")


@app.command("treg-evidence")
def treg_evidence(
    dataset: Dataset,
    what: Annotated[
        str, Argument(metavar="[cutoffs|groups|zeros|genes|types|left-out|subsets]")
    ] = "cutoffs",
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Show a table behind a ranking, such as the genes that pass at each cutoff.

    Example: genefloor treg-evidence cortex cutoffs
    """
    from genefloor.commands.common.answers import answer, opened
    from genefloor.queries.tregs import treg_evidence

    snapshot = opened(store, release)
    answer(snapshot, treg_evidence(snapshot, dataset, what), out)


@app.command()
def panel(
    dataset: Dataset,
    size: Annotated[int, Option(help="Genes in the panel.")] = 3,
    probes: Annotated[Path | None, Option(metavar="FILE", help="Genes to choose from.")] = None,
    max_count: MaxCount = None,
    split: Annotated[
        str | None, Option(metavar="donors|cells", help="What to hold out. Default: donors.")
    ] = None,
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Pick the few genes whose sum best tracks total RNA.

    Example: genefloor panel cortex --size 3 --probes in_stock.txt
    """
    from genefloor.commands.common.answers import answer, opened
    from genefloor.queries.panels import panel

    snapshot = opened(store, release)
    rows = panel(snapshot, dataset, size=size, probes=probes, max_count=max_count, split=split)
    answer(snapshot, rows, out, [probes])


@app.command()
def enrich(
    genes: Annotated[Path, Argument(metavar="GENES", help="A list, or a table from `tregs`.")],
    sets: Annotated[list[Path], Option(metavar="GMT", help="Gene sets, such as GO or KEGG.")],
    universe: Annotated[
        Path | None, Option(metavar="FILE", help="The genes that could have been listed.")
    ] = None,
    dataset: Annotated[str | None, Option(help="Use its top-half genes as the universe.")] = None,
    min_size: Annotated[int, Option(help="Skip smaller sets.")] = 10,
    max_size: Annotated[int, Option(help="Skip larger sets.")] = 500,
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Test gene sets for more of a list's genes than chance would give.

    Example: genefloor enrich top50.tsv --sets go_bp.gmt
    """
    from genefloor.commands.common.answers import answer, opened
    from genefloor.queries.enrichment import enrich

    snapshot = opened(store, release)
    rows = enrich(
        snapshot,
        genes,
        sets=sets,
        universe=universe,
        dataset=dataset,
        min_size=min_size,
        max_size=max_size,
    )
    answer(snapshot, rows, out, [genes, universe, *sets])


@app.command()
def puncta(
    exports: Annotated[list[Path], Argument(metavar="EXPORT...", help="HALO's object data.")],
    gene: Annotated[str, Option(help="The gene whose puncta are counted.")],
    marker: Annotated[
        list[str], Option(metavar="TYPE=GENE", help="Each type's marker, in the trend's order.")
    ],
    channel: Annotated[
        list[str] | None, Option(metavar="GENE=COLUMN", help="A gene's column or dye.")
    ] = None,
    exclude: Annotated[Path | None, Option(metavar="FILE", help="Rectangles to exclude.")] = None,
    dataset: Annotated[str | None, Option(help="Add the trend of its total counts.")] = None,
    subset: Annotated[str, Option(help="The data set's region or condition.")] = "all",
    min_copies: Annotated[int, Option(help="Puncta that make a marker positive.")] = 1,
    expressing: Annotated[
        str | None, Option(metavar="COLUMN", help="HALO's 0/1 phenotype for the gene.")
    ] = None,
    rna_content: Annotated[
        Path | None, Option(metavar="FILE", help="Also write RNA content for `deconvolve`.")
    ] = None,
    figure: Annotated[
        Path | None, Option(metavar="FILE", help="Also draw, to .png, .svg or .pdf.")
    ] = None,
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Summarise a pilot's puncta by cell type, and their trend.

    Example: genefloor puncta slide.csv --gene AKT3 --marker Excit=SLC17A7 --marker Oligo=MBP
    """
    from genefloor.commands.common.answers import answer, check_destinations, opened
    from genefloor.formats.results import result_format, write_table
    from genefloor.queries import puncta as query
    from genefloor.queries.nuclei import Staining, read_nuclei

    snapshot = opened(store, release)
    check_destinations(snapshot, [out, rna_content, figure], [*exports, exclude])
    for path in filter(None, (out, rna_content)):
        result_format(path)
    staining = Staining(
        gene=gene,
        marker=pairs("--marker", marker, "TYPE=GENE"),
        channel=pairs("--channel", channel, "GENE=COLUMN"),
        min_copies=min_copies,
        expressing=expressing,
    )
    nuclei = read_nuclei(exports, staining, exclude)
    rows = query.summarise(snapshot, nuclei, dataset, subset)
    content = query.rna_content(rows) if rna_content else None
    if figure:
        from genefloor.reports.figures import write_figure
        from genefloor.reports.puncta_figure import puncta_figure

        write_figure(puncta_figure(nuclei, rows), figure)
        note(f"Wrote {figure}.")
    if rna_content:
        write_table(content, rna_content)
        note(f"Wrote {rna_content}.")
    answer(snapshot, rows, out)
