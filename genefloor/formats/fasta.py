"""Reading and writing FASTA, one record at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import needletail

from genefloor.errors import InputError
from genefloor.formats.files import damaged, open_input

_COMPLEMENTS = bytes.maketrans(b"ACGTURYKMBVDH", b"TGCAAYRMKVBHD")


def read_fasta(path: Path) -> Iterator[tuple[str, str]]:
    """Yield each record's name, which ends at the first whitespace, and its bases."""
    with open_input(path) as stream:
        start = stream.read(30)
    if not start.startswith(b">"):
        raise InputError(f"{path} is not FASTA: it starts with {start!r}, not with '>'.")
    seen: set[str] = set()
    try:
        for record in needletail.parse_fastx_file(path):
            name = next(iter(record.id.split()), "")
            if not name or name in seen:
                problem = f"two sequences named {name!r}" if name else "a sequence with no name"
                raise InputError(f"{path} has {problem}. Give each sequence its own name.")
            seen.add(name)
            yield name, record.seq
    except needletail.NeedletailError as error:
        raise damaged(path, error) from None


def bases_between(sequence: str, start: int, end: int) -> bytes:
    """Upper-case bases from `start` to `end`, 1-based and inclusive."""
    return sequence[start - 1 : end].encode().upper()


def reverse_complement(bases: bytes) -> bytes:
    return bases.translate(_COMPLEMENTS)[::-1]


def write_record(stream: BinaryIO, name: str, bases: bytes) -> None:
    stream.write(b">%b\n%b\n" % (name.encode(), bases))
