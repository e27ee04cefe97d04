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
from genefloor.formats.aliases import read_aliases
from genefloor.formats.annotation import read_annotation
from genefloor.formats.fasta import Record, bases_between, fasta_records, write_record
from genefloor.formats.files import PathLike, existing
from genefloor.formats.loci import Locus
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

METHOD_VERSION = 2
REGION_RULES = ("centred", "flanking")

# Patches and alternate haplotypes repeat the primary assembly, as Ensembl and UCSC name them.
_NOT_PRIMARY = re.compile(r"(?i:patch)|^(CHR_)?HSCHR|^CHR_(HG|MG|MM)|_(alt|fix|hap\d+)$")
# NCBI and GENCODE name them by accession, and say what they are in the FASTA's headers.
_DESCRIBED_AS_NOT_PRIMARY = re.compile(
    r"alternate locus|ALT_REF_LOCI|patch of type|_PATCH\b|\bHSCHR[\dXY]+_\d+_CTG"
)


def build_candidates(
    species: str,
    *,
    genome: PathLike,
    annotation: PathLike,
    transcripts: PathLike | Sequence[PathLike] = (),
    regions: str = "centred",
    aliases: PathLike | None = None,
    store: StoreLike = None,
) -> Item:
    """Add a species to the draft: its genes, transcripts and candidate regions, with sequences.

    The genome is read one sequence at a time. Without `transcripts`, they are spliced from it.
    `aliases` is a table with a row of names for each sequence that the two files name differently.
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

        if aliases is not None:
            staged.add_source("aliases", existing(aliases))

        assembly = _Assembly(genome, primary_loci(annotation), aliases)
        transcriptome = Transcriptome(assembly.loci)
        with (
            staged.add_file("transcripts", ".fa.gz") as transcript_stream,
            staged.add_file("regions", ".fa.gz") as region_stream,
        ):
            found = _Candidates(regions, rules, region_stream)
            for record, its_loci in assembly.annotated_sequences():
                found.add_sequence(record.name, record.bases, its_loci)
                if not transcript_files:
                    transcriptome.splice(its_loci, record.bases, transcript_stream)
            transcriptome.keep(assembly.loci)
            if transcript_files:
                transcriptome.copy(transcript_files, transcript_stream)
        found.require_any(annotation)
        genes, spliced = transcriptome.gene_columns(), transcriptome.transcript_columns()
        add_species_tables(staged, regions, genes, spliced, found.columns)
        staged.add_table(CANDIDATE_FILTERS, found.filter_columns())
    return build.items[0]


def primary_loci(annotation: Path) -> list[Locus]:
    loci = read_annotation(annotation)
    skipped = set(filter(_NOT_PRIMARY.search, {locus.sequence for locus in loci}))
    kept = [locus for locus in loci if locus.sequence not in skipped]
    # Every sequence of a phased assembly may be named as a haplotype.
    if not kept:
        return loci
    _note_left_out(sorted(skipped))
    return kept


def _note_left_out(names: list[str]) -> None:
    if names:
        note(f"Left out {len(names):,} patches and haplotypes ({examples(names)}).")


class _Assembly:
    """A genome and its loci, which are checked against each other as the genome is read."""

    def __init__(self, genome: Path, loci: list[Locus], aliases: PathLike | None) -> None:
        self.genome, self.loci = genome, loci
        self.aliases = {} if aliases is None else read_aliases(existing(aliases))

    def annotated_sequences(self) -> Iterator[tuple[Record, list[Locus]]]:
        waiting: dict[str, list[Locus]] = defaultdict(list)
        for locus in self.loci:
            waiting[locus.sequence].append(locus)
        n_annotated, unannotated, not_primary, n_clipped, n_renamed = len(waiting), [], [], 0, 0
        for record in progress(fasta_records(self.genome), "Reading the genome"):
            names = (record.name, *self.aliases.get(record.name, ()))
            if (name := next((name for name in names if name in waiting), None)) is None:
                unannotated.append(record.name)
                continue
            loci = waiting.pop(name)
            n_renamed += name != record.name
            for locus in loci:
                locus.sequence = record.name
            if _DESCRIBED_AS_NOT_PRIMARY.search(record.description):
                not_primary.append(record.name)
                continue
            n_clipped += sum(self._runs_over(locus, record) for locus in loci)
            yield record, loci
        _note_left_out(not_primary)
        if n_renamed:
            note(f"Matched {n_renamed:,} sequences through their aliases.")
        if n_clipped:
            note(f"Clipped {n_clipped:,} genes that run over the end of their sequence.")
        self._check_missing(waiting, n_annotated, unannotated)
        skipped = set(not_primary)
        self.loci = [locus for locus in self.loci if locus.sequence not in skipped]

    def _runs_over(self, locus: Locus, record: Record) -> bool:
        start, end = locus.span
        if start > len(record.bases):
            raise InputError(
                f"Gene {locus.gene_id} starts at {start:,} but {record.name} has "
                f"{len(record.bases):,} bases in {self.genome}. Check that the annotation is of "
                "this assembly, and that the genome is whole."
            )
        return end > len(record.bases)

    def _check_missing(
        self, missing: dict[str, list[Locus]], n_annotated: int, unannotated: list[str]
    ) -> None:
        if not missing:
            return
        n_lost = sum(map(len, missing.values()))
        message = (
            f"{n_annotated - len(missing):,} of {n_annotated:,} annotated sequences are in "
            f"{self.genome} (annotation only: {examples(missing)}; genome only: "
            f"{examples(unannotated)})"
        )
        fix = "If they are only named otherwise, give a row of names for each in --aliases FILE"
        if n_lost > len(self.loci) / 2:
            raise InputError(f"{message}. {fix}; or use files from one provider.")
        warn(f"{message}. The {n_lost:,} genes on the others give no regions. {fix}.")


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

    def add_sequence(self, name: str, sequence: bytearray, loci: list[Locus]) -> None:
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
