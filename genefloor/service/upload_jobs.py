"""What a worker does with uploads. The result goes to a file, a library at a time."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from markupsafe import escape

from genefloor.errors import InputError
from genefloor.formats.results import Write, json_rows, table_stream
from genefloor.notes import collected_notes
from genefloor.resource.snapshot import Snapshot
from genefloor.service.content import with_notes
from genefloor.service.parameters import Call, Deconvolve, Uploaded
from genefloor.service.unpacking import TooLargeError, check_unpacked
from genefloor.service.uploads import Upload, renamed

MAX_LIBRARIES = 200
_GENERIC_NAME = re.compile(r"(?:.*[/\\])?([^/\\]+)[/\\](?:abundance|quant)\.[^/\\]*")

Files = dict[str, list[Upload]]
Job = Callable[[Snapshot, Any, Files, Write], tuple[pa.Table, str | None]]


@dataclass(slots=True)
class Outcome:
    total: int = 0
    notes: list[str] = field(default_factory=list)
    summary: list[dict[str, object]] = field(default_factory=list)
    report: str | None = None


def run_job(snapshot: Snapshot, job: Job, asked: Uploaded, files: Files, out: Path) -> Outcome:
    """Write the job's rows to `out`. All that it says names the files as their sender does."""
    uploads, outcome = [upload for each in files.values() for upload in each], Outcome()

    def keep(rows: pa.Table) -> None:
        room = len(rows) if asked.limit is None else max(0, asked.limit - outcome.total)
        write(rows.slice(0, 0 if asked.format == "html" else room))
        outcome.total += len(rows)

    try:
        check_unpacked([upload.path for upload in uploads])
        format_name = "json" if asked.format == "html" else asked.format
        with out.open("wb") as stream, table_stream(stream, format_name) as write:
            (summary, report), notes = with_notes(job, snapshot, asked, files, keep)
    except InputError as error:
        raise type(error)(renamed(str(error), uploads)) from None
    outcome.notes = [renamed(text, uploads) for text in notes]
    outcome.summary = [
        {name: renamed(cell, uploads) if isinstance(cell, str) else cell for name, cell in row}
        for row in map(dict.items, json_rows(summary))
    ]
    outcome.report = report and renamed(report, uploads, lambda text: str(escape(text)))
    return outcome


def call(
    snapshot: Snapshot, asked: Call, files: Files, write: Write
) -> tuple[pa.Table, str | None]:
    from genefloor.formats.libraries import find_libraries
    from genefloor.reports.call_outputs import write_calls

    uploads, options = files["library"], asked.options()
    species, names = options.pop("species"), options.pop("name")
    if names and len(names) != len(uploads):
        raise InputError(f"There are {len(names)} names for {len(uploads)} files. Give one each.")
    libraries = [
        library if library.column else replace(library, name=name)
        for upload, name in zip(uploads, names or map(_library_name, uploads), strict=True)
        for library in find_libraries(upload.path)
    ]
    if len(libraries) > MAX_LIBRARIES:
        raise TooLargeError(
            f"The upload has {len(libraries):,} libraries, past the limit of {MAX_LIBRARIES}. "
            "Send fewer at a time, or use the genefloor command."
        )
    name, count = Counter(library.name for library in libraries).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} libraries are named {name!r}. Rename them, or give `name`.")
    report = uploads[0].path.with_name("report.html") if asked.wants_report else None
    summary = write_calls(snapshot, species, libraries, out=write, report=report, **options)
    return summary, report.read_text("utf-8") if report else None


def deconvolve(
    snapshot: Snapshot, asked: Deconvolve, files: Files, write: Write
) -> tuple[pa.Table, str | None]:
    from genefloor.queries.deconvolution import Options, deconvolution

    paths = {role: uploads[0].path for role, uploads in files.items()}
    options: dict[str, Any] = asked.options() | {"rna_content": paths.get("rna_content")}
    if "gene_list" in paths and asked.genes:
        raise InputError("Give either `genes` or the file `gene_list`, and not both.")
    options["genes"] = paths.get("gene_list", asked.genes)
    with collected_notes() as notes:
        result = deconvolution(snapshot, options.pop("dataset"), paths["bulk"], **options)
    write(result.fractions())
    if not asked.wants_report:
        return result.summary(), None
    from genefloor.reports.deconvolution import report_of

    return result.summary(), report_of(snapshot, result, Options(**options), {}, notes)


def _library_name(upload: Upload) -> str:
    """As on the command line: the folder's name for a generic file, else up to the first dot."""
    generic = _GENERIC_NAME.fullmatch(upload.name)
    return generic[1] if generic else upload.name.partition(".")[0] or upload.name
