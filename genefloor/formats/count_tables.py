"""Tables of counts with one column for each library: featureCounts, HTSeq, STAR or merged."""

import re
import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pyarrow as pa

from genefloor.arrays import Floats
from genefloor.errors import InputError, examples
from genefloor.formats.gene_tables import open_gene_table, read_gene_table
from genefloor.formats.tables import OpenTable
from genefloor.notes import note

MAX_TARGETS = 5_000_000
_NOT_COUNTS = re.compile(r"(?i)^(cov|coverage)$|(^|[\W_])(tpm|[fr]pkm|cpm)($|[\W_])")
_reading = threading.Lock()


@dataclass(frozen=True, slots=True)
class CountTable:
    """The libraries' counts by column name, without the counter's own tallies."""

    source: str
    ids: pa.Array
    length: Floats | None
    columns: dict[str, Floats]


def read_count_table(path: Path) -> CountTable:
    """The last table is kept, since each of its libraries asks for it in turn."""
    status = path.stat()
    with _reading:
        return _read(path, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(1)
def _read(path: Path, _version: object) -> CountTable:
    return count_table(open_gene_table(path))


def count_table(opened: OpenTable) -> CountTable:
    table = read_gene_table(opened, MAX_TARGETS)
    if scaled := list(filter(_NOT_COUNTS.search, table.columns)):
        found = f"{table.source} has coverage or scaled values, not reads, in {examples(scaled, 6)}"
        if len(scaled) == len(table.columns):
            raise InputError(f"{found}. Give the table of raw counts.")
        note(f"{found}; these are left out.")
    columns = {name: own.to_numpy() for name, own in table.columns.items() if name not in scaled}
    return CountTable(table.writer, table.ids, table.length, columns)
