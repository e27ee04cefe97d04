"""Bulk expression tables: genes in rows, the gene id first, then a column for each sample."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pyarrow as pa

from genefloor.arrays import Floats, Integers, Mask
from genefloor.errors import InputError, examples
from genefloor.formats.abundances import counts_title
from genefloor.formats.files import PathLike, existing
from genefloor.formats.gene_tables import GeneTable, gene_table_of, open_gene_table, read_gene_table
from genefloor.formats.identifiers import y_copies
from genefloor.notes import note, warn

if TYPE_CHECKING:
    import pandas as pd

BulkLike: TypeAlias = "PathLike | pd.DataFrame | pa.Table"

# Logs of counts, CPM or TPM stay below the first, and their largest is near their mean.
_LARGEST_LOG = 30
_LINEAR_RANGE = 30


class LoggedError(InputError):
    """The values are not on a linear scale."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Bulk:
    """A checked table.

    Attributes:
        columns: Each sample's values, null where not measured.
        totals: Each sample's sum over all genes.
        looks_logged: The few samples that seem logged in a table that is not.
    """

    source: str
    writer: str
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
    table = _table(bulk)
    source, columns = table.source, table.columns
    if table.writer == "STAR":
        raise InputError(
            f"{source} is STAR's, with one sample counted in three ways. Keep the column that fits "
            "the library's strandedness, under a header that names the sample."
        )
    if title := counts_title(list(columns)):
        note(f"{source} is one library's quantification; using {title}.")
        columns = {title: columns[title]}
    samples, values = list(columns), _with_y_copies(table, list(columns.values()))
    totals, looks_logged = _check_values(source, samples, table.ids, values, linear)
    return Bulk(
        source=source,
        writer=table.writer,
        gene_ids=table.ids,
        symbols=table.symbols,
        samples=samples,
        columns=values,
        totals=totals,
        looks_logged=looks_logged,
    )


def _table(bulk: BulkLike) -> GeneTable:
    if isinstance(bulk, pa.Table):
        return gene_table_of("The bulk table", bulk)
    if hasattr(bulk, "iloc"):
        return gene_table_of("The bulk table", _from_frame(bulk))  # type: ignore[arg-type]
    return read_gene_table(open_gene_table(existing(bulk)))


def _from_frame(frame: "pd.DataFrame") -> pa.Table:
    names = [str(name) for name in frame.columns]
    try:
        columns = [pa.array(frame.iloc[:, i], from_pandas=True) for i in range(len(names))]
    except pa.ArrowException as error:
        raise InputError(f"The bulk table mixes text and numbers in a column ({error}).") from None
    if frame.index.dtype.kind in "iu" and names and frame.dtypes.iloc[0].kind == "O":
        return pa.table(columns, names)
    return pa.table([pa.array(frame.index.astype(str)), *columns], ["", *names])


def _with_y_copies(table: GeneTable, columns: list[pa.ChunkedArray]) -> list[pa.ChunkedArray]:
    """Move each `_PAR_Y` row's values to its X copy."""
    copies, originals = y_copies(table.ids)
    if copies.size:
        note(f"{table.source}: added {copies.size:,} _PAR_Y rows to their X copies.")
        for position, column in enumerate(columns):
            values = column.to_numpy().copy()
            values[originals] += np.nan_to_num(values[copies])
            values[copies] = 0
            columns[position] = pa.chunked_array([values])
    return columns


def _check_values(
    source: str, samples: list[str], ids: pa.Array, columns: list[pa.ChunkedArray], linear: bool
) -> tuple[Floats, Mask]:
    totals, looks_logged, n_missing = np.zeros(len(samples)), np.zeros(len(samples), bool), 0
    for position, (sample, column) in enumerate(zip(samples, columns, strict=True)):
        values = column.to_numpy()
        if (is_bad := (values < 0) | (values == np.inf)).any():
            gene = int(is_bad.argmax())
            raise LoggedError(
                f"{source}: sample {sample!r} has {values[gene]:.4g} for {ids[gene].as_py()!r}. "
                "Negative or infinite values mean that it was logged or scaled. Give counts or TPM."
            )
        n_missing += int(np.isnan(values).sum())
        totals[position] = np.nansum(values)
        looks_logged[position] = not linear and _looks_logged(values, totals[position])
    logged = examples(samples[position] for position in np.flatnonzero(looks_logged))
    if 2 * looks_logged.sum() > np.count_nonzero(totals):
        raise LoggedError(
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
