"""A simulated genome and its libraries, in which it is known which genes are on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from genefloor.arrays import Floats
from genefloor.formats.fasta import write_record
from genefloor.formats.files import open_output
from genefloor.formats.results import write_table

TISSUES = ("brain", "liver", "muscle")
N_CHROMOSOMES = 3
GENES_PER_CHROMOSOME = 200
SHARE_UNANNOTATED = 0.1
FRAGMENT_LENGTH = 180


@dataclass(frozen=True, slots=True)
class Gene:
    """A gene of three exons. `levels` is its RNA in each tissue, zero where it is off."""

    number: int
    chromosome: str
    exons: list[tuple[int, int]]
    strand: str
    biotype: str
    is_annotated: bool
    levels: Floats

    @property
    def gene_id(self) -> str:
        return f"SIMG{self.number:04d}"

    @property
    def symbol(self) -> str:
        return f"sim{self.number}"

    @property
    def transcripts(self) -> dict[str, list[tuple[int, int]]]:
        """The full transcript, and one that skips the middle exon."""
        return {f"SIMT{self.number:04d}a": self.exons, f"SIMT{self.number:04d}b": self.exons[::2]}


def simulate_genome(rng: np.random.Generator, genome: Path, annotation: Path) -> list[Gene]:
    """Write a genome with runs of N, and an annotation that misses some of its genes."""
    genes: list[Gene] = []
    with open_output(genome) as stream:
        for name in (f"chr{number + 1}" for number in range(N_CHROMOSOMES)):
            end = 0
            gaps = []
            for _ in range(GENES_PER_CHROMOSOME):
                gaps.append((end, end + int(rng.integers(1_200, 7_000))))
                genes.append(_gene(rng, len(genes) + 1, name, gaps[-1][1] + 1))
                end = genes[-1].exons[-1][1]
            bases = rng.choice(
                np.frombuffer(b"ACGT", np.uint8), end + 1_000, p=[0.3, 0.2, 0.2, 0.3]
            )
            for start, stop in gaps[::12]:
                middle = (start + stop) // 2
                bases[middle : middle + int(rng.integers(20, 400))] = ord("N")
            write_record(stream, f"{name} simulated", bases.tobytes())
    with open_output(annotation) as stream:
        stream.write(b"# Simulated by genefloor demo\n")
        stream.writelines(_gtf_rows(gene).encode() for gene in genes if gene.is_annotated)
    return genes


def _gene(rng: np.random.Generator, number: int, chromosome: str, start: int) -> Gene:
    edges = (start + np.append(0, np.cumsum(rng.integers(200, 700, 5)))).tolist()
    is_coding = rng.random() < 0.75
    is_on = (rng.random() < 0.45) | (rng.random(len(TISSUES)) < 0.4)
    return Gene(
        number=number,
        chromosome=chromosome,
        exons=list(zip(edges[::2], edges[1::2], strict=True)),
        strand="+-"[rng.integers(2)],
        biotype="protein_coding" if is_coding else "lncRNA",
        is_annotated=rng.random() > SHARE_UNANNOTATED,
        levels=is_on * 2 ** (rng.normal(9 if is_coding else 7, 1.5) + rng.normal(0, 1, is_on.size)),
    )


def _gtf_rows(gene: Gene) -> str:
    about = f'gene_id "{gene.gene_id}"; gene_name "{gene.symbol}"; gene_biotype "{gene.biotype}";'
    rows = [("gene", gene.exons[0][0], gene.exons[-1][1], about)]
    for name, exons in gene.transcripts.items():
        rows += [("exon", start, end, f'{about} transcript_id "{name}";') for start, end in exons]
    return "".join(
        f"{gene.chromosome}\tsimulated\t{kind}\t{start}\t{end}\t.\t{gene.strand}\t.\t{attributes}\n"
        for kind, start, end, attributes in rows
    )


def simulate_library(
    rng: np.random.Generator, genes: list[Gene], regions: pa.Table, tissue: str, out: Path
) -> None:
    """Write kallisto-style counts: transcription, plus a low background on every target.

    A region also gets the reads of any unannotated gene that lies in it.
    """
    column = TISSUES.index(tissue)
    targets = [
        (name, sum(end - start + 1 for start, end in exons), gene.levels[column] / 2)
        for gene in genes
        if gene.is_annotated
        for name, exons in gene.transcripts.items()
    ]
    hidden = [gene for gene in genes if not gene.is_annotated]
    for region in regions.to_pylist():
        length = region["end"] - region["start"] + 1
        level = sum(
            gene.levels[column] * max(0, min(end, region["end"]) - max(start, region["start"]))
            for gene in hidden
            if gene.chromosome == region["sequence"]
            for start, end in gene.exons
        )
        targets.append((region["region_id"], length, level / length))
    names, lengths, levels = map(np.array, zip(*targets, strict=True))
    effective = lengths - FRAGMENT_LENGTH + 1
    background = rng.lognormal(0, 0.7, len(names)) * np.where(
        np.char.startswith(names, "SIMT"), 0.5, 1
    )
    expected = effective * (levels * rng.lognormal(0, 0.2, len(names)) + background)
    counts = rng.poisson(2e6 * expected / expected.sum())
    tpm = 1e6 * (counts / effective) / (counts / effective).sum()
    out.parent.mkdir(parents=True, exist_ok=True)
    columns = {"target_id": names, "length": lengths, "eff_length": effective, "est_counts": counts}
    write_table(pa.table(columns | {"tpm": tpm}), out)
