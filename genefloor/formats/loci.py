"""Genes and transcripts as an annotation gives them. Coordinates are 1-based and inclusive."""

from array import array
from dataclasses import dataclass, field
from sys import intern

Span = tuple[int, int]


@dataclass(slots=True)
class Transcript:
    """`edges` holds starts and ends in turn: of the exons or, without any, of the CDS and UTRs."""

    strand: str
    edges: "array[int]" = field(default_factory=lambda: array("q"))
    has_exons: bool = False
    is_coding: bool = False

    def add(self, role: str, start: int, end: int) -> None:
        if role == "cds":
            self.is_coding = True
        if role == "exon" and not self.has_exons:
            self.has_exons = True
            del self.edges[:]
        if role == "exon" or not self.has_exons:
            self.edges.append(start)
            self.edges.append(end)

    def take(self, other: "Transcript") -> None:
        """Add the parts of another of the same name."""
        self.is_coding |= other.is_coding
        if other.has_exons > self.has_exons or not self.edges:
            self.edges, self.has_exons = other.edges, other.has_exons
        elif other.has_exons == self.has_exons:
            self.edges += other.edges

    @property
    def parts(self) -> list[Span]:
        """In order, and fused where they overlap, as a repeated row or a start codon does."""
        parts: list[Span] = []
        for start, end in sorted(zip(self.edges[::2], self.edges[1::2], strict=True)):
            if parts and start <= parts[-1][1]:
                parts[-1] = parts[-1][0], max(end, parts[-1][1])
            else:
                parts.append((start, end))
        return parts


@dataclass(slots=True)
class Locus:
    """One gene on one sequence. A gene id may have loci on several.

    Attributes:
        own_span: What the rows of the gene and of its whole transcripts cover.
    """

    gene_id: str
    sequence: str
    symbol: str | None = None
    biotype: str | None = None
    strand: str = "."
    own_span: Span | None = None
    transcripts: dict[str, Transcript] = field(default_factory=dict)

    @property
    def span(self) -> Span:
        """From the first exon to the last; the gene's own row counts only if it has no exons."""
        transcripts = self.transcripts.values()
        edges = [bound(own.edges) for own in transcripts for bound in (min, max)]
        if not any(transcript.has_exons for transcript in transcripts):
            edges += self.own_span or ()
        return min(edges), max(edges)

    def describe(self, symbol: str | None, biotype: str | None) -> None:
        self.symbol = self.symbol or symbol
        self.biotype = self.biotype or (biotype and intern(biotype))

    def add_own_row(self, span: Span, strand: str) -> None:
        if self.own_span is None:
            self.own_span, self.strand = span, strand
        else:
            self.own_span = min(self.own_span[0], span[0]), max(self.own_span[1], span[1])

    def transcript(self, name: str, strand: str) -> Transcript:
        """The transcript of that name, which is added if it is new."""
        if (transcript := self.transcripts.get(name)) is None:
            transcript = self.transcripts[name] = Transcript(strand)
            self.strand = self.strand if self.own_span else strand
        return transcript
