"""Everything that one pass over a batch can write beside its calls."""

from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from genefloor.errors import InputError
from genefloor.formats import bgeecall as bgeecall_files
from genefloor.formats.files import PathLike, check_outputs, extension, open_output
from genefloor.formats.identifiers import positions_in
from genefloor.formats.libraries import Library, LibraryPaths, find_libraries
from genefloor.formats.results import Write, result_format, table_file, write_table
from genefloor.methods.calling import CALLS
from genefloor.queries.calls import call_each, require_any_called, summary_table
from genefloor.queries.library_calls import Settings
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


def check_report_name(path: Path | None) -> None:
    if path and extension(path) not in {"html", "htm"}:
        raise InputError(f"{path}: a report's name must end in .html.")


def write_calls(
    snapshot: Snapshot,
    /,
    species: str,
    libraries: LibraryPaths | list[Library] = (),
    *,
    sheet: PathLike | None = None,
    out: PathLike | Write | None = None,
    summary: PathLike | None = None,
    matrix: PathLike | None = None,
    multiqc: PathLike | None = None,
    report: PathLike | None = None,
    bgeecall: PathLike | None = None,
    executor: Executor | None = None,
    **options: Any,
) -> pa.Table:
    """Call a batch of any size into files, and return its summary. Options are `call`'s.

    Args:
        out: The file for the calls, or a function that is given each library's.
        matrix: The calls as genes by libraries.
        multiqc: Metrics for MultiQC, named *_mqc.json.
        bgeecall: A folder for BgeeCall's own files.
    """
    settings = replace(
        Settings.of(**options), with_densities=bool(report), with_bgeecall_columns=bool(bgeecall)
    )
    given = {"summary": summary, "matrix": matrix, "multiqc": multiqc, "report": report}
    files = {name: Path(path) for name, path in given.items() if path}
    if out and not callable(out):
        files["out"] = Path(out)
    _check_names(files)
    if bgeecall:
        _check_bgeecall(Path(bgeecall), settings.test.method)
    found = _found(libraries, sheet)
    check_outputs(files.values(), [Path(sheet) if sheet else None, *(one.path for one in found)])
    summaries, densities, grid = [], [], _Matrix()
    with ExitStack() as stack:
        write = out if callable(out) else out and stack.enter_context(table_file(files["out"]))
        for result in call_each(snapshot, species, found, settings, executor):
            summaries.append(result.summary)
            densities.append(result.densities)
            if result.calls is None:
                continue
            if write:
                write(result.calls)
            if matrix:
                grid.add(result.summary["library"], result.calls)
            if bgeecall:
                facts = result.bgeecall_columns, result.summary, result.fit, settings.test.alpha
                bgeecall_files.write_library(Path(bgeecall), result.calls, *facts)
        rows = summary_table(summaries)
        if summary:
            write_table(rows, files["summary"])
        if multiqc:
            _write_multiqc(rows, files["multiqc"])
        if report:
            from genefloor.reports.calls import calls_page
            from genefloor.reports.pages import write_page

            write_page(calls_page(snapshot, species, settings, rows, densities), files["report"])
        require_any_called(summaries)
        if matrix:
            grid.write(files["matrix"])
    return rows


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


def _found(libraries: Any, sheet: PathLike | None) -> list[Library]:
    """The service names its uploads itself."""
    is_found = isinstance(libraries, list) and libraries and isinstance(libraries[0], Library)
    return libraries if is_found else find_libraries(libraries, sheet)


def _check_names(files: dict[str, Path]) -> None:
    for name in files.keys() & {"out", "summary", "matrix"}:
        result_format(files[name])
    if (path := files.get("multiqc")) and not path.name.endswith("_mqc.json"):
        raise InputError(f"{path}: MultiQC finds only names that end in _mqc.json.")
    check_report_name(files.get("report"))


def _check_bgeecall(folder: Path, method: str) -> None:
    if method not in bgeecall_files.METHODS:
        raise InputError(
            f"BgeeCall's files would pass {method} off as a test against regions. Leave "
            "--bgeecall out."
        )
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give --bgeecall a folder.")


class _Matrix:
    """Genes by libraries, held as one byte a call."""

    def __init__(self) -> None:
        self.about = pa.table({})
        self.codes: dict[str, np.ndarray] = {}

    def add(self, library: str, calls: pa.Table) -> None:
        self.about = calls.select(range(1, calls.column_names.index("biotype")))
        self.codes[library] = positions_in(calls["call"], pa.array(CALLS)).astype(np.int8)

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
