"""Bulk expression tables: genes in rows, the gene id first, then a column for each sample."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from genefloor.arrays import Floats, Integers, Mask
from genefloor.errors import InputError, examples
from genefloor.formats.files import PathLike, damaged, existing, extension, text_lines
from genefloor.formats.tables import TextTable, column_key, read_table
from genefloor.notes import note, warn

if TYPE_CHECKING:
    import pandas as pd

BulkLike: TypeAlias = "PathLike | pd.DataFrame | pa.Table"

_SYMBOL_COLUMNS = {"symbol", "gene_symbol", "gene_name", "name", "hgnc_symbol", "description"}
_ID_COLUMNS = {"gene", "gene_id", "geneid", "ensembl_id"}
_GENE_COLUMNS = {
    *_ID_COLUMNS,
    *_SYMBOL_COLUMNS,
    *("entrez_id", "entrezid", "transcript_id(s)"),
    *("biotype", "gene_biotype", "gene_type", "chr", "chromosome", "start", "end", "strand"),
    *("length", "gene_length", "effective_length"),
}
_COUNTER_ROWS = r"^(__|N_(unmapped|multimapping|noFeature|ambiguous)$)"
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_BLOCK_BYTES = 32 * 2**20
# Logs of counts, CPM or TPM stay below the first, and their largest is near their mean.
_LARGEST_LOG = 30
_LINEAR_RANGE = 30


@dataclass(frozen=True, slots=True, kw_only=True)
class Bulk:
    """A checked table.

    Attributes:
        columns: Each sample's values, null where not measured.
        totals: Each sample's sum over all genes.
        looks_logged: The few samples that seem logged in a table that is not.
    """

    source: str
    id_title: str
    gene_ids: pa.Array
    symbols: pa.Array | None
    samples: list[str]
    columns: list[pa.ChunkedArray]
    totals: Floats
    looks_logged: Mask

    def values(self, genes: Integers) -> Floats:
        """Samples by the given genes, NaN where not measured."""
        values = np.empty((len(self.samples), len(genes)))
        for row, column in zip(values, self.columns, strict=True):
            row[:] = column.to_numpy()[genes]
        values[self.looks_logged] = np.nan
        return values

    def of_samples(self, rows: list[int]) -> "Bulk":
        return replace(
            self,
            samples=[self.samples[row] for row in rows],
            columns=[self.columns[row] for row in rows],
            totals=self.totals[rows],
            looks_logged=self.looks_logged[rows],
        )


def read_bulk(bulk: BulkLike, *, linear: bool = False) -> Bulk:
    """Read a file, or take a table or a DataFrame. `linear` vouches that values are not logged."""
    source, table = _source_and_table(bulk)
    table = _ids_first(table)
    titles = [title.strip() for title in table.column_names]
    keys = [column_key(title) for title in titles]
    positions = [i for i in range(1, len(keys)) if keys[i] not in _GENE_COLUMNS]
    samples = [titles[i] for i in positions]
    _check_sample_names(source, samples)
    if others := [titles[i] for i in range(1, len(keys)) if keys[i] in _GENE_COLUMNS]:
        note(f"{source}: {examples(others, 8)} describe the genes, and are not samples.")
    is_counter = pc.match_substring_regex(ids := _text(table[0]), _COUNTER_ROWS)
    if n_counters := is_counter.true_count:
        note(f"{source}: left out {n_counters} rows of unassigned reads.")
    if (is_gene := pc.and_(pc.invert(is_counter), pc.not_equal(ids, ""))).false_count:
        table, ids = table.filter(is_gene), ids.filter(is_gene)
    if not len(ids):
        raise InputError(f"{source} has no genes. Give a row for each, with its id first.")
    columns = [_numeric(source, titles[i], table[i]) for i in positions]
    totals, looks_logged = _check_values(source, samples, ids, columns, linear)
    symbols = next((table[i] for i in range(1, len(keys)) if keys[i] in _SYMBOL_COLUMNS), None)
    return Bulk(
        source=source,
        id_title=titles[0],
        gene_ids=ids,
        symbols=None if symbols is None else _text(symbols),
        samples=samples,
        columns=columns,
        totals=totals,
        looks_logged=looks_logged,
    )


def _source_and_table(bulk: BulkLike) -> tuple[str, pa.Table]:
    if isinstance(bulk, pa.Table):
        return "The bulk table", bulk
    if hasattr(bulk, "iloc"):
        return "The bulk table", _from_frame(bulk)  # type: ignore[arg-type]
    path = existing(bulk)
    if extension(path) == "parquet":
        try:
            with _arrow_stream(path) as stream:
                table = pq.ParquetFile(pa.BufferReader(stream.read_buffer())).read()
        except (pa.ArrowException, OSError) as error:
            raise damaged(path, error) from None
        # pandas saves its index, here the gene ids, as the last column.
        index = (table.schema.pandas_metadata or {}).get("index_columns", [])
        order = sorted(table.column_names, key=lambda name: name not in index)
        return str(path), table.select(order)
    # A pipe can be read only once, so it goes straight to the reader that takes anything.
    is_text_file = path.is_file() and extension(path) not in {"xlsx", "xls", "ods"}
    plain = _machine_written(path) if is_text_file else None
    return str(path), _edited(read_table(path)) if plain is None else plain


def _ids_first(table: pa.Table) -> pa.Table:
    """Move the ids in front of a first column that is a sample, or in place of row numbers."""
    keys = [column_key(title) for title in table.column_names]
    position = next((i for i, key in enumerate(keys) if key in _ID_COLUMNS), 0)
    if not position or keys[0] in _GENE_COLUMNS:
        return table
    if pc.match_substring_regex(_text(table[0]), r"^[\d.eE+-]*$").false_count:
        return table
    others = [i for i, key in enumerate(keys) if i != position and key]
    return table.select([position, *others])


def _from_frame(frame: "pd.DataFrame") -> pa.Table:
    names = [str(name) for name in frame.columns]
    columns = [pa.array(frame.iloc[:, i], from_pandas=True) for i in range(len(names))]
    if frame.index.dtype.kind in "iu" and names and frame.dtypes.iloc[0].kind == "O":
        return pa.table(columns, names)
    return pa.table([pa.array(frame.index.astype(str)), *columns], ["", *names])


def _machine_written(path: Path) -> pa.Table | None:
    """The table at Arrow's speed, or None unless it is a header over rows of plain numbers."""
    head = list(islice(text_lines(path), 20))
    start = next((i for i, line in enumerate(head) if not line.startswith("#")), len(head))
    if len(lines := head[start : start + 2]) < 2:
        return None
    separator = max("\t,", key=lambda candidate: min(line.count(candidate) for line in lines))
    try:
        header, first = (next(csv.reader([line], delimiter=separator), []) for line in lines)
    except csv.Error:
        return None
    if len(header) == len(first) - 1 and _is_number(first[-1]):
        header = ["", *header]  # R's write.table gives the row names no title.
    if len(header) != len(first) or len(header) < 2 or not all(map(str.strip, header[1:])):
        return None
    names = [str(i) for i in range(len(header))]
    types = [pa.string() if column_key(name) in _GENE_COLUMNS else pa.float64() for name in header]
    options = (
        pyarrow.csv.ReadOptions(column_names=names, skip_rows=start + 1, block_size=_BLOCK_BYTES),
        pyarrow.csv.ParseOptions(delimiter=separator),
        pyarrow.csv.ConvertOptions(
            column_types=dict(zip(names, [pa.string(), *types[1:]], strict=True))
        ),
    )
    try:
        with _arrow_stream(path) as stream:
            return pyarrow.csv.read_csv(stream, *options).rename_columns(header)
    except (pa.ArrowInvalid, OSError):
        return None


