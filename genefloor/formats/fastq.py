"""Sheets of FASTQ files, and the checks on reads that kallisto does not make."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median

from genefloor.errors import InputError, raise_all
from genefloor.formats.files import PathLike, damaged, existing, open_input
from genefloor.formats.libraries import LIBRARY_SPELLINGS, beside
from genefloor.formats.tables import MISSING, TextTable, column_key, read_table

FRAGMENT_DEFAULTS = {"fragment_length": 180.0, "fragment_sd": 30.0}
_SECOND_MATE = ("fastq_2", "fastq2", "r2")


@dataclass(frozen=True, slots=True)
class Reads:
    """A library's runs, each of one file or a pair. `fragment` is for single reads."""

    name: str
    runs: list[tuple[Path, ...]]
    fragment: tuple[float, ...]
    conditions: dict[str, str]

    @property
    def files(self) -> list[Path]:
        return [path for run in self.runs for path in run]


def read_fastq_sheet(sheet: PathLike) -> list[Reads]:
    """List the libraries. Problems are raised together."""
    table = read_table(sheet, {"library": LIBRARY_SPELLINGS, "fastq_1": ["fastq1", "fastq", "r1"]})
    numbers = [
        [value if value == value else default for value in table.numbers(name).tolist()]
        if table.find(name)
        else [default] * len(table.rows)
        for name, default in FRAGMENT_DEFAULTS.items()
    ]
    libraries, problems = [], [] if table.rows else ["it lists no libraries. Add a row for each."]
    for line, row, fragment in zip(
        table.lines, table.rows, zip(*numbers, strict=True), strict=True
    ):
        cells = dict(zip(table.header, row, strict=True))
        try:
            libraries.append(_reads(table, cells, fragment))
        except InputError as error:
            problems.append(f"line {line}, library {cells['library']!r}: {error}")
    for name, count in Counter(name.casefold() for name in table.text("library")).items():
        if count > 1:
            problems.append(
                f"{count} libraries are named {name!r}. Put a library's runs in one cell, with "
                "commas between."
            )
    raise_all(problems, table.path)
    return libraries


def _reads(table: TextTable, cells: dict[str, str], fragment: tuple[float, ...]) -> Reads:
    if not re.fullmatch(r"[^./\\\0][^/\\\0]{0,120}", cells["library"]):
        raise InputError("the name becomes a folder's. Give one without slashes or a leading dot.")
    if min(fragment) <= 0:
        raise InputError("fragment_length and fragment_sd must be above 0.")
    first, second = (
        [existing(beside(table.path, name.strip())).absolute() for name in cell.split(",")]
        if cell.casefold() not in MISSING
        else []
        for cell in (cells["fastq_1"], cells.get(table.find(*_SECOND_MATE) or "fastq_2", ""))
    )
    if (
        not first
        or len(second) not in (0, len(first))
        or len({*first, *second}) < len(first + second)
    ):
        raise InputError("fastq_1 needs a file for each run, and fastq_2 none or the mate of each.")
    own = {"library", "path", "fastq_1", *_SECOND_MATE, *FRAGMENT_DEFAULTS}
    conditions = {
        title: cell for title, cell in cells.items() if title and column_key(title) not in own
    }
    runs = list(zip(*filter(None, (first, second)), strict=True))
    return Reads(cells["library"], runs, fragment, conditions)


def read_length(path: Path) -> float:
    """The median length of the first thousand reads."""
    with open_input(path) as stream:
        lines = list(islice(iter(lambda: stream.readline(1 << 20), b""), 4_000))
    if len(lines) < 4 or not lines[0].startswith(b"@") or not lines[2].startswith(b"+"):
        raise InputError(f"{path} is not FASTQ: it starts with {b''.join(lines[:1])[:40]!r}.")
    return median(len(line.strip()) for line in lines[1::4])


def check_whole(reads: Reads) -> None:
    """kallisto quantifies a truncated file, or mates of unequal number, without complaint."""
    for run in reads.runs:
        if len(set(sizes := [n_reads(path) for path in run])) > 1:
            raise InputError(
                f"{run[0]} has {sizes[0]:,} reads but its mate {run[1]} has {sizes[1]:,}. "
                "Give the two whole files of one run."
            )


def n_reads(path: Path) -> int:
    n_lines, end = 0, b""
    with open_input(path) as stream:
        while block := stream.read(1 << 22):
            n_lines, end = n_lines + block.count(b"\n"), (end + block[-64:])[-64:]
    n_lines += 1 - end[len(end.rstrip()) :].count(b"\n")
    if n_lines % 4:
        raise damaged(path, "its last read is incomplete")
    return n_lines // 4
