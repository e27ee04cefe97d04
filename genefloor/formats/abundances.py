"""Reading one library's quantification."""

import io
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from genefloor.arrays import Floats
from genefloor.errors import InputError, examples
from genefloor.formats.count_tables import STAR_COLUMNS, read_count_table
from genefloor.formats.files import damaged, open_input
from genefloor.formats.tables import column_key, read_table

MAX_TARGETS = 5_000_000
_LARGEST_LOG = 32

# Each quantifier's names for: target, length, effective length, counts, TPM.
_LAYOUTS = {
    "kallisto": ("target_id", "length", "eff_length", "est_counts", "tpm"),
    "salmon": ("Name", "Length", "EffectiveLength", "NumReads", "TPM"),
    "RSEM genes": ("gene_id", "length", "effective_length", "expected_count", "TPM"),
    "RSEM isoforms": ("transcript_id", "length", "effective_length", "expected_count", "TPM"),
}
_HDF5_MAGIC = b"\x89HDF"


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
    source = _quantifier(path)
    if source is None:
        library = _from_count_table(path, column)
    elif source == "kallisto HDF5":
        library = _from_hdf5(path)
    else:
        names = _LAYOUTS[source]
        library = replace(
            _read_as_written(path, names) or _read_as_edited(path, names), source=source
        )
    if len(library.ids) > MAX_TARGETS:
        raise _too_many(path)
    _check_values(path, library)
    return _unrounded(library) if library.source.startswith("RSEM") else library


def libraries_in(path: Path) -> list[str]:
    """The columns of a table of several libraries; none for any other file.

    A file that cannot be read counts as one library, which then fails by name.
    """
    try:
        table = None if _quantifier(path) else read_count_table(path)
    except InputError:
        return []
    if table is None or len(table.columns) == 1 or tuple(table.columns) == STAR_COLUMNS:
        return []
    return list(table.columns)


def library_name(column: str) -> str:
    """featureCounts names a column by the path of its alignments."""
    is_path = column.lower().endswith((".bam", ".sam", ".cram"))
    return column.replace("\\", "/").rpartition("/")[2].split(".")[0] if is_path else column


def tpm_from(counts: Floats, effective_length: Floats) -> Floats:
    rates = np.divide(
        counts, effective_length, out=np.zeros(len(counts)), where=effective_length > 0
    )
    return rates * (1e6 / (rates.sum() or 1))


def _quantifier(path: Path) -> str | None:
    with open_input(path) as stream:
        start = stream.read(65_536)
    if start.startswith(_HDF5_MAGIC):
        return "kallisto HDF5"
    head = column_key(start.decode("utf-8-sig", errors="replace"))
    source = next((name for name in _LAYOUTS if column_key(_LAYOUTS[name][3]) in head), None)
    if source == "RSEM genes" and "effective_length" not in head:
        return None
    return "RSEM isoforms" if source == "RSEM genes" and "isopct" in head else source


def _from_hdf5(path: Path) -> Abundances:
    import h5py

    try:
        with h5py.File(path, "r") as file:
            if "est_counts" not in file:
                raise InputError(
                    f"{path} is HDF5, but not kallisto's. For single cells, use `call-cells`."
                )
            ids = pa.array(file["aux/ids"].asstr()[:], pa.string())
            length, effective, counts = (
                file[name][:].astype(float).reshape(len(ids))
                for name in ("aux/lengths", "aux/eff_lengths", "est_counts")
            )
    except (OSError, KeyError, ValueError, TypeError) as error:
        raise damaged(path, error) from None
    return Abundances(ids, length, effective, counts, tpm_from(counts, effective))


def _from_count_table(path: Path, column: str | None) -> Abundances:
    table = read_count_table(path)
    if column is None and len(table.columns) == 1:
        column = next(iter(table.columns))
    if column is None or column not in table.columns:
        raise InputError(
            f"{path} has the columns {examples(table.columns, 12)}. Name this library's under "
            "`column` in a sheet" + (", by its strandedness." if table.source == "STAR" else ".")
        )
    counts = table.columns[column]
    length = np.full(len(counts), np.nan) if table.length is None else table.length
    if (counts % 1 > 0).any() and (counts.max() <= _LARGEST_LOG or abs(counts.sum() - 1e6) < 100):
        raise InputError(
            f"{path}: the values of {column!r} look logged or scaled to a million (largest "
            f"{counts.max():.4g}, sum {counts.sum():,.0f}). Give the table of raw counts."
        )
    return Abundances(table.ids, length, length, counts, None, table.source)


def _unrounded(library: Abundances) -> Abundances:
    """RSEM prints TPM to two decimals, which turns most of a deep library's background to 0."""
    assert library.tpm is not None
    exact = tpm_from(library.counts, library.effective_length) * library.tpm.sum() / 1e6
    return replace(library, tpm=np.where(library.tpm < 1, exact, library.tpm))


def _too_many(path: Path) -> InputError:
    return InputError(
        f"{path} has more than {MAX_TARGETS:,} targets, the limit. "
        "Check that it is one library's quantification."
    )


def _read_as_written(path: Path, names: tuple[str, ...]) -> Abundances | None:
    """Read the quantifier's own layout at Arrow's speed; None if the file departs from it."""
    types = {names[0]: pa.string()} | dict.fromkeys(names[1:], pa.float64())
    content = io.BytesIO()
    with open_input(path) as stream:
        n_lines = 0
        while block := stream.read(1 << 26):
            n_lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            if n_lines > MAX_TARGETS + 1:
                raise _too_many(path)
            content.write(block)
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content.getbuffer()),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=content.tell() + 1),
            pyarrow.csv.ParseOptions(delimiter="\t"),
            pyarrow.csv.ConvertOptions(column_types=types, include_columns=names, null_values=[]),
        )
    except (pa.ArrowInvalid, pa.ArrowKeyError):
        return None
    ids, *numbers = table.columns
    length, effective, counts, tpm = (column.to_numpy() for column in numbers)
    return Abundances(
        pc.ascii_trim_whitespace(ids.combine_chunks()), length, effective, counts, tpm
    )


def _read_as_edited(path: Path, names: tuple[str, ...]) -> Abundances:
    table = read_table(path, dict.fromkeys(names, ()))
    length, effective, counts, tpm = map(table.numbers, names[1:])
    return Abundances(pa.array(table.text(names[0]), pa.string()), length, effective, counts, tpm)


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
