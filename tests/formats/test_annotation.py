import gzip
import re

import oxbow
import pytest
from hypothesis import given
from hypothesis import strategies as st

import genefloor
from genefloor import InputError
from genefloor.formats.annotation import read_annotation
from genefloor.formats.fasta import read_fasta

EXONS = st.lists(st.integers(1, 400), min_size=2, max_size=8, unique=True).map(
    lambda edges: list(zip(sorted(edges)[::2], sorted(edges)[1::2], strict=False))
)
GENES = st.lists(
    st.tuples(
        st.sampled_from(["1", "2"]),
        st.integers(0, 40_000),
        st.sampled_from("+-."),
        st.sampled_from(["gene", "ncRNA_gene", "pseudogene"]),
        st.text("aB1;=,# %", min_size=1, max_size=5).map("s{}x".format),
        st.lists(EXONS, max_size=3),
    ),
    min_size=1,
    max_size=8,
)


def both_forms(genes):
    """The rows of a GTF and of an Ensembl GFF3, and each gene's sequence, span, name and parts."""
    gtf, gff3, wanted = [], [], {}
    for number, (sequence, offset, strand, kind, symbol, transcripts) in enumerate(genes):
        gene, escaped = f"G{number}.1", re.sub("[;=,%]", lambda m: f"%{ord(m[0]):X}", symbol)
        row = f"{sequence}\t.\t{{}}\t{{}}\t{{}}\t.\t{strand}\t.\t{{}}\n".format
        parts = {
            f"{gene}.t{i}": [(offset + start, offset + end) for start, end in exons]
            for i, exons in enumerate(transcripts)
        }
        edges = [edge for exons in parts.values() for exon in exons for edge in exon]
        span = (min(edges), max(edges)) if edges else (offset + 1, offset + 300)
        wanted[gene] = (sequence, span, symbol, parts)
        about = f'gene_name "{symbol}"; tag "a"; tag "b"; gene_type "lncRNA"; # gene_id "no"'
        gtf.append(row("gene", *span, f'gene_id "{gene}"; transcript_id ""; {about}'))
        gff3.append(row(kind, *span, f"ID=gene:{gene};Name={escaped};biotype=lncRNA"))
        for name, exons in parts.items():
            gff3.append(row("lnc_RNA", *span, f"ID=transcript:{name};Parent=gene:{gene}"))
            for exon in exons:
                gtf.append(row("exon", *exon, f'gene_id "{gene}"; transcript_id "{name}"; '))
        for exon in {exon for exons in parts.values() for exon in exons}:
            parents = ",".join(f"transcript:{name}" for name in parts if exon in parts[name])
            gff3.append(row("exon", *exon, f"Parent={parents}"))
    return gtf, gff3, wanted


def summary(path):
    return {
        locus.gene_id: (
            locus.sequence,
            locus.span,
            locus.symbol,
            {name: transcript.parts for name, transcript in locus.transcripts.items()},
        )
        for locus in read_annotation(path)
    }


@given(GENES, st.randoms(use_true_random=False))
def test_both_forms_give_the_genes_in_any_row_order(tmp_path_factory, genes, random):
    *forms, wanted = both_forms(genes)
    path = tmp_path_factory.getbasetemp() / "genes.txt"
    for rows in forms:
        random.shuffle(rows)
        path.write_text("".join(rows) + "##FASTA\n>1\nACGT\n")
        assert summary(path) == wanted


