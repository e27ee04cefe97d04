"""The releases: what they hold, where it came from, and their files."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Annotated

import anyio
import pyarrow as pa
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse

from genefloor.errors import NotFoundError
from genefloor.queries import citing, differences, releases
from genefloor.queries.contents import contents
from genefloor.resource.index import DRAFT, LATEST
from genefloor.resource.manifest import Part, encode
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables import calls, datasets, species
from genefloor.resource.verifying import every_part
from genefloor.service.answers import about, json_response, opened, table
from genefloor.service.content import MEDIA_TYPES
from genefloor.service.parameters import Cited, Difference, Paged
from genefloor.service.releases import Releases, entry_of
from genefloor.service.shapes import Citation, Number, file_of, page_of, row
from genefloor.service.workers import open_in_worker

router = APIRouter(tags=["Releases"])

Asked = Annotated[Paged, Query()]
_FILES = pa.schema({"path": pa.string(), "table": pa.string(), "item": pa.string()})
_FILES = pa.schema([*_FILES, ("bytes", pa.int64()), ("rows", pa.int64()), ("sha256", pa.string())])
_RELEASE = row(
    "Release", release=str, created=str, is_latest=bool, retracted=str, successor=str, sha256=str
)
_SPECIES = row(
    "Species", species.SPECIES, curation=str, n_reference=int, mitt_log2=Number, n_libraries=int
)
_TISSUE = row("Tissue", tissue=str, tissue_id=str, species=str, n_datasets=int)


@router.get("/releases", responses=page_of(_RELEASE))
async def list_releases(request: Request, asked: Asked) -> Response:
    """The store's releases, oldest first."""
    index = await anyio.to_thread.run_sync(request.app.state.releases.index)
    # The list changes with the store, not with a release, so it is never cached.
    request.state.is_changing = True
    if asked.release is None and index.releases and LATEST not in index.aliases:
        asked.release = index.releases[-1].name
    return await table(request, asked, lambda _: releases.index_rows(index))


@router.get("/species", responses=page_of(_SPECIES))
async def list_species(request: Request, asked: Asked) -> Response:
    """The species that libraries can be called for, and how each one's reference was chosen."""
    return await table(request, asked, partial(contents, what="species"))


@router.get("/tissues", responses=page_of(_TISSUE))
async def list_tissues(request: Request, asked: Asked) -> Response:
    """The tissues that have a single-cell data set."""
    return await table(request, asked, partial(contents, what="tissues"))


@router.get("/datasets", responses=page_of(row("Dataset", datasets.DATASETS)))
async def list_datasets(request: Request, asked: Asked) -> Response:
    """The single-cell data sets."""
    return await table(request, asked, partial(contents, what="datasets"))


@router.get("/libraries", responses=page_of(row("Library", calls.CALLED_LIBRARIES)))
async def list_libraries(request: Request, asked: Asked) -> Response:
    """The libraries behind the stored calls, with their tissues."""
    return await table(request, asked, partial(contents, what="libraries"))


@router.get("/release/show", responses=page_of(row("Fact", item=str, field=str, value=str)))
async def show(request: Request, asked: Asked) -> Response:
    """The release's provenance: each item's parameters, sources and software."""
    return await table(request, asked, releases.show)


@router.get("/release/cite", responses={200: {"model": Citation}})
def cite(request: Request, asked: Annotated[Cited, Query()]) -> Response:
    """A methods paragraph, licences and BibTeX, for the release or the part that was used."""
    snapshot = opened(request, asked.release)
    citation = citing.cite(snapshot, **asked.options())
    return json_response(request, about(snapshot, []) | asdict(citation))


@router.get("/release/diff", responses=page_of(row("Change", differences.SCHEMA)))
async def diff(request: Request, asked: Annotated[Difference, Query()]) -> Response:
    """What changed since the release `before`."""
    known: Releases = request.app.state.releases
    before = await anyio.to_thread.run_sync(known.snapshot, asked.before)
    request.state.is_changing = before.name != asked.before or before.name == DRAFT
    opening = partial(open_in_worker, known.address, entry_of(before))
    return await table(request, asked, partial(_since, opening), heavy=True)


def _since(open_before: Callable[[], Snapshot], snapshot: Snapshot, before: str) -> pa.Table:
    return differences.diff(open_before(), snapshot)


@router.get("/release/files", responses=page_of(row("File", _FILES)))
async def list_files(request: Request, asked: Asked) -> Response:
    """The release's files. Each is at `/v1/releases/{release}/{path}`."""
    return await table(request, asked, _files)


def _files(snapshot: Snapshot) -> pa.Table:
    owners = {
        part: {"table": name, "item": f"{item.kind} {item.name}"}
        for item in snapshot.items.values()
        for name, part in (item.tables | item.files).items()
    }
    rows = [
        {"path": part.path, "bytes": part.bytes or None, "rows": part.rows, "sha256": part.sha256}
        | owners.get(part, {})
        for part in every_part(snapshot)
    ]
    return pa.Table.from_pylist(rows if snapshot.manifest else [], _FILES)


@router.get("/index.json")
def index(request: Request) -> Response:
    """The store's index. With the files, it makes `/v1` a store for `--store` and `pull`."""
    found = request.app.state.releases.index()
    headers = {"Genefloor-Release": found.aliases[LATEST]} if LATEST in found.aliases else {}
    return Response(encode(found), headers=headers, media_type=MEDIA_TYPES["json"])


@router.get("/releases/{release}/{path:path}", response_class=Response, responses=file_of("bytes"))
async def download(request: Request, release: str, path: str) -> Response:
    """A file of a release, checked against its hash before it is sent."""
    snapshot = await anyio.to_thread.run_sync(opened, request, release)
    parts = await anyio.to_thread.run_sync(snapshot.cached, _parts)
    if path not in parts:
        raise NotFoundError(
            f"There is no such file in {snapshot.title}. /v1/release/files lists its files."
        )
    part, hashing = parts[path], request.app.state.hashing
    checked = await anyio.to_thread.run_sync(snapshot.path, part, limiter=hashing)
    headers = request.state.headers
    return FileResponse(checked, 200, headers, MEDIA_TYPES["bytes"], filename=part.file_name)


def _parts(snapshot: Snapshot) -> dict[str, Part]:
    return {part.path: part for part in every_part(snapshot)} if snapshot.manifest else {}
