"""Everything that one pass over a batch can write beside its calls."""

from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from genefloor.errors import InputError
from genefloor.formats import bgeecall
from genefloor.formats.files import PathLike, check_outputs, extension, open_output
from genefloor.formats.identifiers import positions_in
from genefloor.formats.libraries import Library, LibraryPaths, find_libraries
from genefloor.formats.results import Write, result_format, table_file, write_table
from genefloor.methods.calling import CALLS
from genefloor.queries.calls import call_each, require_any_called, summary_table
from genefloor.queries.library_calls import LibraryResult, Settings
from genefloor.resource.snapshot import Snapshot

_MATRIX_BLOCK_CELLS = 500_000
_MULTIQC_COLUMNS = {
    "matt": {"title": "MATT", "description": "Lowest TPM called present", "format": "{:,.3f}"},
    "coding_present": {"title": "Coding present", "suffix": "%", "min": 0, "max": 100},
    "regions_present": {"title": "Regions present", "suffix": "%", "min": 0, "max": 100},
    "background": {"title": "Background", "format": "{:,.4f}"},
    "status": {"title": "Status"},
    "flags": {"title": "Flags"},
}


@dataclass(frozen=True, slots=True, kw_only=True)
class CallFiles:
    """Where to write each extra output; `bgeecall` is a folder."""

    summary: Path | None = None
    matrix: Path | None = None
    multiqc: Path | None = None
    report: Path | None = None
    bgeecall: Path | None = None

    @property
    def paths(self) -> list[Path | None]:
        return [self.summary, self.matrix, self.multiqc, self.report]

    def check(self, method: str) -> None:
        for path in filter(None, [self.summary, self.matrix]):
            result_format(path)
        if self.multiqc and not self.multiqc.name.endswith("_mqc.json"):
            raise InputError(f"{self.multiqc}: MultiQC finds only names that end in _mqc.json.")
        check_report_name(self.report)
        if self.bgeecall and method not in bgeecall.METHODS:
            raise InputError(
                f"BgeeCall's files would pass {method} off as a test against regions. Leave "
                "--bgeecall out."
            )
        if self.bgeecall and self.bgeecall.is_file():
            raise InputError(f"{self.bgeecall} is a file. Give --bgeecall a folder.")


def check_report_name(path: Path | None) -> None:
    if path and extension(path) not in {"html", "htm"}:
        raise InputError(f"{path}: a report's name must end in .html.")


def write_calls(
    snapshot: Snapshot,
    /,
    species: str,
    libraries: LibraryPaths = (),
    *,
    sheet: PathLike | None = None,
    out: PathLike | None = None,
    summary: PathLike | None = None,
    matrix: PathLike | None = None,
    multiqc: PathLike | None = None,
    report: PathLike | None = None,
    bgeecall: PathLike | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> pa.Table:
    """Call a batch of any size into files, and return its summary. Options are `call`'s."""
    given = {
        "summary": summary,
        "matrix": matrix,
        "multiqc": multiqc,
        "report": report,
        "bgeecall": bgeecall,
    }
    files = CallFiles(**{name: Path(path) for name, path in given.items() if path})
    found = find_libraries(libraries, sheet)
    inputs = [Path(sheet) if sheet else None, *(library.path for library in found)]
    check_outputs([Path(out) if out else None, *files.paths], inputs)
    with table_file(Path(out)) if out else nullcontext() as write:
        return deliver(snapshot, species, found, Settings.of(**options), write, files, executor)


def call_report(
    snapshot: Snapshot,
    /,
    species: str,
    libraries: LibraryPaths = (),
    *,
    sheet: PathLike | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> str:
    """The report on a batch, as one self-contained HTML page. Options are `call`'s."""
    from genefloor.reports.calls import calls_page

    settings = replace(Settings.of(**options), with_densities=True)
    results = call_each(snapshot, species, find_libraries(libraries, sheet), settings, executor)
    kept = [replace(result, calls=None) for result in results]
    summary = summary_table([result.summary for result in kept])
    return calls_page(snapshot, species, settings, summary, [result.densities for result in kept])


def deliver(
    snapshot: Snapshot,
    species: str,
    libraries: Sequence[Library],
    settings: Settings,
    write: Write | None,
    files: CallFiles,
    executor: Executor | None = None,
) -> pa.Table:
    """Pass each library's calls to `write`, write the files, and return the summary."""
    files.check(settings.test.method)
    settings = replace(
        settings, with_densities=bool(files.report), with_bgeecall_columns=bool(files.bgeecall)
    )
    summaries, densities, matrix = [], [], _Matrix()
    for result in call_each(snapshot, species, libraries, settings, executor):
        summaries.append(result.summary)
        densities.append(result.densities)
        if result.calls is None:
            continue
        if write:
            write(result.calls)
        if files.matrix:
            matrix.add(result)
        if files.bgeecall:
            columns, alpha = result.bgeecall_columns, settings.test.alpha
            bgeecall.write_library(
                files.bgeecall, result.calls, columns, result.summary, result.fit, alpha
            )
    summary = summary_table(summaries)
    if files.summary:
        write_table(summary, files.summary)
    if files.multiqc:
        _write_multiqc(summary, files.multiqc)
    if files.report:
        from genefloor.reports.calls import calls_page
        from genefloor.reports.pages import write_page

        write_page(calls_page(snapshot, species, settings, summary, densities), files.report)
    require_any_called(summaries)
    if files.matrix:
        matrix.write(files.matrix)
    return summary


class _Matrix:
    """Genes by libraries, held as one byte a call."""

    def __init__(self) -> None:
        self.about = pa.table({})
        self.codes: dict[str, np.ndarray] = {}

    def add(self, result: LibraryResult) -> None:
        assert result.calls is not None
        self.about = result.calls.select(range(1, result.calls.column_names.index("biotype")))
        codes = positions_in(result.calls["call"], pa.array(CALLS))
        self.codes[result.summary["library"]] = codes.astype(np.int8)

    def write(self, path: Path) -> None:
        step = max(1, _MATRIX_BLOCK_CELLS // len(self.codes))
        with table_file(path) as write:
            for start in range(0, len(self.about), step):
                rows = self.about.slice(start, step)
                for name, codes in self.codes.items():
                    rows = rows.append_column(
                        name, pa.array(CALLS).take(codes[start : start + step])
                    )
                write(rows)


def _write_multiqc(summary: pa.Table, path: Path) -> None:
    """MultiQC's custom content: one table, with shares as percentages."""
    data = {
        row["library"]: {
            name: 100 * row[name] if name.endswith("_present") else row[name]
            for name in _MULTIQC_COLUMNS
            if row[name] not in (None, "")
        }
        for row in summary.to_pylist()
    }
    content = {
        "id": "genefloor",
        "section_name": "genefloor calls",
        "description": f"Present and absent calls by the method {summary['method'][0]}.",
        "plot_type": "table",
        "pconfig": {"id": "genefloor_calls", "title": "genefloor: calls"},
        "headers": _MULTIQC_COLUMNS,
        "data": data,
    }
    with open_output(path) as stream:
        stream.write(msgspec.json.format(msgspec.json.encode(content)))
