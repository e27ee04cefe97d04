"""Commands that build, import and export a species' regions."""

from pathlib import Path
from typing import Annotated

from typer import Option

from genefloor.commands.common.groups import build, export, imports
from genefloor.commands.common.options import Libraries, Release, Sheet, Species, Store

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
    regions: Annotated[str, Option(metavar="RULE", help="How regions are placed.")] = "centred",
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
        store=store,
    )


@build.command("reference")
def build_reference(
    species: Species,
    libraries: Libraries = None,
    sheet: Sheet = None,
    curation: Annotated[str, Option(metavar="METHOD", help="How to choose.")] = "mixture",
    component: Annotated[
        int | None, Option(metavar="K", help="Keep regions up to this component's maximum.")
    ] = None,
    mitt: Annotated[
        float | None, Option(metavar="LOG2TPM", help="Keep regions up to this pooled log2 TPM.")
    ] = None,
    reason: Annotated[str | None, Option(help="Why; needed with --component or --mitt.")] = None,
    store: Store = None,
) -> None:
    """Choose the reference regions, from libraries quantified against the candidates.

    Example: genefloor build reference pike --sheet libraries.csv
    """
    from genefloor.builders.reference import build_reference

    build_reference(
        species,
        libraries or (),
        sheet=sheet,
        curation=curation,
        component=component,
        mitt=mitt,
        reason=reason,
        store=store,
    )


@imports.command("reference")
def import_reference(
    species: Species,
    tx2gene: Annotated[Path, Option(metavar="FILE", help="BgeeCall's tx2gene.tsv.")],
    biotypes: Annotated[Path, Option(metavar="FILE", help="BgeeCall's gene2biotype.tsv.")],
    candidates: Annotated[
        bool, Option("--candidates", help="The regions are candidates, still to be curated.")
    ] = False,
    store: Store = None,
) -> None:
    """Add a species from BgeeCall's tables.

    Example: genefloor import reference worm --tx2gene tx2gene.tsv --biotypes gene2biotype.tsv
    """
    from genefloor.builders.imported_reference import import_reference

    import_reference(
        species, tx2gene=tx2gene, biotypes=biotypes, candidates=candidates, store=store
    )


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
