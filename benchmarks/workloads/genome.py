"""A genome of 100 Mb: candidate regions, exports and reads. The large size adds one of 3 Gb."""

import os
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

import genefloor
from benchmarks.genomes import simulate_genome
from benchmarks.jobs import Job, Peer
from benchmarks.workloads.checks import read
from genefloor.formats.fasta import read_fasta

_READ_LENGTH = 75


def jobs(seed: int, scale: float) -> Iterator[Job]:
    simulate_genome(Path("genome.fa"), Path("genes.gtf.gz"), seed, int(100e6 * scale))
    yield _candidates("build candidates", [_bgee_pipeline()])
    genefloor.build_candidates("s", genome="genome.fa", annotation="genes.gtf.gz")
    release = genefloor.publish("genome")
    for what in ("regions", "targets"):
        yield Job(
            f"export {what}",
            f"export {what} s --out {what}.fa.gz",
            f"release.export_{what}('s', '{what}.fa.gz')",
        )
    if shutil.which("kallisto") and scale <= 1:
        release.export_targets("s", "targets.fa.gz")
        _simulate_reads(seed, int(1e6 * scale))
        yield Job(
            "quantify, 1M reads, index cached",
            "quantify s --sheet reads.tsv --out counted --index-cache indexes",
            "genefloor.quantify('s', sheet='reads.tsv', out='counted', index_cache='indexes')",
            "reads.fastq",
            reset=lambda: shutil.rmtree("counted", ignore_errors=True),
        )
    if scale > 1:
        simulate_genome(Path("genome.fa"), Path("genes.gtf.gz"), seed, 3_000_000_000)
        yield _candidates("build candidates, 3 Gb", [])


def _candidates(name: str, peers: list[Peer]) -> Job:
    return Job(
        name,
        "build candidates s --genome genome.fa --annotation genes.gtf.gz",
        "genefloor.build_candidates('s', genome='genome.fa', annotation='genes.gtf.gz')",
        "genome.fa genes.gtf.gz",
        peers,
    )


def _bgee_pipeline() -> Peer:
    """It is a script and no package, so BGEE_PREPARE_GTF gives the path of v15.0's copy."""
    script = os.environ.get("BGEE_PREPARE_GTF", "")
    # It keeps its R library in the folder above its working one.
    Path("peer").mkdir(exist_ok=True)
    settings = [
        "setwd('peer')",
        "gene_gtf_path='../genes.gtf.gz'",
        "genome_fasta_path='../genome.fa'",
        "output_gtf_path='.'",
        "N_block_size=31",
        "N_proportion=0.05",
    ]

    def same_regions() -> None:
        theirs = read("peer/genes.gene2biotype").query("type == 'intergenic'")["id"]
        ours = genefloor.open_release(release="draft").regions("s")["region_id"]
        assert set(ours) == set(theirs), "the regions differ"

    probe = f"library(GenomicFeatures); stopifnot(file.exists({script!r}))"
    command = ("Rscript", "-e", settings[0], "-e", f"source({script!r})", *settings[1:])
    return Peer("bgee_pipeline", command, ("Rscript", "-e", probe), same_regions)


def _simulate_reads(seed: int, n_reads: int) -> None:
    rng = np.random.default_rng(seed)
    targets = [bases for _, bases in islice(read_fasta(Path("targets.fa.gz")), 2_000)]
    targets = [bases for bases in targets if len(bases) > _READ_LENGTH]
    with Path("reads.fastq").open("w") as fastq:
        for target, place in zip(
            rng.integers(len(targets), size=n_reads), rng.random(n_reads), strict=True
        ):
            start = int(place * (len(targets[target]) - _READ_LENGTH))
            bases = targets[target][start : start + _READ_LENGTH]
            fastq.write(f"@read\n{bases}\n+\n{'I' * _READ_LENGTH}\n")
    Path("reads.tsv").write_text("library\tfastq_1\nsimulated\treads.fastq\n")
