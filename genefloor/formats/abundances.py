"""Reading one library's quantification."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from genefloor.arrays import Floats
from genefloor.errors import InputError, examples
from genefloor.formats.columns import NUMBER, TEXT, check_rows, read_columns
from genefloor.formats.count_tables import MAX_TARGETS, CountTable, count_table, read_count_table
from genefloor.formats.files import HDF5_MAGIC, damaged, first_bytes
from genefloor.formats.gene_tables import open_gene_table
from genefloor.formats.tables import OpenTable, TextTable, loose_key
from genefloor.notes import warn

_LARGEST_LOG = 32
_MOST_READS = 2e9

# Each quantifier's names for: target, length, effective length, counts, TPM.
_LAYOUTS = {
    "kallisto": ("target_id", "length", "eff_length", "est_counts", "tpm"),
    "salmon": ("Name", "Length", "EffectiveLength", "NumReads", "TPM"),
    "RSEM isoforms": ("transcript_id", "length", "effective_length", "expected_count", "TPM"),
    "RSEM genes": ("gene_id", "length", "effective_length", "expected_count", "TPM"),
}


@dataclass(frozen=True, slots=True)
class Abundances:
    """One row for each target: a transcript, a gene or an intergenic region.

    A table of counts has no `tpm`; its lengths are plain ones, and NaN if it gives none.
    """

    ids: pa.Array
    length: Floats
    effective_length: Floats
    counts: Floats
    tpm: Floats | None
    source: str = "kallisto"


def read_abundances(path: Path, column: str | None = None) -> Abundances:
    """Read a library, and check that it holds reads. `column` picks one from a table of counts."""
    if column is not None:
        library = _from_count_table(path, read_count_table(path), column)
    elif first_bytes(path).startswith(HDF5_MAGIC):
        library = _from_hdf5(path)
    elif source := quantifier((table := open_quantification(path)).header):
        library = _from_quantifier(table, source)
    else:
        counts = count_table(table) if path.is_fifo() else read_count_table(path)
        library = _from_count_table(path, counts, None)
    _check_values(path, library)
    return _unrounded(library) if library.source.startswith("RSEM") else library


def libraries_in(path: Path) -> list[str]:
    """The columns of a table of several libraries; none for any other file.

    A file that cannot be read counts as one library, which then fails by name.
    """
    try:
        if path.is_fifo() or first_bytes(path).startswith(HDF5_MAGIC):
            return []
        opened = open_quantification(path)
        if quantifier(opened.header) or not opened.has_header or len(opened.header) < 3:
            return []
        table = read_count_table(path)
    except InputError:
        return []
    return [] if len(table.columns) == 1 or table.source == "STAR" else list(table.columns)


def open_quantification(path: Path) -> OpenTable:
    return open_gene_table(path, is_header=lambda cells: quantifier(cells) is not None)


def quantifier(header: Sequence[str]) -> str | None:
    """The program whose columns these are: it needs its counts and three of the others."""
    if len(header) > 50:
        return None
    keys = set(map(loose_key, header))
    shares = {
        source: sum(loose_key(name) in keys for name in names)
        for source, names in _LAYOUTS.items()
        if loose_key(names[3]) in keys
    }
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best and shares[best] > 3 else None


def counts_title(titles: Sequence[str]) -> str | None:
    """Among a quantifier's columns of numbers, that of the counts."""
    keys = {loose_key(title): title for title in titles}
    found = (keys.get(loose_key(names[3])) for names in _LAYOUTS.values())
    return next(filter(None, found), None) if "tpm" in keys else None


def counts_place(source: str) -> str:
    """The column in which a quantifier keeps its counts."""
    return _LAYOUTS[source][3]


def library_name(column: str) -> str:
    """featureCounts names a column by the path of its alignments."""
    is_path = column.lower().endswith((".bam", ".sam", ".cram"))
    return column.replace("\\", "/").rpartition("/")[2].split(".")[0] if is_path else column


def tpm_from(counts: Floats, effective_length: Floats) -> Floats:
    rates = np.divide(
        counts, effective_length, out=np.zeros(len(counts)), where=effective_length > 0
    )
    return rates * (1e6 / (rates.sum() or 1))


