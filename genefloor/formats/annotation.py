"""The one reader of gene annotations: GTF and GFF3, in their common dialects."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path
from sys import intern
from urllib.parse import unquote

from genefloor.errors import InputError, examples
from genefloor.formats.files import damaged, text_lines
from genefloor.formats.identifiers import PAR_Y
from genefloor.formats.loci import Locus, Span, Transcript
from genefloor.notes import note, warn

# The line's number, its sequence, the feature's role, its start, end, strand and attributes.
_Row = tuple[int, str, str, int, int, str, str]

_GTF_ATTRIBUTE = re.compile(r'([^\s;"#]+)[ \t]+(?:"([^"]*)"|([^\s;]+))|#.*')
# Nearly all rows start so, and then the rest need not be parsed.
_GTF_START = re.compile(r'gene_id "[^"]+"; (?:gene_version "\d+"; )?transcript_id "[^"]+"')
_GTF_END = re.compile(r'(?:[^"#]*+"[^"]*+")++(?:[^"#]*;)? *(?:#.*)?')
_GFF3_START = re.compile(r"\s*[^\s;=\"]+=")
_GFF3_PARENT = re.compile(r"(?:^|;) *Parent=([^;]*)")
_ID_PREFIX = re.compile(r"(?i)^(gene|transcript):")
_BIOTYPE_KEYS = ("gene_biotype", "gene_type", "biotype")
_SYMBOL_KEYS = ("gene_name", "gene_symbol", "gene", "Name")
# Tried in turn on a feature's type. GFF3 allows the Sequence Ontology's accessions as types.
_ROLES = {
    "exon": r"((pseudogenic|coding|noncoding)_)?exon|so:0000147",
    "cds": r"cds|so:0000316",
    "part": r"(\w+_|[35]'?-?)?utr|(start|stop)_codon",
    "gene": r".*gene|so:0000704",
    "transcript": r".*(rna|transcript|gene_segment)|so:0000234",
    "protein": r"protein|polypeptide",
}
_PARTS = frozenset({"exon", "cds", "part"})
_NOT_TRANSCRIBED = frozenset({"protein", "other"})


class _Loci(dict[tuple[str, str], Locus]):
    def of(self, gene_id: str, sequence: str) -> Locus:
        key = gene_id.removesuffix(PAR_Y), intern(sequence)
        if (locus := self.get(key)) is None:
            locus = self[key] = Locus(*key)
        return locus


def read_annotation(path: Path) -> list[Locus]:
    """Read every gene locus of a GTF or GFF3 file."""
    return read_annotation_as(path)[1]


def read_annotation_as(path: Path) -> tuple[str, list[Locus]]:
    """The format, which the attributes tell whatever the file is called, and the loci."""
    rows, head = _rows(path), []
    for row in rows:
        head.append(row)
        if row[-1].strip(" .\n"):
            break
    is_gff3 = bool(head and _GFF3_START.match(head[-1][-1]))
    found = (_Gff3(path).loci if is_gff3 else _Gtf(path).loci)(chain(head, rows))
    loci = [locus for locus in found.values() if locus.own_span or locus.transcripts]
    if not loci:
        raise InputError(f"{path} has no gene, exon or CDS rows. Give a GTF or GFF3 annotation.")
    for locus in loci:
        _drop_loose_cds(locus)
    transcripts = (transcript for locus in loci for transcript in locus.transcripts.values())
    if bare := sum(not transcript.has_exons for transcript in transcripts):
        warn(
            f"{path}: {bare:,} transcripts have CDS rows but no exons, so untranslated ends that "
            "are not annotated may count as background."
        )
    if not any(locus.biotype for locus in loci):
        _infer_biotypes(path, loci)
    return "GFF3" if is_gff3 else "GTF", loci


def _drop_loose_cds(locus: Locus) -> None:
    """CDS rows that name only the gene are no transcript of their own beside ones with exons."""
    loose = locus.transcripts.get(locus.gene_id)
    whole = next((own for own in locus.transcripts.values() if own.has_exons), None)
    if loose and whole and not loose.has_exons:
        whole.is_coding |= locus.transcripts.pop(locus.gene_id).is_coding


def _infer_biotypes(path: Path, loci: list[Locus]) -> None:
    coding = [locus for locus in loci if any(t.is_coding for t in locus.transcripts.values())]
    for locus in coding:
        locus.biotype = "protein_coding"
    if coding:
        note(f"{path} gives no biotypes; the {len(coding):,} genes with CDS rows count as coding.")
    else:
        warn(
            f"{path} gives neither biotypes nor CDS rows, so no gene is known to be coding. The "
            "steps that need coding genes cannot run: the crossover curation, the choice of a "
            "mixture's component by overlap, the ratio method, and the summary's coding_present."
        )


@cache
def _role(kind: str) -> str:
    kind = kind.strip().lower()
    return next((role for role, names in _ROLES.items() if re.fullmatch(names, kind)), "other")


def _rows(path: Path) -> Iterator[_Row]:
    # GFF3 allows Latin-1, which turns up in notes that are not used here.
    for number, line in enumerate(text_lines(path, errors="replace"), 1):
        if line[0] in "#>":
            if line.startswith(("##FASTA", ">")):
                return
            continue
        try:
            sequence, _, kind, first, last, _, strand, _, attributes = line.split("\t", 8)
            start, end = int(first), int(last)
        except ValueError:
            if line.startswith(("track ", "browser ")) or line.isspace():
                continue
            raise InputError(
                f"{path}, line {number:,}: expected nine tab-separated GTF or GFF3 columns with "
                f"whole coordinates, found {line[:80]!r}. Check that the file is whole."
            ) from None
        role = _role(kind[-60:])
        if not 1 <= start <= end < 2**53:
            if role in _NOT_TRANSCRIBED:
                continue
            raise InputError(
                f"{path}, line {number:,}: a feature from {first[:20]} to {last[:20]}. "
                "Coordinates start at 1, and the start comes first on either strand."
            )
        yield number, sequence, role, start, end, strand, attributes


def _cut_short(path: Path, number: int) -> InputError:
    return damaged(path, f"line {number:,} ends in the middle of its attributes")


def _first(attributes: dict[str, str], keys: tuple[str, ...]) -> str | None:
    return next(filter(None, map(attributes.get, keys)), None)


class _Gtf:
    def __init__(self, path: Path) -> None:
        self.path, self.found = path, _Loci()
        self.covered: dict[str, set[str]] = defaultdict(set)

    def loci(self, rows: Iterator[_Row]) -> _Loci:
        last_start, last_sequence, transcript = "\n", "", None
        for number, sequence, role, start, end, strand, text in rows:
            if role in _NOT_TRANSCRIBED:
                continue
            if text[-1:] != "\n" and '"' in text and not _GTF_END.fullmatch(text):
                raise _cut_short(self.path, number)
            if role not in _PARTS:
                self._add_own_row(number, sequence, role, (start, end), strand, text)
                continue
            if not (transcript and sequence == last_sequence and text.startswith(last_start)):
                transcript = self._transcript(number, sequence, role, strand, text)
                usual = _GTF_START.match(text)
                last_start, last_sequence = usual[0] if usual else "\n\n", sequence
            if transcript:
                transcript.add(role, start, end)
        if merged := [gene for gene, known in self.covered.items() if len(known) > 1]:
            warn(
                f"{self.path}: {len(merged):,} merged genes cover several reference genes, which "
                f"get one call between them ({examples(merged)})."
            )
        return self.found

    def _locus(self, sequence: str, text: str) -> tuple[Locus | None, dict[str, str]]:
        pairs = _GTF_ATTRIBUTE.findall(text)
        attributes = {key: quoted or bare for key, quoted, bare in reversed(pairs) if key}
        if not (gene_id := attributes.get("gene_id") or attributes.get("transcript_id")):
            return None, attributes
        locus = self.found.of(gene_id, sequence)
        locus.describe(_first(attributes, _SYMBOL_KEYS), _first(attributes, _BIOTYPE_KEYS))
        if reference := attributes.get("ref_gene_id"):
            self.covered[gene_id].add(reference)
        return locus, attributes

    def _bare(self, number: int, sequence: str, role: str, text: str) -> Locus:
        """AUGUSTUS writes an id and nothing else."""
        words = text.partition("#")[0].replace(";", " ").replace('"', " ").split()
        if len(words) != 1 or words == ["."]:
            raise InputError(f"{self.path}, line {number:,}: this {role} has no gene_id. Add one.")
        return self.found.of(words[0], sequence)

    def _add_own_row(
        self, number: int, sequence: str, role: str, span: Span, strand: str, text: str
    ) -> None:
        locus, _ = self._locus(sequence, text)
        if locus or role == "gene":
            (locus or self._bare(number, sequence, role, text)).add_own_row(span, strand)

    def _transcript(
        self, number: int, sequence: str, role: str, strand: str, text: str
    ) -> Transcript | None:
        locus, attributes = self._locus(sequence, text)
        if not locus and role == "part":
            return None
        locus = locus or self._bare(number, sequence, role, text)
        name = attributes.get("transcript_id", "").removesuffix(PAR_Y)
        # NCBI has given one placeholder to the transcripts of many genes.
        is_named = name and not name.startswith("unknown_transcript_")
        return locus.transcript(name if is_named else locus.gene_id, strand)


@dataclass(slots=True)
class _Feature:
    """What is kept of a GFF3 row with an ID, or of an ID that so far is only named as a parent."""

    line: int = 0
    role: str = "other"
    parent: str = ""
    span: Span | None = None
    strand: str = "."
    gene_id: str | None = None
    transcript_id: str | None = None
    symbol: str | None = None
    biotype: str | None = None
    parts: Transcript | None = None


@dataclass(slots=True)
class _Gff3:
    """Genes are the roots of the parent links, whatever their type and the order of the rows."""

    path: Path
    features: dict[tuple[str, str], _Feature] = field(default_factory=lambda: defaultdict(_Feature))

    def loci(self, rows: Iterator[_Row]) -> _Loci:
        for row in rows:
            if row[-1][-1:] != "\n" and not self._seems_whole(row):
                raise _cut_short(self.path, row[0])
            if row[2] in _PARTS:
                self._add_part(row)
            elif row[2] != "other" or "ID=" in row[-1]:
                self._add_feature(row)
        found, roots = _Loci(), dict[tuple[str, str], str]()
        for (name, sequence), feature in list(self.features.items()):
            # TAIR gives each CDS its protein as a second parent.
            if feature.role == "protein" or (feature.role == "other" and not feature.parts):
                continue
            root_name = self._root(name, sequence, roots)
            root = self.features[root_name, sequence]
            locus = found.of(root.gene_id or _plain(root_name), unquote(sequence))
            locus.describe(root.symbol, root.biotype)
            if feature.span and feature.role != "other":
                locus.add_own_row(feature.span, feature.strand)
            if feature.parts:
                own_name = (feature.transcript_id or _plain(name)).removesuffix(PAR_Y)
                locus.transcript(own_name, feature.parts.strand).take(feature.parts)
        return found

    def _seems_whole(self, row: _Row) -> bool:
        """A last line without its end was typed so, or cut off within a key or a parent's name."""
        key, is_pair, names = row[-1].rstrip("; ").rpartition(";")[2].partition("=")
        is_unknown = key == "Parent" and (names.split(",")[-1], row[1]) not in self.features
        return key == "." or bool(is_pair and names and not (is_unknown and self.features))

    def _add_part(self, row: _Row) -> None:
        number, sequence, role, start, end, strand, text = row
        linked = _GFF3_PARENT.search(text)
        if not (parents := linked[1].strip() if linked else ""):
            if role == "part":
                return
            if not (parents := self._add_feature(row)):
                raise InputError(f"{self.path}, line {number:,}: this {role} has no Parent or ID.")
        for parent in filter(None, parents.split(",")):
            feature = self.features[parent.strip(), intern(sequence)]
            feature.parts = feature.parts or Transcript(strand)
            feature.parts.add(role, start, end)

    def _add_feature(self, row: _Row) -> str | None:
        number, sequence, role, start, end, strand, text = row
        pairs = (pair.partition("=") for pair in text.split(";"))
        attributes = {key.strip(): value.strip() for key, _, value in pairs}
        parent = attributes.get("Parent", "").partition(",")[0]
        if not (name := attributes.get("ID")) and not parent and role not in _PARTS:
            name = attributes.get("Name") or f"{sequence}:{start}-{end}"
        if not name:
            return None
        feature = self.features[name, intern(sequence)]
        low, high = feature.span or (start, end)
        feature.span = min(low, start), max(high, end)
        if not feature.line:
            feature.line, feature.role, feature.parent = number, role, intern(parent)
            feature.strand = strand
            feature.transcript_id = unquote(attributes.get("transcript_id", "")) or None
            if not parent or role == "gene":
                feature.gene_id = unquote(attributes.get("gene_id", "")) or None
                feature.symbol = unquote(_first(attributes, _SYMBOL_KEYS) or "") or None
                feature.biotype = unquote(_first(attributes, _BIOTYPE_KEYS) or "") or None
        return name

    def _root(self, name: str, sequence: str, roots: dict[tuple[str, str], str]) -> str:
        """`roots` remembers the answer along long chains, which keeps the time linear."""
        visited = {name}
        while parent := (feature := self.features[name, sequence]).parent:
            if feature.role == "gene" and self.features[parent, sequence].role == "other":
                break  # An operon does not make its genes one.
            if parent in visited:
                raise InputError(
                    f"{self.path}, line {feature.line:,}: {parent!r} is its own ancestor. Give "
                    "each gene and transcript an ID of its own."
                )
            visited.add(name := roots.get((parent, sequence), parent))
        if len(visited) > 2:
            roots.update({(own, sequence): name for own in visited})
        return name


def _plain(name: str) -> str:
    return _ID_PREFIX.sub("", unquote(name))
