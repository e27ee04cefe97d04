"""The one reader of gene annotations: GTF and GFF3, in their common dialects."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from genefloor.errors import InputError
from genefloor.formats.files import text_lines
from genefloor.notes import note, warn

Span = tuple[int, int]

_GTF_ATTRIBUTE = re.compile(r'([^\s;"]+) +(?:"([^"]*)"|([^\s;]+))')
_GFF3_START = re.compile(r"\s*[^\s;=\"]+=")
_ID_PREFIX = re.compile(r"^(gene|transcript):")
_BIOTYPE_KEYS = ("gene_biotype", "gene_type", "biotype")
_SYMBOL_KEYS = ("gene_name", "gene_symbol", "gene", "Name")


@dataclass(slots=True)
class Transcript:
    """Coordinates are 1-based and inclusive."""

    strand: str
    exons: list[Span] = field(default_factory=list)
    coding_parts: list[Span] = field(default_factory=list)

    @property
    def parts(self) -> list[Span]:
        return sorted(self.exons or self.coding_parts)


@dataclass(slots=True)
class Locus:
    """One gene on one sequence. A gene id may have loci on several."""

    gene_id: str
    sequence: str
    symbol: str | None = None
    biotype: str | None = None
    strand: str = "."
    own_rows: list[Span] = field(default_factory=list)
    transcripts: dict[str, Transcript] = field(default_factory=dict)

    @property
    def span(self) -> Span:
        """From the first exon to the last; the gene's own row counts only if it has no exons."""
        transcripts = self.transcripts.values()
        spans = [part for transcript in transcripts for part in transcript.parts]
        if not any(transcript.exons for transcript in transcripts):
            spans += self.own_rows
        return min(start for start, _ in spans), max(end for _, end in spans)

    def describe_from(self, attributes: dict[str, str]) -> None:
        self.symbol = self.symbol or next(filter(None, map(attributes.get, _SYMBOL_KEYS)), None)
        self.biotype = self.biotype or next(filter(None, map(attributes.get, _BIOTYPE_KEYS)), None)

    def add_own_row(self, row: "_Row") -> None:
        self.own_rows.append(row.span)
        self.strand = row.strand

    def add_part(self, transcript_id: str, row: "_Row") -> None:
        if (transcript := self.transcripts.get(transcript_id)) is None:
            transcript = self.transcripts[transcript_id] = Transcript(row.strand)
            self.strand = self.strand if self.own_rows else row.strand
        (transcript.exons if row.kind == "exon" else transcript.coding_parts).append(row.span)


@dataclass(slots=True)
class _Row:
    line: int
    sequence: str
    kind: str
    span: Span
    strand: str
    attributes: str


class _Loci(dict[tuple[str, str], Locus]):
    def __missing__(self, key: tuple[str, str]) -> Locus:
        locus = self[key] = Locus(*key)
        return locus


def read_annotation(path: Path) -> list[Locus]:
    """Read every gene locus of a GTF or GFF3 file, in file order."""
    first = next((row.attributes for row in _rows(path) if row.attributes.strip(" .")), "")
    loci = list((_gff3_loci(path) if _GFF3_START.match(first) else _gtf_loci(path)).values())
    if not loci:
        raise InputError(f"{path} has no gene, exon or CDS rows. Give a GTF or GFF3 annotation.")
    transcripts = [transcript for locus in loci for transcript in locus.transcripts.values()]
    if bare := sum(not transcript.exons for transcript in transcripts):
        warn(
            f"{path}: {bare:,} transcripts have CDS rows but no exons, so their untranslated "
            "ends may count as background."
        )
    if not any(locus.biotype for locus in loci):
        for locus in loci:
            if any(transcript.coding_parts for transcript in locus.transcripts.values()):
                locus.biotype = "protein_coding"
        note(f"{path} gives no biotypes; genes with CDS rows are taken as protein_coding.")
    return loci