def _arrow_stream(path: Path) -> pa.NativeFile:
    """Arrow's own file: its threads can abort the process at exit if they hold a Python one."""
    return pa.input_stream(pa.OSFile(str(path)), "gzip" if path.suffix == ".gz" else None)


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[\d.eE+-]+|NA", cell.strip()))


def _edited(table: TextTable) -> pa.Table:
    _check_sample_names(str(table.path), table.header[1:])
    columns = [pa.array([row[0] for row in table.rows], pa.string())]
    with_commas = [cell for row in table.rows for cell in row[1:] if "," in cell]
    if with_commas and all(map(_THOUSANDS.fullmatch, with_commas)):
        raise InputError(
            f"{table.path}: in values such as {examples(with_commas)} the comma could mark "
            "thousands or decimals. Save the numbers without thousands separators."
        )
    for title in table.header[1:]:
        is_text = column_key(title) in _GENE_COLUMNS
        columns.append(pa.array(table.text(title) if is_text else table.numbers(title)))
    return pa.table(columns, table.header)


def _check_sample_names(source: str, samples: list[str]) -> None:
    if not samples:
        raise InputError(
            f"{source} has no sample columns. Give the gene id first, then a column for each "
            "sample, separated by tabs or commas."
        )
    if "" in samples:
        raise InputError(f"{source} has a column without a name. Name every sample.")
    if repeats := [name for name, count in Counter(samples).items() if count > 1]:
        raise InputError(f"{source} has several samples named {examples(repeats)}. Rename them.")


def _text(column: pa.ChunkedArray) -> pa.Array:
    return pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("").combine_chunks()


def _numeric(source: str, sample: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    try:
        return column.cast(pa.float64())
    except pa.ArrowException as error:
        raise InputError(f"{source}: sample {sample!r} is not all numbers ({error}).") from None


def _check_values(
    source: str, samples: list[str], ids: pa.Array, columns: list[pa.ChunkedArray], linear: bool
) -> tuple[Floats, Mask]:
    totals, looks_logged, n_missing = np.zeros(len(samples)), np.zeros(len(samples), bool), 0
    for position, (sample, column) in enumerate(zip(samples, columns, strict=True)):
        values = column.to_numpy()
        if (is_bad := (values < 0) | (values == np.inf)).any():
            gene = int(is_bad.argmax())
            raise InputError(
                f"{source}: sample {sample!r} has {values[gene]:.4g} for {ids[gene].as_py()!r}. "
                "Negative or infinite values mean that it was logged or scaled. Give counts or TPM."
            )
        n_missing += int(np.isnan(values).sum())
        totals[position] = np.nansum(values)
        looks_logged[position] = not linear and _looks_logged(values, totals[position])
    logged = examples(samples[position] for position in np.flatnonzero(looks_logged))
    if 2 * looks_logged.sum() > np.count_nonzero(totals):
        raise InputError(
            f"{source} looks logged: {logged} hold fractional values in a narrow range, none over "
            f"{_LARGEST_LOG}. Give counts or TPM, or add --linear if they are not logged."
        )
    if looks_logged.any():
        warn(f"{source}: {logged} look logged, unlike the rest, and get no estimate.")
    if n_missing:
        warn(f"{source} lacks {n_missing:,} values. They count as not measured, not as zero.")
    return totals, looks_logged


def _looks_logged(values: Floats, total: float) -> bool:
    largest = np.fmax.reduce(values)
    if not 1 < largest <= _LARGEST_LOG or np.isclose(total, 100):
        return False
    positive = values[values > 0]
    return bool(largest < _LINEAR_RANGE * positive.mean() and (positive % 1).any())
