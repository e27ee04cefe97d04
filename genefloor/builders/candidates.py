"""Genome and annotation to candidate intergenic regions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from genefloor.builders.species import Transcriptome, add_species_tables, existing_files
from genefloor.errors import InputError, examples
from genefloor.formats.annotation import Locus, read_annotation
from genefloor.formats.fasta import bases_between, read_fasta, write_record
from genefloor.formats.files import PathLike, existing
from genefloor.formats.regions import region_id
from genefloor.methods.regions import (
    RegionRules,
    base_shares,
    centred_regions,
    flanking_regions,
    gaps_between,
    pieces_between_n_runs,
)
from genefloor.notes import note, progress, warn
from genefloor.resource.building import building
from genefloor.resource.manifest import Item
from genefloor.resource.store import StoreLike
from genefloor.resource.tables.species import CANDIDATE_FILTERS

METHOD_VERSION = 1
REGION_RULES = ("centred", "flanking")

# Patches and alternate haplotypes repeat the primary assembly, as Ensembl and UCSC name them.
_NOT_PRIMARY = re.compile(r"(?i:patch)|^(CHR_)?HSCHR|^CHR_(HG|MG|MM)|_(alt|fix|hap\d+)$")


def build_candidates(
    species: str,
    *,
    genome: PathLike,
    annotation: PathLike,
    transcripts: PathLike | Sequence[PathLike] = (),
    regions: str = "centred",
    store: StoreLike = None,
) -> Item:
    """Add a species to the draft: its genes, transcripts and candidate regions, with sequences.

    The genome is read one sequence at a time. Without `transcripts`, they are spliced from it.
    """
    if regions not in REGION_RULES:
        raise InputError(f"There are no {regions!r} regions. Use {' or '.join(REGION_RULES)}.")
    genome, annotation = existing(genome), existing(annotation)
    transcript_files = existing_files(transcripts)
    rules = RegionRules()
    with building(store) as build:
        parameters = {"regions": regions, **asdict(rules)}
        staged = build.new_item("candidates", species, parameters, method_version=METHOD_VERSION)
        staged.add_source("genome", genome)
        staged.add_source("annotation", annotation)
        for path in transcript_files:
            staged.add_source("transcripts", path)

        loci = primary_loci(annotation)
        transcriptome = Transcriptome(loci)
        with (
            staged.add_file("transcripts", ".fa.gz") as transcript_stream,
            staged.add_file("regions", ".fa.gz") as region_stream,
        ):
            if transcript_files:
                transcriptome.copy(transcript_files, transcript_stream)
            found = _Candidates(regions, rules, region_stream)
            for name, sequence, its_loci in _annotated_sequences(genome, loci):
                found.add_sequence(name, sequence, its_loci)
                if not transcript_files:
                    transcriptome.splice(its_loci, sequence, transcript_stream)
                del sequence  # Otherwise two chromosomes are in memory at once.
        found.require_any(annotation)
        genes, spliced = transcriptome.gene_columns(), transcriptome.transcript_columns()
        add_species_tables(staged, regions, genes, spliced, found.columns)
        staged.add_table(CANDIDATE_FILTERS, found.filter_columns())
    return build.items[0]


def primary_loci(annotation: Path) -> list[Locus]:
    loci = read_annotation(annotation)
    if skipped := set(filter(_NOT_PRIMARY.search, {locus.sequence for locus in loci})):
        note(f"Left out {len(skipped):,} patches and haplotypes ({examples(sorted(skipped))}).")
    return [locus for locus in loci if locus.sequence not in skipped]


def _annotated_sequences(genome: Path, loci: list[Locus]) -> Iterator[tuple[str, str, list[Locus]]]:
    """Yield each sequence that has genes, checking that the two files describe one assembly."""
    waiting: dict[str, list[Locus]] = defaultdict(list)
    for locus in loci:
        waiting[locus.sequence].append(locus)
    n_annotated, unannotated, n_clipped = len(waiting), [], 0
    for name, sequence in progress(read_fasta(genome), "Reading the genome"):
        if (its_loci := waiting.pop(name, None)) is None:
            unannotated.append(name)
            continue
        for locus in its_loci:
            start, end = locus.span
            if start > len(sequence):
                raise InputError(
                    f"Gene {locus.gene_id} starts at {start:,} but {name} has {len(sequence):,} "
                    f"bases in {genome}. Check that the annotation is of this assembly, and that "
                    "the genome is whole."
                )
            n_clipped += end > len(sequence)
        yield name, sequence, its_loci
        del sequence
    if n_clipped:
        note(f"Clipped {n_clipped:,} genes that run over the end of their sequence.")
    if waiting:
        n_lost = sum(map(len, waiting.values()))
        message = (
            f"{n_annotated - len(waiting):,} of {n_annotated:,} annotated sequences are in "
            f"{genome} (annotation only: {examples(waiting)}; genome only: {examples(unannotated)})"
        )
        if n_lost > len(loci) / 2:
            raise InputError(f"{message}. Use files from one provider, or rename the sequences.")
        warn(f"{message}. The {n_lost:,} genes on the others give no regions.")


def _flank_names(loci: list[Locus], starts: list[int], edges: list[int]) -> dict[int, str]:
    """BgeeCall's name for the flank at each start: its side, and the first gene with that edge."""
    gene_at = {edge: locus for locus in reversed(loci) for edge in locus.span}
    names = {}
    for start, edge in zip(starts, edges, strict=True):
        is_upstream = (start < edge) == (gene_at[edge].strand == "+")
        names[start] = f"{'upstream' if is_upstream else 'downstream'}_{gene_at[edge].gene_id}"
    return names


