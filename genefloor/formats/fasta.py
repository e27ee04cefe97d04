"""Reading and writing FASTA, one record at a time."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from genefloor.errors import InputError
from genefloor.formats.files import MAX_LINE_BYTES, open_input

_COMPLEMENTS = bytes.maketrans(b"ACGTURYKMBVDH", b"TGCAAYRMKVBHD")
_IUPAC = b"ACGTURYKMSWBVDHNX-.*"
# To upper case, and to zero for what is no base.
_BASES = bytes(code if code in _IUPAC else 0 for code in bytes(range(256)).upper())
_BLANKS = b" \t\r\n"
_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True, slots=True)
class Record:
    """A name, which ends at the first whitespace; the rest of the header; upper-case bases."""

    name: str
    description: str
    bases: bytearray


def fasta_records(path: Path) -> Iterator[Record]:
    """Yield each record. Its bases are held once, and only until the next is asked for."""
    seen: set[str] = set()
    record = None
    for is_header, content in _pieces(path):
        if is_header:
            if record:
                yield record
                record.bases.clear()
            name, description, *_ = [*content.decode(errors="replace").split(None, 1), "", ""]
            if not name or name in seen:
                problem = f"two sequences named {name!r}" if name else "a sequence with no name"
                raise InputError(f"{path} has {problem}. Give each sequence its own name.")
            seen.add(name)
            record = Record(name, description.strip(), bytearray())
        elif bases := content.translate(_BASES, _BLANKS):
            if not record:
                raise InputError(f"{path} is not FASTA: it starts with {content[:30]!r}, not '>'.")
            if (at := bases.find(0)) >= 0:
                raise InputError(
                    f"{path}: {record.name} has {content.translate(None, _BLANKS)[at : at + 1]!r} "
                    f"at base {len(record.bases) + at + 1:,}, which is no nucleotide. Give DNA "
                    "sequences, and check that the file is not corrupt."
                )
            record.bases.extend(bases)
    if not record or not record.bases:
        raise InputError(f"{path} is empty or truncated: it ends with no bases. Copy it again.")
    yield record


def _pieces(path: Path) -> Iterator[tuple[bool, bytes]]:
    """Each header, and the text between headers in blocks, since a line may be a chromosome."""
    with open_input(path) as stream:
        block = stream.read(_BLOCK_BYTES).removeprefix(codecs.BOM_UTF8)
        while block:
            if (last := block.rfind(b">")) >= 0 and block.find(b"\n", last) < 0:
                block += stream.readline(MAX_LINE_BYTES)
            block, start = block.replace(b"\r", b"\n"), 0
            while (mark := block.find(b">", start)) >= 0:
                yield False, block[start:mark]
                start = end if (end := block.find(b"\n", mark)) >= 0 else len(block)
                yield True, block[mark + 1 : start]
            yield False, block[start:]
            block = stream.read(_BLOCK_BYTES)


def read_fasta(path: Path) -> Iterator[tuple[str, str]]:
    """Yield each record's name and its upper-case bases."""
    return ((record.name, record.bases.decode()) for record in fasta_records(path))


def bases_between(sequence: bytearray, start: int, end: int) -> bytes:
    """The bases from `start` to `end`, 1-based and inclusive."""
    return bytes(sequence[start - 1 : end])


def reverse_complement(bases: bytes) -> bytes:
    return bases.translate(_COMPLEMENTS)[::-1]


def write_record(stream: BinaryIO, name: str, bases: bytes) -> None:
    stream.write(b">%b\n%b\n" % (name.encode(), bases))