def _from_quantifier(table: OpenTable, source: str) -> Abundances:
    target, *numbers = map(TextTable(table.path, table.header, [], []).position, _LAYOUTS[source])
    types = {target: TEXT} | dict.fromkeys(numbers, NUMBER)
    ids, *columns = read_columns(table, types, MAX_TARGETS)
    length, effective, counts, tpm = (column.to_numpy() for column in columns)
    if 0 < tpm.sum() < 990_000 and tpm.max() > _LARGEST_LOG:
        warn(f"{table.path}: TPM sums to {tpm.sum():,.0f}, not a million, so rows are missing.")
    return Abundances(ids.combine_chunks(), length, effective, counts, tpm, source)


def _from_hdf5(path: Path) -> Abundances:
    import h5py

    try:
        with h5py.File(path, "r") as file:
            if "est_counts" not in file:
                raise InputError(
                    f"{path} is HDF5, but not kallisto's. For single cells, use `call-cells`."
                )
            check_rows(path, file["aux/ids"].size, MAX_TARGETS)
            ids = pa.array(file["aux/ids"].asstr()[:], pa.string())
            length, effective, counts = (
                file[name][:].astype(float).reshape(len(ids))
                for name in ("aux/lengths", "aux/eff_lengths", "est_counts")
            )
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, AttributeError) as error:
        raise damaged(path, error) from None
    return Abundances(ids, length, effective, counts, tpm_from(counts, effective))


def _from_count_table(path: Path, table: CountTable, column: str | None) -> Abundances:
    if column is None and len(table.columns) == 1:
        column = next(iter(table.columns))
    if column is None or column not in table.columns:
        raise InputError(
            f"{path} has the columns {examples(table.columns, 12)}. Name this library's under "
            "`column` in a sheet" + (", by its strandedness." if table.source == "STAR" else ".")
        )
    counts = table.columns[column]
    length = np.full(len(counts), np.nan) if table.length is None else table.length
    if (np.floor(counts) < counts).any() and (
        counts.max() <= _LARGEST_LOG or abs(counts.sum() - 1e6) < 100
    ):
        raise InputError(
            f"{path}: the values of {column!r} look logged or scaled to a million (largest "
            f"{counts.max():.4g}, sum {counts.sum():,.0f}). Give the table of raw counts."
        )
    if counts.sum() > _MOST_READS:
        warn(f"{path}: {column!r} sums to {counts.sum():.2g}. Sums of coverage are not reads.")
    return Abundances(table.ids, length, length, counts, None, table.source)


def _unrounded(library: Abundances) -> Abundances:
    """RSEM prints TPM to two decimals, which turns most of a deep library's background to 0."""
    assert library.tpm is not None
    exact = tpm_from(library.counts, library.effective_length) * library.tpm.sum() / 1e6
    return replace(library, tpm=np.where(library.tpm < 1, exact, library.tpm))


def _check_values(path: Path, library: Abundances) -> None:
    names = ("counts",) if library.tpm is None else ("length", "effective_length", "counts", "tpm")
    for name in names:
        values = getattr(library, name)
        if (bad := ~np.isfinite(values) | (values < 0)).any() and library.counts.any():
            raise InputError(
                f"{path}: {name} is {values[bad][0]:g} for {examples(library.ids.filter(bad))}. "
                "Give the quantifier's whole, untransformed output; it writes nan when no read "
                "aligns."
            )
    if not library.counts.any() or (library.tpm is not None and not library.tpm.any()):
        raise InputError(f"{path} has no reads on any target. Check the reads and the index.")
    _check_not_logged(path, library)


def _check_not_logged(path: Path, library: Abundances) -> None:
    """Logged values are all small, and break the proportion of TPM to counts over length."""
    if library.tpm is None or min(library.counts.max(), library.tpm.max()) > _LARGEST_LOG:
        return
    usable = (library.counts >= 1) & (library.tpm > 0) & (library.effective_length > 0)
    step = max(1, np.count_nonzero(usable) // 2_000)
    rows = np.flatnonzero(usable)[::step]
    if rows.size < 10:
        return
    scale = np.log2(library.tpm[rows] * library.effective_length[rows] / library.counts[rows])
    low, high = np.quantile(scale, [0.1, 0.9])
    if high - low > 0.5:
        raise InputError(
            f"{path}: TPM is not proportional to counts over effective length, so the values "
            f"look logged (largest count {library.counts.max():.4g}, largest TPM "
            f"{library.tpm.max():.4g}). Give the quantifier's untransformed output."
        )
