"""Present and absent calls for the user's libraries."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from genefloor.errors import InputError
from genefloor.formats.abundances import read_abundances
from genefloor.formats.files import PathLike
from genefloor.formats.libraries import Library, LibraryPaths, find_libraries
from genefloor.methods.pvalue import fit_background, upper_tail
from genefloor.notes import note, progress, warn
from genefloor.parallel import ordered_map
from genefloor.queries.targets import NOTABLE_SHARE_UNMATCHED, Aligned, Targets
from genefloor.resource.snapshot import Snapshot

METHODS = ("pvalue",)
FEW_CODING_READS = 1_000

SUMMARY_SCHEMA = pa.schema(
    {
        "library": pa.string(),
        "status": pa.string(),
        "method": pa.string(),
        "matt": pa.float64(),
        "n_regions": pa.int64(),
        "n_regions_with_reads": pa.int64(),
        "coding_present": pa.float64(),
        "regions_present": pa.float64(),
        "flags": pa.string(),
        "release": pa.string(),
        "message": pa.string(),
    }
)
_CALLS = ("absent", "present", "not_measured", "not_assessable")


@dataclass(frozen=True, slots=True)
class LibraryResult:
    """One library's row of the summary, and its calls; None if it failed."""

    summary: dict[str, Any]
    calls: pa.Table | None = None
    remark: str | None = None


def call(
    snapshot: Snapshot,
    species: str,
    libraries: LibraryPaths = (),
    *,
    sheet: PathLike | None = None,
    method: str = "pvalue",
    alpha: float = 0.05,
) -> pa.Table:
    """Call each gene present or absent in each library.

    A library that cannot be called has no rows, and a warning says why; `call_summary` gives
    every library's status. If none can be called, that is an InputError.
    """
    found = find_libraries(libraries, sheet)
    results = list(call_each(snapshot, species, found, method=method, alpha=alpha))
    require_any_called([result.summary for result in results])
    return pa.concat_tables([result.calls for result in results if result.calls is not None])


def call_summary(
    snapshot: Snapshot,
    species: str,
    libraries: LibraryPaths = (),
    *,
    sheet: PathLike | None = None,
    method: str = "pvalue",
    alpha: float = 0.05,
) -> pa.Table:
    """One row for each library: its status, its MATT and the shares called present."""
    results = call_each(
        snapshot, species, find_libraries(libraries, sheet), method=method, alpha=alpha
    )
    return summary_table([result.summary for result in results])


def call_each(
    snapshot: Snapshot,
    species: str,
    libraries: Sequence[Library],
    *,
    method: str = "pvalue",
    alpha: float = 0.05,
    executor: Executor | None = None,
) -> Iterator[LibraryResult]:
    """Yield each library's result in order, holding only a few in memory."""
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(METHODS)}.")
    if not 0 < alpha < 1:
        raise InputError(f"alpha is {alpha}, but must lie between 0 and 1. Write 5% as 0.05.")
    targets = snapshot.cached(Targets, species, "reference")
    call_one = partial(_call_library, targets, method, alpha, snapshot.name)
    remarks = set()
    for result in progress(ordered_map(call_one, libraries, executor), "Calling", len(libraries)):
        name = result.summary["library"]
        if result.calls is None and len(libraries) > 1:
            warn(f"Library {name} failed: {result.summary['message']}")
        elif result.summary.get("flags"):
            warn(f"Library {name} is flagged: {result.summary['flags']}.")
        if result.remark and result.remark not in remarks:
            remarks.add(result.remark)
            note(f"Library {name}: {result.remark}.")
        yield result


def summary_table(summaries: list[dict[str, Any]]) -> pa.Table:
    return pa.Table.from_pylist(summaries, SUMMARY_SCHEMA)


def require_any_called(summaries: list[dict[str, Any]]) -> None:
    if all(summary["status"] != "ok" for summary in summaries):
        first = f"Library {summaries[0]['library']} failed: {summaries[0]['message']}"
        raise InputError(first if len(summaries) == 1 else f"All libraries failed. {first}")


def _call_library(
    targets: Targets, method: str, alpha: float, release: str, library: Library
) -> LibraryResult:
    summary: dict[str, Any] = {"library": library.name, "method": method, "release": release}
    try:
        aligned = targets.align(read_abundances(library.path))
        is_background = targets.is_background & aligned.is_measured[targets.regions]
        region_tpm = aligned.tpm[targets.regions][is_background]
        summary["n_regions"] = region_tpm.size
        summary["n_regions_with_reads"] = np.count_nonzero(region_tpm)
        background = fit_background(region_tpm)
    except InputError as error:
        return LibraryResult(summary | {"status": "failed", "message": str(error)})

    counts, tpm = targets.by_gene(aligned.counts), targets.by_gene(aligned.tpm)
    is_missing = targets.by_gene(aligned.is_measured) == 0
    z = background.z(tpm)
    p_values = upper_tail(z)
    is_present = p_values <= alpha
    region_is_present = upper_tail(background.z(region_tpm)) <= alpha
    present_tpm = np.concatenate([tpm[is_present], region_tpm[region_is_present]])
    is_coding = targets.is_coding & ~is_missing
    summary |= {
        "status": "ok",
        "matt": present_tpm.min() if present_tpm.size else None,
        "coding_present": is_present[is_coding].mean() if is_coding.any() else None,
        "regions_present": region_is_present.mean(),
        "flags": ";".join(_flags(aligned, counts[is_coding])),
    }
    calls = {
        "library": pa.repeat(library.name, len(tpm)),
        **{name: targets.genes[name] for name in ("gene_id", "symbol", "biotype")},
        "counts": pa.array(counts, mask=is_missing),
        "tpm": pa.array(tpm, mask=is_missing),
        "z": pa.array(z, mask=np.isnan(z)),
        "p_value": pa.array(p_values, mask=is_missing),
        "q_value": pa.nulls(len(tpm), pa.float64()),
        "call": pa.array(_CALLS).take(np.where(is_missing, 2, is_present)),
        "method": pa.repeat(method, len(tpm)),
    }
    is_plain = aligned.match.is_exact and aligned.match.found.all()
    return LibraryResult(summary, pa.table(calls), None if is_plain else aligned.match.describe())


def _flags(library: Aligned, coding_counts: np.ndarray) -> Iterator[str]:
    if coding_counts.size and coding_counts.sum() < FEW_CODING_READS:
        yield "few_coding_reads"
    if library.unmatched_reads > NOTABLE_SHARE_UNMATCHED:
        yield "unmatched_reads"