def _rows(path: Path) -> Iterator[_Row]:
    for number, line in enumerate(text_lines(path), 1):
        if line.startswith(("##FASTA", ">")):
            return
        if line.startswith(("#", "track ", "browser ")) or line.isspace():
            continue
        try:
            sequence, _, kind, first, last, _, strand, _, attributes = line.split("\t", 8)
            start, end = int(first), int(last)
        except ValueError:
            raise InputError(
                f"{path}, line {number:,}: expected nine tab-separated GTF or GFF3 columns with "
                f"whole coordinates, found {line[:80]!r}. Check that the file is whole."
            ) from None
        if not 1 <= start <= end < 2**53:
            raise InputError(
                f"{path}, line {number:,}: a feature from {start:,} to {end:,}. "
                "Coordinates start at 1, and the start comes first on either strand."
            )
        yield _Row(number, sequence, kind, (start, end), strand, attributes.strip())


def _gtf_loci(path: Path) -> _Loci:
    loci = _Loci()
    for row in _rows(path):
        is_gene = row.kind.endswith("gene")
        if not is_gene and row.kind not in {"exon", "CDS"}:
            continue
        pairs = _GTF_ATTRIBUTE.findall(row.attributes)
        attributes = {key: quoted or bare for key, quoted, bare in reversed(pairs)}
        gene_id = attributes.get("gene_id") or attributes.get("transcript_id")
        if not gene_id and (pairs or not row.attributes.strip(".")):
            raise InputError(f"{path}, line {row.line:,}: this {row.kind} has no gene_id. Add one.")
        locus = loci[gene_id or row.attributes, row.sequence]
        locus.describe_from(attributes)
        if is_gene:
            locus.add_own_row(row)
        else:
            locus.add_part(attributes.get("transcript_id") or locus.gene_id, row)
    return loci


def _gff3_attributes(row: _Row) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in row.attributes.split(";"))
    return {key.strip(): value.strip() for key, _, value in pairs}


def _gff3_loci(path: Path) -> _Loci:
    """Genes are the roots of the exons' parent links, whatever type they are given."""
    features: dict[tuple[str, str], _Row] = {}
    parts: list[_Row] = []
    loci = _Loci()

    def locus_of(identifier: str, row: _Row) -> Locus:
        attributes = {key: unquote(value) for key, value in _gff3_attributes(row).items()}
        name = attributes.get("gene_id") or _ID_PREFIX.sub("", unquote(identifier))
        locus = loci[name, row.sequence]
        locus.describe_from(attributes)
        return locus

    for row in _rows(path):
        if row.kind in {"exon", "CDS"}:
            parts.append(row)
        elif identifier := _gff3_attributes(row).get("ID"):
            features.setdefault((identifier, row.sequence), row)
            if row.kind.endswith(("gene", "RNA")) and "Parent" not in _gff3_attributes(row):
                locus_of(identifier, row).add_own_row(row)

    owners: dict[tuple[str, str], tuple[Locus, str]] = {}
    for row in parts:
        attributes = _gff3_attributes(row)
        for parent in (attributes.get("Parent") or attributes.get("ID") or "").split(","):
            if not parent:
                raise InputError(f"{path}, line {row.line:,}: this {row.kind} has no Parent.")
            if (key := (parent, row.sequence)) not in owners:
                root = _root(path, parent, row, features)
                named = _gff3_attributes(features.get(key, row)).get("transcript_id") or parent
                locus = locus_of(root, features.get((root, row.sequence), row))
                owners[key] = locus, _ID_PREFIX.sub("", unquote(named))
            locus, transcript_id = owners[key]
            locus.add_part(transcript_id, row)
    return loci


def _root(path: Path, identifier: str, row: _Row, features: dict[tuple[str, str], _Row]) -> str:
    visited = {identifier}
    while feature := features.get((identifier, row.sequence)):
        parent = _gff3_attributes(feature).get("Parent", "").split(",")[0]
        if not parent:
            break
        if parent in visited:
            raise InputError(f"{path}, line {feature.line:,}: {parent!r} is its own ancestor.")
        visited.add(identifier := parent)
    return identifier
