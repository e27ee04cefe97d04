"""Commands that build, import and export a species' regions."""

from pathlib import Path
from typing import Annotated

from typer import Option

from genefloor.commands.common.groups import build, export, imports
from genefloor.commands.common.options import (
    Jobs,
    Libraries,
    Release,
    Scheduler,
    Sheet,
    Species,
    Store,
    method_name,
)
from genefloor.notes import note

Transcripts = Annotated[
    list[Path] | None,
    Option(metavar="FA", help="Transcript sequences, for quantifying; may repeat."),
]
RegionSet = Annotated[
    str | None,
    Option(
        "--set",
        metavar="SET",
        help="candidates, reference or other. Default: the reference once it is built.",
    ),
]


@build.command("candidates")
def build_candidates(
    species: Species,
    genome: Annotated[Path, Option(metavar="FA", help="The genome, as FASTA.")],
    annotation: Annotated[Path, Option(metavar="GTF|GFF3", help="Its genes.")],
    transcripts: Annotated[
        list[Path] | None,
        Option(metavar="FA", help="Transcript sequences; may repeat. Default: spliced here."),
    ] = None,
    regions: Annotated[str, Option(metavar="RULE", help="centred or flanking.")] = "centred",
    aliases: Annotated[
        Path | None,
        Option(metavar="FILE", help="A row of names for each sequence, such as 1 and chr1."),
    ] = None,
    store: Store = None,
) -> None:
    """Find a species' candidate intergenic regions.

    Example: genefloor build candidates pike --genome pike.fa.gz --annotation pike.gtf.gz
    """
    from genefloor.builders.candidates import build_candidates

    build_candidates(
        species,
        genome=genome,
        annotation=annotation,
        transcripts=transcripts or (),
        regions=regions,
        aliases=aliases,
        store=store,
    )


@build.command("reference")
def build_reference(
    species: Species,
    libraries: Libraries = None,
    sheet: Sheet = None,
    curation: Annotated[
        str, Option(metavar="METHOD", parser=method_name, help="mixture, crossover or counts.")
    ] = "mixture",
    component: Annotated[
        int | None, Option(metavar="K", help="Keep regions up to this component's maximum.")
    ] = None,
    mitt: Annotated[
        float | None, Option(metavar="LOG2TPM", help="Keep regions up to this pooled log2 TPM.")
    ] = None,
    reason: Annotated[str | None, Option(help="Why; needed with --component or --mitt.")] = None,
    stability: Annotated[
        bool, Option("--stability", help="Repeat without each library and tissue.")
    ] = False,
    report: Annotated[Path | None, Option(metavar="F.html", help="Also write a report.")] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    store: Store = None,
) -> None:
    """Choose the reference regions, from libraries quantified against the candidates.

    Example: genefloor build reference pike --sheet libraries.csv
    """
    from genefloor.builders.reference import build_reference
    from genefloor.commands.common.answers import check_destinations
    from genefloor.executors import executor_for
    from genefloor.reports.call_outputs import check_report_name

    check_report_name(report)
    check_destinations(None, [report], [sheet, *(libraries or ())])
    with executor_for(jobs, scheduler) as executor:
        build_reference(
            species,
            libraries or (),
            sheet=sheet,
            curation=curation,
            component=component,
            mitt=mitt,
            reason=reason,
            stability=stability,
            executor=executor,
            store=store,
        )
    if report:
        export_curation(species, report, store, "draft")


