"""Tables of counts with one column for each library: featureCounts, HTSeq, STAR or merged."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from genefloor.arrays import Floats
from genefloor.errors import InputError, examples
from genefloor.formats.files import extension, open_input, text_lines
from genefloor.formats.tables import TextTable, column_key, read_table

STAR_COLUMNS = ("unstranded", "forward", "reverse")
_TALLIES = ("__", "N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
_LENGTHS = {"length", "gene_length"}
_ANNOTATIONS = _LENGTHS | {
    *("chr", "start", "end", "strand", "gene_id", "gene_name", "symbol", "gene_symbol", "name"),
    *("biotype", "gene_biotype", "gene_type", "description", "transcript_id(s)"),
}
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
    header, ids, values = _read_as_written(path) or _read_as_edited(path)
    names = [name for name in header[1:] if column_key(name) not in _ANNOTATIONS]
    if not names or not ids:
        raise InputError(
            f"{path} is not a quantification: it has {len(ids):,} rows under "
            f"{examples(header, 8)}. "
            "Give the output of kallisto, salmon, RSEM or featureCounts, or a table of counts."
        )
    if len(set(names)) < len(names):
        twice = sorted({name for name in names if names.count(name) > 1})
        raise InputError(f"{path} has several columns named {examples(twice)}. Rename them.")
    is_feature = np.array([not name.startswith(_TALLIES) for name in ids])
    lengths = [values[name][is_feature] for name in header[1:] if column_key(name) in _LENGTHS]
    source = "featureCounts" if header[:2] == ["Geneid", "Chr"] else "a count table"
    if not is_feature.all():
        source = "STAR" if "N_unmapped" in ids[:4] else "HTSeq"
    return CountTable(
        source,
        pa.array(ids, pa.string()).filter(is_feature),
        lengths[0] if lengths else None,
        {name: values[name][is_feature] for name in names},
    )


_Columns = tuple[list[str], list[str], dict[str, Floats]]


def _numeric(header: list[str]) -> list[str]:
    return [name for name in header[1:] if column_key(name) not in _ANNOTATIONS - _LENGTHS]


def _implied_header(row: list[str]) -> list[str] | None:
    """HTSeq and STAR write no header."""
    if row[0] == "N_unmapped" and len(row) == 4:
        return ["id", *STAR_COLUMNS]
    is_named = column_key(row[0]) in {"", "id", "gene", "geneid", "gene_id", "transcript_id"}
    return ["id", "counts"] if len(row) == 2 and row[1].isdigit() and not is_named else None


def _read_as_written(path: Path) -> _Columns | None:
    """Read a tidy file at Arrow's speed; None if it is anything else."""
    if extension(path) in {"xlsx", "xls", "ods"}:
        return None
    head = list(islice(text_lines(path), 50))
    n_comments = next((i for i, line in enumerate(head) if not line.startswith("#")), None)
    if n_comments is None:
        return None
    separator = "\t" if "\t" in head[n_comments] else ","
    first = [cell.strip().strip('"') for cell in head[n_comments].split(separator)]
    header = _implied_header(first) or first
    if len(header) < 2 or len(set(header)) < len(header) or not all(header[1:]):
        return None
    types = {header[0]: pa.string()} | dict.fromkeys(_numeric(header), pa.float64())
    try:
        with open_input(path) as stream:
            table = pyarrow.csv.read_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    column_names=header, skip_rows=n_comments + (header is first), use_threads=False
                ),
                pyarrow.csv.ParseOptions(delimiter=separator),
                pyarrow.csv.ConvertOptions(
                    column_types=types, include_columns=list(types), null_values=[]
                ),
            )
    except pa.ArrowInvalid:
        return None
    ids = [name.strip() for name in table[header[0]].to_pylist()]
    return header, ids, {name: table[name].to_numpy() for name in _numeric(header)}


def _read_as_edited(path: Path) -> _Columns:
    table = read_table(path)
    if implied := _implied_header(table.header):
        table = TextTable(path, implied, [table.header, *table.rows], [1, *table.lines])
    values = {name: table.numbers(name) for name in _numeric(table.header)}
    return table.header, [row[0] for row in table.rows], values
