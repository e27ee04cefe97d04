"""A reference that was curated elsewhere."""

from typing import Any

from genefloor.builders.species import add_species_tables
from genefloor.errors import InputError, examples
from genefloor.formats.files import PathLike, existing
from genefloor.formats.gene_maps import read_biotypes, read_tx2gene
from genefloor.formats.regions import coordinates_of
from genefloor.notes import warn
from genefloor.resource.building import Build, StagedItem, building
from genefloor.resource.manifest import Item
from genefloor.resource.store import StoreLike
from genefloor.resource.tables.species import CURATION, REGIONS

METHOD_VERSION = 1


def import_reference(
    species: str,
    *,
    tx2gene: PathLike,
    biotypes: PathLike,
    candidates: bool = False,
    store: StoreLike = None,
) -> Item:
    """Add a species from BgeeCall's two tables. It has no sequences, so it cannot export targets.

    Their regions become the reference or, with `candidates`, wait for `build_reference`.
    """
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
