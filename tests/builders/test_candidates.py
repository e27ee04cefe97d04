import gzip

import pytest

import genefloor
from genefloor.formats.fasta import read_fasta

from support.references import expected
from support.running import files_of


@pytest.mark.parametrize(
    ("name", "genome", "annotation"),
    [
        ("human_chr1", "human_chr1/genome.fa.gz", "human_chr1/spans.gtf.gz"),
        ("human_chr9", "human_chr9/genome_softmasked.fa.gz", "human_chr9/ensembl91.gtf.gz"),
        ("edge", "edge_simulated/edge.fa.gz", "edge_simulated/edge.gtf.gz"),
    ],
)
def test_region_ids_are_bgees(data, name, genome, annotation):
    folder = data / "intergenic"
    genefloor.build_candidates(name, genome=folder / genome, annotation=folder / annotation)
    found = genefloor.open_release().regions(name).region_id
    assert sorted(found) == sorted(expected(data, f"regions_centred.{name}").id)


@pytest.fixture
def tiny(tmp_path):
    bases = "aaccg" + "T" * 5 + "ggga" + "ACGT" * 1_000
    (tmp_path / "genome.fa").write_text(f">chr1\n{bases}\n")
    rows = [(1, 5, "-", "g1"), (11, 14, "-", "g1"), (3_001, 3_004, "+", "g2")]
    (tmp_path / "genes.gtf").write_text(
        "".join(
            f'chr1\t.\texon\t{start}\t{end}\t.\t{strand}\t.\tgene_id "{gene}"; '
            f'transcript_id "{gene}.t";\n'
            for start, end, strand, gene in rows
        )
    )
    return ["--genome", tmp_path / "genome.fa", "--annotation", tmp_path / "genes.gtf"], bases


def test_targets_are_spliced_transcripts_then_regions(run, tiny, tmp_path):
    inputs, bases = tiny
    run("build", "candidates", "Tiny", *inputs)
    result = run("export", "targets", "tiny", "--out", tmp_path / "targets.fa.gz")

    assert "`candidates`" in result.err
    assert dict(read_fasta(tmp_path / "targets.fa.gz")) == {
        "g1.t": "TCCCCGGTT",
        "g2.t": bases[3_000:3_004],
        "chr1_516_2501": bases[515:2_501],
    }


def test_bed_is_zero_based_and_gtf_is_not(run, tiny, tmp_path):
    run("build", "candidates", "tiny", *tiny[0])
    run("export", "regions", "tiny", "--out", tmp_path / "r.bed")
    run("export", "regions", "tiny", "--out", tmp_path / "r.gtf")
    assert (tmp_path / "r.bed").read_text() == "chr1\t515\t2501\tchr1_516_2501\n"
    assert (tmp_path / "r.gtf").read_text().split("\t")[3:5] == ["516", "2501"]


@pytest.mark.parametrize(
    ("genome", "message"),
    [
        (None, "no such file"),
        (gzip.compress(b">chr1\n" + b"ACGT" * 99_999)[:-30], "truncated or corrupt"),
        (b">1\n" + b"A" * 5_000, "0 of 1 annotated sequences"),
        (b">chr1\n" + b"A" * 2_000, "g2 starts at 3,001 but chr1 has 2,000"),
        (b">chr1\n" + b"A" * 5_000 + b"\n>chr1 again\nA\n", "two sequences named 'chr1'"),
        (b">chr1\n" + b"N" * 5_000, "too little intergenic space"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_genome_leaves_the_store_as_it_was(run, tiny, store, tmp_path, genome, message):
    run("build", "candidates", "tiny", *tiny[0])
    before = files_of(store)
    (tmp_path / "genome.fa").unlink()
    if genome:
        (tmp_path / "genome.fa").write_bytes(genome)

    assert message in run("build", "candidates", "tiny", *tiny[0], status=2).err
    assert files_of(store) == before
