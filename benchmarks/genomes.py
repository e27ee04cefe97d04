"""A simulated genome with the human density of genes, transcripts and exons."""

from pathlib import Path

import numpy as np

from genefloor.formats.files import open_output

_BASES = np.frombuffer(b"ACGT", np.uint8)
_LINE = 60
_LONGEST = 250_000_000
_BASES_PER_GENE = 50_000


def simulate_genome(genome: Path, annotation: Path, seed: int, n_bases: int) -> None:
    """Write FASTA in lines of 60, with runs of N, and a GTF as Ensembl lays it out."""
    rng = np.random.default_rng(seed)
    n_sequences = max(2, -(-n_bases // _LONGEST))
    length = n_bases // n_sequences // _LINE * _LINE
    with open_output(genome) as fasta, open_output(annotation) as gtf:
        for name in range(1, n_sequences + 1):
            bases = _BASES[rng.integers(4, size=length, dtype=np.uint8)]
            for start in rng.integers(length, size=length // 500_000):
                bases[start : start + rng.integers(10, 5_000)] = ord("N")
            lines = np.pad(bases.reshape(-1, _LINE), ((0, 0), (0, 1)), constant_values=ord("\n"))
            fasta.write(b">%d simulated\n" % name)
            fasta.write(lines.ravel().data)
            starts = np.sort(rng.integers(1, length - 400_000, length // _BASES_PER_GENE))
            for number, start in enumerate(starts, name * 100_000):
                gtf.write(_gene_rows(rng, name, number, start).encode())


def _gene_rows(rng: np.random.Generator, sequence: int, number: int, start: int) -> str:
    n_exons = min(2 + rng.geometric(0.15), 30)
    steps = np.column_stack([rng.integers(200, 6_000, n_exons), rng.integers(60, 450, n_exons)])
    exons = (start + steps.cumsum().reshape(-1, 2) - steps[0, 0]).tolist()
    strand, biotype = rng.choice(["+", "-"]), rng.choice(["protein_coding", "lncRNA"])
    gene = (
        f'gene_id "SIMG{number:011d}"; gene_version "1"; gene_name "sim{number}"; '
        f'gene_source "simulated"; gene_biotype "{biotype}";'
    )
    rows = [("gene", exons[0][0], exons[-1][1], gene)]
    for variant in range(rng.geometric(0.25)):
        kept = [exon for exon in exons if not variant or rng.random() < 0.8] or exons
        about = (
            f'{gene} transcript_id "SIMT{number:08d}{variant:03d}"; transcript_version "1"; '
            f'transcript_biotype "{biotype}"; tag "basic";'
        )
        rows.append(("transcript", kept[0][0], kept[-1][1], about))
        for kind in ("exon", "CDS") if biotype == "protein_coding" else ("exon",):
            rows += [(kind, *exon, f'{about} exon_number "{i}";') for i, exon in enumerate(kept, 1)]
    return "".join(
        f"{sequence}\tsimulated\t{kind}\t{low}\t{high}\t.\t{strand}\t.\t{attributes}\n"
        for kind, low, high, attributes in rows
    )