@pytest.mark.parametrize("rule", ["centred", "flanking"])
def test_both_forms_give_identical_regions(tmp_path, rule):
    exons = [[], [[(1, 90), (200, 400)]], [[(5, 50)], [(5, 50), (300, 350)]]]
    kinds = ["pseudogene", "gene", "ncRNA_gene"]
    genes = [
        ("12"[i % 2], 3_001 * i, "+-"[i % 2], kinds[i % 3], "s", exons[i % 3]) for i in range(12)
    ]
    (genome := tmp_path / "g.fa").write_text("".join(f">{n}\n{'acGT' * 10_000}\n" for n in "12"))
    found = []
    for name, rows in zip(("a.gtf", "a.gff3"), both_forms(genes), strict=False):
        (tmp_path / name).write_text("".join(rows))
        genefloor.build_candidates("s", genome=genome, annotation=tmp_path / name, regions=rule)
        found.append(genefloor.open_release().regions("s"))
    assert len(found[0]) >= 10 and found[0].equals(found[1])


def rows(*cells):
    return "".join(f"{s}\t.\t{kind}\t{a}\t{b}\t.\t+\t.\t{text}\n" for s, kind, a, b, text in cells)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (  # AUGUSTUS: bare ids, and a stop codon outside the CDS
            rows(
                (1, "gene", 10, 93, "g1"),
                (1, "transcript", 10, 93, "g1.t1"),
                (1, "CDS", 10, 90, 'transcript_id "g1.t1"; gene_id "g1";'),
                (1, "stop_codon", 91, 93, 'transcript_id "g1.t1"; gene_id "g1";'),
            ),
            [("g1", "1", (10, 93), ["g1.t1"])],
        ),
        (  # Phytozome: UTRs and CDS without exons; a parentless tRNA; one ID on two rows
            rows(
                (1, "five_prime_UTR", 5, 9, "Parent=m"),
                (1, "CDS", 10, 20, "ID=c;Parent=m"),
                (1, "CDS", 30, 40, "ID=c;Parent=m"),
                (1, "mRNA", 5, 40, "ID=m;Parent=g"),
                (1, "tRNA", 70, 90, "ID=t"),
                (1, "region", 1, 99, "ID=r"),
            ),
            [("g", "1", (5, 40), ["m"]), ("t", "1", (70, 90), [])],
        ),
        (  # TAIR's proteins as second parents; genes within an operon
            rows(
                (1, "operon", 1, 99, "ID=o"),
                (1, "gene", 1, 40, "ID=g;Parent=o"),
                (1, "gene", 50, 99, "ID=h;Parent=o"),
                (1, "mRNA", 1, 40, "ID=g.1;Parent=g"),
                (1, "protein", 5, 30, "ID=g.1-Protein;Derives_from=g.1"),
                (1, "exon", 1, 40, "Parent=g.1"),
                (1, "CDS", 5, 30, "Parent=g.1,g.1-Protein;"),
                (1, "CDS", 5, 30, "Parent=g"),
            ),
            [("g", "1", (1, 40), ["g.1"]), ("h", "1", (50, 99), [])],
        ),
        (  # GENCODE's Y copies; a transcript without exons
            rows(
                ("X", "exon", 1, 9, 'gene_id "G.1"; transcript_id "T.1";'),
                ("Y", "exon", 2, 8, 'gene_id "G.1_PAR_Y"; transcript_id "T.1_PAR_Y";'),
                ("Y", "miRNA", 20, 30, 'gene_id "H"; transcript_id "U";'),
            ),
            [
                ("G.1", "X", (1, 9), ["T.1"]),
                ("G.1", "Y", (2, 8), ["T.1"]),
                ("H", "Y", (20, 30), []),
            ],
        ),
    ],
)
def test_dialects(tmp_path, text, wanted):
    (tmp_path / "a").write_text(text.rstrip())
    loci = read_annotation(tmp_path / "a")
    assert [(g.gene_id, g.sequence, g.span, list(g.transcripts)) for g in loci] == wanted


