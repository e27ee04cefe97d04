"""Reading one library's quantification."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from genefloor.arrays import Floats
from genefloor.errors import InputError, examples
from genefloor.formats.files import open_input
from genefloor.formats.tables import column_key, read_table

MAX_TARGETS = 5_000_000
_LARGEST_LOG = 32

# Each quantifier's names for: target, length, effective length, counts, TPM.
_LAYOUTS = {
    "kallisto": ("target_id", "length", "eff_length", "est_counts", "tpm"),
    "salmon": ("Name", "Length", "EffectiveLength", "NumReads", "TPM"),
}


@dataclass(frozen=True, slots=True)
class Abundances:
    """One row for each target: a transcript or an intergenic region."""

    ids: pa.Array
    length: Floats
    effective_length: Floats
    counts: Floats
    tpm: Floats


def read_abundances(path: Path) -> Abundances:
    """Read kallisto's `abundance.tsv` or salmon's `quant.sf`, and check that it holds reads."""
    with open_input(path) as stream:
        head = stream.read(65_536).decode("utf-8-sig", errors="replace")
    names = next(
        (names for names in _LAYOUTS.values() if column_key(names[3]) in column_key(head)), None
    )
    if names is None:
        raise InputError(
            f"{path} is not a quantification: it starts with {head[:60]!r}. "
            "Give kallisto's abundance.tsv or salmon's quant.sf."
        )
    abundances = _read_as_written(path, names) or _read_as_edited(path, names)
    _check_values(path, abundances)
    return abundances


def _read_as_written(path: Path, names: tuple[str, ...]) -> Abundances | None:
    """Read the quantifier's own layout at Arrow's speed; None if the file departs from it."""
    types = {names[0]: pa.string()} | dict.fromkeys(names[1:], pa.float64())
    content = io.BytesIO()
    with open_input(path) as stream:
        n_lines = 0
        while block := stream.read(1 << 26):
            n_lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            if n_lines > MAX_TARGETS + 1:
                raise InputError(
                    f"{path} has more than {MAX_TARGETS:,} targets, the limit. "
                    "Check that it is one library's quantification."
                )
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
    return Abundances(ids.combine_chunks(), *(column.to_numpy() for column in numbers))


def _read_as_edited(path: Path, names: tuple[str, ...]) -> Abundances:
    table = read_table(path, dict.fromkeys(names, ()))
    return Abundances(pa.array(table.text(names[0]), pa.string()), *map(table.numbers, names[1:]))


def _check_values(path: Path, library: Abundances) -> None:
    for name in ("length", "effective_length", "counts", "tpm"):
        values = getattr(library, name)
        if (bad := ~np.isfinite(values) | (values < 0)).any() and library.counts.any():
            raise InputError(
                f"{path}: {name} is {values[bad][0]:g} for {examples(library.ids.filter(bad))}. "
                "Give the quantifier's whole, untransformed output; it writes nan when no read "
                "aligns."
            )
    if not library.counts.any() or not library.tpm.any():
        raise InputError(f"{path} has no reads on any target. Check the reads and the index.")
    _check_not_logged(path, library)


def _check_not_logged(path: Path, library: Abundances) -> None:
    """Logged values are all small, and break the proportion of TPM to counts over length."""
    if min(library.counts.max(), library.tpm.max()) > _LARGEST_LOG:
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