@imports.command("reference")
def import_reference(
    species: Species,
    tx2gene: Annotated[Path | None, Option(metavar="FILE", help="BgeeCall's tx2gene.tsv.")] = None,
    biotypes: Annotated[
        Path | None, Option(metavar="FILE", help="BgeeCall's gene2biotype.tsv.")
    ] = None,
    regions: Annotated[Path | None, Option(metavar="FA", help="Or: a FASTA of regions.")] = None,
    annotation: Annotated[
        Path | None, Option(metavar="GTF|GFF3", help="With --regions: the genes.")
    ] = None,
    transcripts: Transcripts = None,
    candidates: Annotated[
        bool, Option("--candidates", help="The regions are candidates, still to be curated.")
    ] = False,
    store: Store = None,
) -> None:
    """Add a species from BgeeCall's tables, or from a published FASTA of regions.

    Example: genefloor import reference worm --regions 6239_intergenic.fa.gz --annotation worm.gtf
    """
    from genefloor.builders.imported_reference import import_reference

    import_reference(
        species,
        tx2gene=tx2gene,
        biotypes=biotypes,
        regions=regions,
        annotation=annotation,
        transcripts=transcripts or (),
        candidates=candidates,
        store=store,
    )


@imports.command("bgee")
def import_bgee(
    species: Species,
    annotation: Annotated[Path, Option(metavar="GTF|GFF3", help="The genes, on Bgee's assembly.")],
    transcripts: Transcripts = None,
    taxon: Annotated[
        int | None, Option(help="The NCBI taxon. Default: looked up from SPECIES.")
    ] = None,
    bgee_release: Annotated[
        str | None, Option(metavar="R", help="Such as 1.0, or community. Default: the newest.")
    ] = None,
    url: Annotated[
        str | None, Option("--url", metavar="URL", help="A mirror of Bgee's list of releases.")
    ] = None,
    sha256: Annotated[
        str | None, Option(metavar="HASH", help="The hash that the regions must have.")
    ] = None,
    store: Store = None,
) -> None:
    """Download the reference regions that Bgee curated for a species.

    Example: genefloor import bgee mouse --taxon 10090 --annotation genes.gtf --transcripts cdna.fa
    """
    from genefloor.builders.imported_reference import import_bgee

    import_bgee(
        species,
        annotation=annotation,
        transcripts=transcripts or (),
        taxon=taxon,
        bgee_release=bgee_release,
        url=url,
        sha256=sha256,
        store=store,
    )


@export.command("curation")
def export_curation(
    species: Species,
    out: Annotated[Path, Option("--out", "-o", metavar="F.html", help="The page to write.")],
    store: Store = None,
    release: Release = None,
) -> None:
    """Write the report on how a species' reference was chosen.

    Example: genefloor export curation pike --out curation.html
    """
    from genefloor.commands.common.answers import check_destinations, opened
    from genefloor.reports.call_outputs import check_report_name
    from genefloor.reports.curation import curation_page
    from genefloor.reports.pages import write_page

    check_report_name(out)
    snapshot = opened(store, release, building=species)
    check_destinations(snapshot, [out])
    write_page(curation_page(snapshot, species), out)
    note(f"Wrote {out}.")


@export.command("regions")
def export_regions(
    species: Species,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FILE", help="A .tsv, .bed, .gtf or .fa file.")
    ] = None,
    region_set: RegionSet = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Write a species' regions.

    Example: genefloor export regions pike --set other --out missing_genes.bed
    """
    from genefloor.commands.common.answers import answer, check_destinations, opened
    from genefloor.queries.regions import export_regions, regions

    snapshot = opened(store, release, building=species)
    if out is None:
        answer(snapshot, regions(snapshot, species, region_set), None)
    else:
        check_destinations(snapshot, [out])
        export_regions(snapshot, species, out, region_set)


@export.command("targets")
def export_targets(
    species: Species,
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="A .fa or .fa.gz file.")],
    region_set: RegionSet = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Write the transcripts and regions to index with kallisto or salmon.

    Example: genefloor export targets pike --out targets.fa.gz
    """
    from genefloor.commands.common.answers import check_destinations, opened
    from genefloor.queries.regions import export_targets

    snapshot = opened(store, release, building=species)
    check_destinations(snapshot, [out])
    export_targets(snapshot, species, out, region_set)
