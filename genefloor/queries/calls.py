"""Present and absent calls for the user's libraries."""

from collections.abc import Generator, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from genefloor.errors import InputError, examples, raise_all
from genefloor.formats.files import PathLike
from genefloor.formats.libraries import Library, LibraryPaths, find_libraries, listed_libraries
from genefloor.methods.calling import Test
from genefloor.methods.protocols import PROTOCOLS
from genefloor.notes import note, warn
from genefloor.queries.batches import Batch
from genefloor.queries.library_calls import (
    LibraryResult,
    Settings,
    add_flag,
    call_library,
    protocol_of,
)
from genefloor.queries.targets import require_one_reference
from genefloor.resource.snapshot import Snapshot

MIN_BATCH_FOR_OUTLIERS = 5
OUTLIER_SCORE = 3.5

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
        "reads": pa.float64(),
        "background": pa.float64(),
        "message": pa.string(),
    }
)


def call(
    snapshot: Snapshot,
    species: str,
    libraries: LibraryPaths = (),
    *,
    sheet: PathLike | None = None,
    method: str = "pvalue",
    alpha: float = 0.05,
    correction: str | None = None,
    cutoff: float | None = None,
    level: str = "gene",
    protocol: str | None = None,
    executor: Executor | None = None,
) -> pa.Table:
    """Call each gene present or absent in each library.

    A library that cannot be called has no rows, and a warning says why; `call_summary` gives
    every library's status. If none can be called, that is an InputError.

    Args:
        method: pvalue, qvalue, ratio, bgeecall or counts; without a background, zfpkm or tpm.
        correction: bh or bonferroni, across genes. The result is in `q_value`.
        cutoff: The threshold of zfpkm (default -3) or of tpm (default 1).
        level: gene or transcript.
        protocol: Such as polyA: biotypes that it cannot capture are not assessable, not absent.
    """
    settings = Settings(Test(method, alpha, correction, cutoff), level, protocol)
    results = list(
        call_each(snapshot, species, find_libraries(libraries, sheet), settings, executor)
    )
    require_any_called([result.summary for result in results])
    return pa.concat_tables([result.calls for result in results if result.calls is not None])


def call_summary(
    snapshot: Snapshot,
    /,
    species: str,
    libraries: LibraryPaths = (),
    *,
    sheet: PathLike | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> pa.Table:
    """One row for each library: its status, MATT, shares called and flags. Options are `call`'s."""
    found = find_libraries(libraries, sheet)
    results = call_each(snapshot, species, found, Settings.of(**options), executor)
    return summary_table([result.summary for result in results])


def check_libraries(
    snapshot: Snapshot,
    /,
    species: str,
    libraries: LibraryPaths = (),
    *,
    sheet: PathLike | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> pa.Table:
    """A dry run's summary. A fault in the list does not hide those of the files that it names."""
    found, problems = listed_libraries(libraries, sheet)
    present = [library for library in found if library.path.is_file()]
    results = call_each(snapshot, species, present, Settings.of(**options), executor)
    summaries = [result.summary for result in results]
    if problems:
        failed = (row for row in summaries if row["status"] != "ok")
        problems += [f"library {row['library']!r}: {row['message']}" for row in failed]
        raise_all(problems, sheet or "The list of libraries")
    require_any_called(summaries)
    return summary_table(summaries)


def call_each(
    snapshot: Snapshot,
    species: str,
    libraries: Sequence[Library],
    settings: Settings,
    executor: Executor | None = None,
) -> Generator[LibraryResult, None, None]:
    """Yield each library's result in order, holding only a few in memory."""
    test = settings.test
    batch = Batch(snapshot, species, settings.region_set, executor)
    if not test.has_background:
        warn(f"The method {test.method} uses no background, so its calls have no error rate.")
    named = {library.condition("protocol") for library in libraries if not protocol_of(library)}
    if unknown := sorted(filter(None, named)):
        note(f"Ignored the protocols {examples(unknown)}; known are {', '.join(PROTOCOLS)}.")
    remarks, first_to_fail = set(), dict[str, str]()
    references = {}
    for result in batch.map(partial(call_library, settings, snapshot.name), libraries, "Calling"):
        name = result.summary["library"]
        if result.calls is None and len(libraries) > 1:
            first = first_to_fail.setdefault(cause := result.summary["message"], name)
            warn(f"Library {name} failed: {cause if first == name else f'as {first} did.'}")
        elif result.summary.get("flags"):
            warn(f"Library {name} is flagged: {result.summary['flags']}.")
        if result.remark and result.remark not in remarks:
            remarks.add(result.remark)
            note(f"Library {name}: {result.remark}.")
        if result.calls is not None:
            references[name] = result.reference
        yield result
    require_one_reference(references)


def summary_table(summaries: list[dict[str, Any]]) -> pa.Table:
    """The batch's summary, with the libraries that stand apart from it flagged."""
    rows = [dict(summary) for summary in summaries]
    called = [row for row in rows if row.get("matt")]
    is_outlier = _stand_apart(np.log2([row["matt"] for row in called]), least_spread=0.5)
    is_outlier |= _stand_apart(np.array([row["coding_present"] or 0 for row in called]), 0.04)
    for position in np.flatnonzero(is_outlier):
        add_flag(called[position], "outlier")
        warn(f"Library {called[position]['library']} is flagged: outlier.")
    return pa.Table.from_pylist(rows, SUMMARY_SCHEMA)


def _stand_apart(values: np.ndarray, least_spread: float) -> np.ndarray:
    """By median and MAD. Near-identical replicates must not make an outlier of a small change."""
    if values.size < MIN_BATCH_FOR_OUTLIERS:
        return np.zeros(values.size, bool)
    distances = np.abs(values - np.median(values))
    return distances > OUTLIER_SCORE * max(1.4826 * np.median(distances), least_spread)


def require_any_called(summaries: list[dict[str, Any]]) -> None:
    if all(summary["status"] != "ok" for summary in summaries):
        first = f"Library {summaries[0]['library']} failed: {summaries[0]['message']}"
        raise InputError(first if len(summaries) == 1 else f"All libraries failed. {first}")
