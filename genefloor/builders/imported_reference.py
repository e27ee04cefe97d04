"""A reference that was curated elsewhere."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from genefloor.builders.candidates import primary_loci
from genefloor.builders.published_regions import copy_fitting_regions
from genefloor.builders.species import Transcriptome, add_species_tables, existing_files
from genefloor.errors import InputError, examples
from genefloor.formats.bgee_site import CITATION, regions_url
from genefloor.formats.downloads import download
from genefloor.formats.files import PathLike, existing
from genefloor.formats.gene_maps import read_biotypes, read_tx2gene
from genefloor.formats.regions import coordinates_of
from genefloor.notes import note, warn
from genefloor.resource.building import Build, StagedItem, building
from genefloor.resource.manifest import Item
from genefloor.resource.store import StoreLike
from genefloor.resource.tables.species import CURATION, REGIONS

METHOD_VERSION = 1


def import_reference(
    species: str,
    *,
    tx2gene: PathLike | None = None,
    biotypes: PathLike | None = None,
    regions: PathLike | None = None,
    annotation: PathLike | None = None,
    transcripts: PathLike | Sequence[PathLike] = (),
    candidates: bool = False,
    store: StoreLike = None,
) -> Item:
    """Add a species from BgeeCall's two tables, or from a region FASTA and an annotation.

    The regions become the reference or, with `candidates`, wait for `build_reference`. Only with
    `regions` and `transcripts` are there sequences, which `export targets` and `quantify` need.
    """
    if tx2gene and biotypes and not (regions or annotation or transcripts):
        return _import_tables(species, tx2gene, biotypes, candidates, store)
    if not (regions and annotation) or tx2gene or biotypes:
        raise InputError("Give either --tx2gene and --biotypes, or --regions and --annotation.")
    with building(store) as build:
        _stage_fasta(
            build,
            species,
            existing(regions),
            existing(annotation),
            existing_files(transcripts),
            candidates,
        )
    return build.items[-1]


def import_bgee(
    species: str,
    *,
    annotation: PathLike,
    transcripts: PathLike | Sequence[PathLike] = (),
    taxon: int | None = None,
    bgee_release: str | None = None,
    url: str | None = None,
    sha256: str | None = None,
    store: StoreLike = None,
) -> Item:
    """Download the reference regions that Bgee curated, and add them with your annotation.

    Args:
        taxon: The NCBI taxon. Default: `species`, as a taxon or a name in Bgee's list.
        bgee_release: Such as 1.0, or community. Default: the first in Bgee's list.
        url: A mirror of that list, or of the community's records.
        sha256: The hash that the FASTA must have; Bgee publishes none.
    """
    annotation, transcript_files = existing(annotation), existing_files(transcripts)
    with building(store) as build:
        address = regions_url(str(taxon or species), bgee_release, url, build.scratch)
        note(f"Downloading {address}.")
        regions = download(address, build.scratch, sha256=sha256)
        source = {"name": address.rpartition("/")[2], "url": address, "citation": CITATION}
        source |= {} if bgee_release == "community" else {"licence": "CC0-1.0"}
        _stage_fasta(build, species, regions, annotation, transcript_files, False, **source)
    return build.items[-1]


def _stage_fasta(
    build: Build,
    species: str,
    regions: Path,
    annotation: Path,
    transcripts: list[Path],
    candidates: bool,
    **source: str,
) -> None:
    parameters = {"regions": "imported", "candidates": candidates}
    staged = build.new_item("candidates", species, parameters, method_version=METHOD_VERSION)
    staged.add_source("regions", regions, **source)
    staged.add_source("annotation", annotation)
    loci = primary_loci(annotation)
    with staged.add_file("regions", ".fa.gz") as stream:
        columns = copy_fitting_regions(regions, loci, annotation, stream)
    transcriptome = Transcriptome(loci)
    if transcripts:
        for path in transcripts:
            staged.add_source("transcripts", path)
        with staged.add_file("transcripts", ".fa.gz") as stream:
            transcriptome.copy(transcripts, stream)
    add_species_tables(
        staged,
        "imported",
        transcriptome.gene_columns(),
        transcriptome.transcript_columns(),
        columns,
    )
    if not candidates:
        _keep_all(build, staged, columns)


def _import_tables(
    species: str, tx2gene: PathLike, biotypes: PathLike, candidates: bool, store: StoreLike
) -> Item:
    tx2gene, biotypes = existing(tx2gene), existing(biotypes)
    gene_of, (biotype_of, region_ids) = read_tx2gene(tx2gene), read_biotypes(biotypes)
    regions = [target for target, gene in gene_of.items() if gene in region_ids]
    transcripts = {target: gene for target, gene in gene_of.items() if gene in biotype_of}
    if not regions or not transcripts:
        raise InputError(
            f"{tx2gene} has {len(regions):,} targets that {biotypes} calls intergenic and "
            f"{len(transcripts):,} that it calls genic (its genes: {examples(gene_of.values())}; "
            f"theirs: {examples(biotype_of)}). Give the two tables of one BgeeCall index."
        )
    if n_unknown := len(gene_of) - len(regions) - len(transcripts):
        warn(f"Left out {n_unknown:,} targets of {tx2gene} whose gene is not in {biotypes}.")
    with building(store) as build:
        parameters = {"regions": "imported", "candidates": candidates}
        staged = build.new_item("candidates", species, parameters, method_version=METHOD_VERSION)
        staged.add_source("tx2gene", tx2gene)
        staged.add_source("biotypes", biotypes)
        genes = sorted(set(transcripts.values()))
        places = zip(*map(coordinates_of, regions), strict=True)
        columns: dict[str, list[Any]] = {"region_id": regions}
        columns |= dict(zip(("sequence", "start", "end"), map(list, places), strict=True))
        add_species_tables(
            staged,
            "imported",
            {"gene_id": genes, "biotype": [biotype_of[gene] for gene in genes]},
            {"transcript_id": list(transcripts), "gene_id": list(transcripts.values())},
            columns,
        )
        if not candidates:
            _keep_all(build, staged, columns)
    return build.items[-1]


def _keep_all(build: Build, candidates: StagedItem, regions: dict[str, list[Any]]) -> None:
    """Stage a reference that is every one of the candidates."""
    staged = build.new_item(
        "reference",
        candidates.name,
        {"curation": "imported"},
        method_version=METHOD_VERSION,
        built_on=candidates.item,
    )
    n_regions = len(regions["region_id"])
    staged.add_table(REGIONS, regions | {"is_reference": [True] * n_regions})
    staged.add_row(CURATION, curation="imported", n_reference=n_regions)
