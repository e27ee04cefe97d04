"""Running a query and encoding its answer, in the server or in a worker."""

import io
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import msgspec
import pyarrow as pa

from genefloor.errors import InputError
from genefloor.formats.results import json_rows, table_stream
from genefloor.notes import collected_notes, quietly
from genefloor.resource.snapshot import Snapshot
from genefloor.service.parameters import MAX_PAGE_ROWS, Paged

T = TypeVar("T")
Query = Callable[..., pa.Table]

MEDIA_TYPES = {
    "json": "application/json",
    "tsv": "text/tab-separated-values",
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "html": "text/html",
    "png": "image/png",
    "bytes": "application/octet-stream",
}


@dataclass(frozen=True, slots=True)
class Content:
    """An encoded page of a table with `total` rows, or a figure or a report."""

    format: str
    body: bytes
    notes: list[str] = field(default_factory=list)
    total: int = 0
    columns: list[str] = field(default_factory=list)


def with_notes(function: Callable[..., T], /, *args: Any, **options: Any) -> tuple[T, list[str]]:
    """A result with its notes, which are the client's and stay out of the server's log."""

    def run() -> tuple[T, list[str]]:
        with collected_notes() as notes:
            return function(*args, **options), notes

    return quietly(run)


def table_page(snapshot: Snapshot, query: Query, asked: Paged) -> Content:
    table, notes = with_notes(query, snapshot, **asked.options())
    if asked.format != "json" and asked.limit is None and len(table) - asked.offset > MAX_PAGE_ROWS:
        raise InputError(
            f"The answer has {len(table):,} rows and a page holds {MAX_PAGE_ROWS:,}, so this file "
            f"would be incomplete. Add limit={MAX_PAGE_ROWS} and follow the Link header, or narrow "
            "the query."
        )
    page = table.slice(min(asked.offset, len(table)), asked.limit or MAX_PAGE_ROWS)
    body = _encoded(page.combine_chunks(), asked.format)
    return Content(asked.format, body, notes, len(table), table.column_names)


def _encoded(table: pa.Table, format_name: str) -> bytes:
    if format_name == "json":
        return msgspec.json.encode(json_rows(table))
    stream = io.BytesIO()
    with table_stream(stream, format_name) as write:
        write(table)
    return stream.getvalue()
