"""What every builder of a species shares: its genes, its transcripts and their sequences."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from genefloor.errors import InputError, examples
from genefloor.formats.fasta import read_fasta, reverse_complement, write_record
from genefloor.formats.files import PathLike, existing
from genefloor.formats.identifiers import match_ids, repeated, y_copies
from genefloor.formats.loci import Locus
from genefloor.notes import note, warn
from genefloor.resource.building import StagedItem
from genefloor.resource.tables.species import CANDIDATES, GENES, SPECIES, TRANSCRIPTS


def existing_files(paths: PathLike | Sequence[PathLike]) -> list[Path]:
    return [existing(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


class Transcriptome:
    """The annotation's genes and transcripts, and the lengths of those that have a sequence."""

    def __init__(self, loci: Sequence[Locus]) -> None:
        self.lengths: dict[str, int] = {}
        self.keep(loci)

    def keep(self, loci: Sequence[Locus]) -> None:
        """Make these the annotation's loci."""
        self.genes = {locus.gene_id: locus for locus in reversed(loci)}
        self.gene_of = {
            name: locus.gene_id for locus in reversed(loci) for name in locus.transcripts
        }

    def splice(self, loci: Sequence[Locus], sequence: bytearray, stream: BinaryIO) -> None:
        """Write the transcripts of the loci on one sequence. An id's first locus supplies it."""
        for locus in loci:
            for name, transcript in locus.transcripts.items():
                if name in self.lengths:
                    continue
                bases = b"".join([sequence[start - 1 : end] for start, end in transcript.parts])
                if bases:
                    is_reversed = transcript.strand == "-"
                    write_record(stream, name, reverse_complement(bases) if is_reversed else bases)
                    self.lengths[name] = len(bases)

    def copy(self, paths: Sequence[Path], stream: BinaryIO) -> None:
        """Write the annotated transcripts of FASTA files, under the names that those give them."""
        names = pa.array([name for path in paths for name, _ in read_fasta(path)], pa.string())
        where = ", ".join(map(str, paths))
        if twice := repeated(names):
            raise InputError(f"{where} hold {examples(twice)} twice. Give each transcript once.")
        annotated = list(self.gene_of)
        match = match_ids(names, pa.array(annotated, pa.string()))
        n_copies = int((~match.found[y_copies(names)[0]]).sum())
        is_whole = match.found.sum() + n_copies == len(names)
        if n_copies:
            note(f"Left out {n_copies:,} _PAR_Y transcripts, which repeat their X copies.")
        if match.found.sum() < min(len(names), len(annotated)) / 2 or not match.found.any():
            raise InputError(
                f"{where}: only {match.describe()} to the annotation (FASTA: "
                f"{examples(names.filter(~match.found))}; annotation: {examples(annotated)}). "
                "Give files of one annotation release, or leave --transcripts out."
            )
        (note if is_whole else warn)(
            f"Transcript sequences: {match.describe()} to the annotation"
            + ("." if is_whole else "; the others are left out.")
        )
        records = (record for path in paths for record in read_fasta(path))
        for (name, bases), position in zip(records, match.positions.tolist(), strict=True):
            if position >= 0:
                self.gene_of[name] = self.gene_of.pop(annotated[position])
                self.lengths[name] = len(bases)
                write_record(stream, name, bases.encode())

    def gene_columns(self) -> dict[str, list[Any]]:
        spans = [locus.span for locus in self.genes.values()]
        return {
            "gene_id": list(self.genes),
            "symbol": [locus.symbol for locus in self.genes.values()],
            "biotype": [locus.biotype for locus in self.genes.values()],
            "sequence": [locus.sequence for locus in self.genes.values()],
            "start": [start for start, _ in spans],
            "end": [end for _, end in spans],
        }

    def transcript_columns(self) -> dict[str, list[Any]]:
        return {
            "transcript_id": list(self.gene_of),
            "gene_id": list(self.gene_of.values()),
            "length": [self.lengths.get(name) for name in self.gene_of],
        }


def add_species_tables(
    staged: StagedItem,
    rule: str,
    genes: dict[str, list[Any]],
    transcripts: dict[str, list[Any]],
    candidates: dict[str, list[Any]],
) -> None:
    if shared := set(candidates["region_id"]).intersection(transcripts["transcript_id"]):
        raise InputError(
            f"{examples(sorted(shared))} would name both a transcript and a region. "
            "Give an annotation without intergenic regions added to it."
        )
    sizes = {
        "n_genes": len(genes["gene_id"]),
        "n_transcripts": len(transcripts["transcript_id"]),
        "n_candidates": len(candidates["region_id"]),
    }
    staged.add_table(GENES, genes)
    staged.add_table(TRANSCRIPTS, transcripts)
    staged.add_table(CANDIDATES, candidates)
    staged.add_row(SPECIES, regions=rule, **sizes)
    summary = "{n_genes:,} genes, {n_transcripts:,} transcripts, {n_candidates:,} candidate regions"
    note(f"{staged.name}: {summary.format(**sizes)}.")