def test_stringties_merged_genes_are_reported(run, tmp_path):
    parts = [
        (1, "exon", 1, 9, f'gene_id "M.1"; transcript_id "{g}"; ref_gene_id "{g}";') for g in "ab"
    ]
    (tmp_path / "a.gtf").write_text(rows(*parts))
    said = run("inspect", tmp_path / "a.gtf").err
    assert "several reference genes" in said and "cannot run" in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rows((1, "exon", 1, 9, 'gene_id "abc";'))[:-4], "truncated"),
        (rows((1, "exon", 1, 9, 'gene_id "a"; transcript_id "b";'))[:-9], "truncated"),
        (rows((1, "gene", 1, 9, "ID=abc"), (1, "exon", 1, 9, "Parent=abc"))[:-2], "truncated"),
        (rows((1, "exon", 9, 1, 'gene_id "a";')), "line 1: a feature from 9 to 1"),
        (rows((1, "mRNA", 1, 9, "ID=a;Parent=b"), (1, "gene", 1, 9, "ID=b;Parent=a")), "ancestor"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    (tmp_path / "a").write_text(text)
    with pytest.raises(InputError, match=message):
        read_annotation(tmp_path / "a")


def test_real_annotations_agree_with_oxbow(data, tmp_path):
    paths = sorted((data / "intergenic/formats").glob("*.g[tf]f*.gz"))
    assert len(paths) == 6
    for path, found in zip(paths, genefloor.inspect(paths).itertuples(), strict=True):
        (plain := tmp_path / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
        is_gtf = plain.suffix == ".gtf"
        key = "transcript_id" if is_gtf else "Parent"
        read = oxbow.from_gtf if is_gtf else oxbow.from_gff
        features = read(str(plain), attribute_defs=[(key, "String")]).pd()
        exons = features[features.type == "exon"]
        assert found.n_genes == features.type.str.endswith("gene").sum(), path
        assert found.n_transcripts == exons.attributes.map(lambda own, k=key: own[k]).nunique()
        parts = (t.parts for locus in read_annotation(path) for t in locus.transcripts.values())
        assert sum(end for own in parts for _, end in own) == exons.end.sum(), path


def test_fasta_agrees_with_needletail(data):
    import needletail

    for name in ("formats/ncbi_NT_187562.fa.gz", "human_chr1/cdna.fa.gz"):
        records = needletail.parse_fastx_file(data / "intergenic" / name)
        wanted = [(record.id.split()[0], record.seq.upper()) for record in records]
        assert list(read_fasta(data / "intergenic" / name)) == wanted


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_fasta_blocks_may_end_anywhere(tmp_path, monkeypatch, end):
    (tmp_path / "a.fa").write_bytes(">a x>y\nAC\ngt\n\n>bb\nNr".replace("\n", end).encode())
    for size in range(1, 25):
        monkeypatch.setattr("genefloor.formats.fasta._BLOCK_BYTES", size)
        assert dict(read_fasta(tmp_path / "a.fa")) == {"a": "ACGT", "bb": "NR"}


def test_aliases_and_patches(run, tmp_path):
    names = {"1": "chr1", "MT": "chrM", "NW_1": "NW_1 ALT_REF_LOCI_1", "HG1_PATCH": "HG1_PATCH"}
    (tmp_path / "g.fa").write_text("".join(f">{n}\r\n{'ACGR' * 2_000}\r\n" for n in names.values()))
    genes = [(s, "exon", at, at + 9, f'gene_id "{s}-{at}";') for s in names for at in (1, 5_000)]
    (tmp_path / "a.gtf").write_text(rows(*genes))
    (tmp_path / "aliases.txt").write_text("# ucsc\tensembl\nchr1\t1\nchrM\tMT\n")
    build = "build", "candidates", "s", "--genome", tmp_path / "g.fa", "--annotation"

    assert "--aliases" in run(*build, tmp_path / "a.gtf", status=2).err
    run(*build, tmp_path / "a.gtf", "--aliases", tmp_path / "aliases.txt")

    release = genefloor.open_release()
    assert list(release.regions("s").sequence) == ["chr1", "chrM"]
    assert set(release.sql("SELECT sequence FROM genes").sequence) == {"chr1", "chrM"}
