"""The shapes of the answers, for the OpenAPI description."""

from typing import Any, Literal

import pyarrow as pa
from pydantic import BaseModel, Field, create_model

from genefloor.resource.schema import Table
from genefloor.service.content import MEDIA_TYPES

Responses = dict[int | str, dict[str, Any]]
Number = float | Literal["Infinity", "-Infinity"]

_TYPES: dict[pa.DataType, Any] = {
    pa.string(): str,
    pa.int64(): int,
    pa.float64(): Number,
    pa.bool_(): bool,
}


class Answer(BaseModel):
    release: str | None = Field(description="The release that answered; never an alias")
    release_sha256: str | None = Field(description="Its manifest's hash; null for the draft")
    notes: list[str] = Field(description="What the command prints on stderr")


class Page(Answer):
    total: int = Field(description="Rows in all the pages")
    offset: int
    next: str | None = Field(description="The next page, pinned to this release")
    columns: list[str]


class Result(Answer):
    total: int = Field(description="Rows in the whole result")
    report: str | None = Field(description="A self-contained HTML page, if it was asked for")


class Citation(Answer):
    methods: str
    bibtex: str
    licences: list[str]


class Problem(BaseModel):
    detail: str = Field(description="What was found, and the fix")
    release: str | None


PROBLEMS: Responses = {
    status: {"model": Problem, "description": meaning}
    for status, meaning in {
        400: "The request is malformed",
        404: "There is no such release, species or data set",
        413: "The upload or the job is past a limit",
        414: "The address has too many parameters",
        422: "A parameter or a file cannot be used",
        429: "Too many heavy requests are in hand",
        503: "The store is damaged or cannot be reached",
    }.items()
}
# uvicorn itself refuses an address past 64 kB, in plain text.
PROBLEMS[400]["content"] = {"text/plain": {}}
_UNCHANGED: Responses = {304: {"description": "The ETag in If-None-Match still holds"}}


def row(name: str, /, *sources: Table | pa.Schema, **more: Any) -> type[BaseModel]:
    """A row with the columns of stored tables or of schemas, and `more`. Any may be null."""
    fields: dict[str, Any] = {}
    for source in reversed(sources):
        schema, meanings = source, {}
        if isinstance(source, Table):
            schema, meanings = source.arrow_schema, {c.name: c.description for c in source.columns}
        for column in schema:
            meaning = Field(None, description=meanings.get(column.name))
            fields[column.name] = (_TYPES[column.type] | None, meaning)
    fields |= {column: (kind | None, None) for column, kind in more.items()}
    return create_model(name, **fields)


def page_of(rows: Any) -> Responses:
    model = create_model(f"{rows.__name__}Page", __base__=Page, rows=(list[rows], ...))
    return {200: {"model": model, "content": _content("tsv", "csv", "parquet")}} | _UNCHANGED


def result_of(rows: Any, summary: Any) -> Responses:
    tables: dict[str, Any] = {"rows": (list[rows], ...), "summary": (list[summary], ...)}
    model = create_model(f"{rows.__name__}Result", __base__=Result, **tables)
    return {200: {"model": model, "content": _content("tsv", "csv", "parquet", "html")}}


def file_of(*formats: str) -> Responses:
    return {200: {"content": _content(*formats)}} | _UNCHANGED


def _content(*formats: str) -> dict[str, Any]:
    return {MEDIA_TYPES[name]: {} for name in formats}