class _Candidates:
    """The regions found so far, and how many were left after each filter."""

    def __init__(self, rule: str, rules: RegionRules, stream: BinaryIO) -> None:
        self.rule, self.rules, self.stream = rule, rules, stream
        self.names: set[str] = set()
        self.columns: dict[str, list[Any]] = defaultdict(list)
        self.left_after: Counter[str] = Counter()

    def add_sequence(self, name: str, sequence: str, loci: list[Locus]) -> None:
        gaps = gaps_between(np.array([locus.span for locus in loci]))
        usable = gaps if len(loci) > 1 else gaps[:0]
        if self.rule == "flanking":
            spans, edges = flanking_regions(usable, self.rules)
            labels = _flank_names(loci, spans[:, 0].tolist(), edges.tolist())
        else:
            spans, labels = centred_regions(usable, self.rules), {}
        n_before = len(self.columns["region_id"])
        for start, end in spans.tolist():
            bases = bases_between(sequence, start, end)
            for piece in pieces_between_n_runs(bases, self.rules):
                self._add_region(name, start + piece.start, bases[piece], labels.get(start))
        self.left_after.update(
            {
                "gaps between genes": len(gaps),
                "on sequences with two genes or more": len(usable),
                "regions that fit within the margins": len(spans),
                "after cutting out runs of N": len(self.columns["region_id"]) - n_before,
            }
        )

    def _add_region(self, sequence: str, start: int, bases: bytes, label: str | None) -> None:
        end = start + len(bases) - 1
        # A gene on several sequences would give its name to several flanks.
        name = label if label and label not in self.names else region_id(sequence, start, end)
        self.names.add(name)
        write_record(self.stream, name, bases)
        gc, n_fraction = base_shares(bases)
        row = {"region_id": name, "sequence": sequence, "start": start, "end": end}
        row |= {"length": len(bases), "gc": gc, "n_fraction": n_fraction}
        for column, value in row.items():
            self.columns[column].append(value)

    def require_any(self, annotation: Path) -> None:
        steps = "; ".join(f"{step}: {count:,}" for step, count in self.left_after.items())
        if not self.columns["region_id"]:
            raise InputError(
                f"{annotation} leaves too little intergenic space for any region ({steps}). "
                "Use a more contiguous assembly, or a calling method without background."
            )
        note(f"Regions left at each step: {steps}.")

    def filter_columns(self) -> dict[str, Any]:
        return {
            "step": range(1, len(self.left_after) + 1),
            "filter": list(self.left_after),
            "n_regions": list(self.left_after.values()),
        }
