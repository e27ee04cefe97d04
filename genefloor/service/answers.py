"""From a request to a response: its release, its ETag, its page and its headers."""

import hashlib
import json
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import msgspec
from anyio import to_thread
from fastapi import HTTPException, Request, Response

from genefloor.resource.snapshot import Snapshot
from genefloor.service.content import MEDIA_TYPES, Content, Query, table_page
from genefloor.service.parameters import MAX_PAGE_ROWS, Paged, Pinned
from genefloor.version import __version__

KEPT_BYTES = 32_000_000
_NOTES_IN_HEADER = 3_000
_SECONDS_FRESH = 3_600


class Kept:
    """The latest heavy answers by ETag, within a budget."""

    def __init__(self) -> None:
        self._contents: OrderedDict[str, Content] = OrderedDict()
        self._bytes = 0

    def get(self, tag: str) -> Content | None:
        if tag in self._contents:
            self._contents.move_to_end(tag)
        return self._contents.get(tag)

    def put(self, tag: str, content: Content) -> None:
        if tag not in self._contents:
            self._contents[tag] = content
            self._bytes += self._size(content)
        while self._bytes > KEPT_BYTES:
            self._bytes -= self._size(self._contents.popitem(last=False)[1])

    @staticmethod
    def _size(content: Content) -> int:
        return 1_000 + len(content.body) + sum(map(len, content.notes))


def opened(request: Request, release: str | None) -> Snapshot:
    """The snapshot that answers. Ends the request with 304 if the client has the answer."""
    snapshot: Snapshot = request.app.state.releases.snapshot(release)
    request.state.snapshot, request.state.headers = snapshot, release_headers(snapshot)
    is_changing = getattr(request.state, "is_changing", False)
    if snapshot.sha256 and request.method == "GET" and not is_changing:
        facts = (__version__, snapshot.sha256, snapshot.retracted, str(request.url))
        tag = f'"{hashlib.sha256(repr(facts).encode()).hexdigest()[:32]}"'
        # Not for ever, as the release may be retracted.
        freshness = f"max-age={_SECONDS_FRESH}" if release == snapshot.name else "no-cache"
        request.state.headers |= {"ETag": tag, "Cache-Control": freshness}
        if tag in request.headers.get("If-None-Match", ""):
            raise HTTPException(304, headers=request.state.headers)
    return snapshot


def release_headers(snapshot: Snapshot) -> dict[str, str]:
    hashed = {"Genefloor-Release-SHA256": snapshot.sha256} if snapshot.sha256 else {}
    return {"Genefloor-Release": snapshot.name, "Cache-Control": "no-store"} | hashed


def about(snapshot: Snapshot, notes: list[str]) -> dict[str, Any]:
    """What every JSON answer starts with."""
    if retracted := snapshot.retracted:
        instead = f" Use {retracted.successor} instead." if retracted.successor else ""
        reason = retracted.reason.rstrip(".")
        notes = [f"Release {snapshot.name} is retracted: {reason}.{instead}", *notes]
    return {"release": snapshot.name, "release_sha256": snapshot.sha256, "notes": notes}


def file_headers(request: Request, format_name: str, notes: list[str]) -> dict[str, str]:
    """For an answer that has no room for its notes in its body."""
    shown = [
        text[: _NOTES_IN_HEADER // 6] for text in about(request.state.snapshot, notes)["notes"]
    ]
    while len(json.dumps(shown)) > _NOTES_IN_HEADER:
        shown.pop()
    name = f"{request.url.path.rpartition('/')[2]}-{request.state.snapshot.name}.{format_name}"
    how = "inline" if format_name in {"html", "png"} else "attachment"
    return request.state.headers | {
        "Genefloor-Notes": json.dumps(shown),
        "Content-Disposition": f'{how}; filename="{name}"',
    }


def json_response(request: Request, value: object) -> Response:
    body = msgspec.json.encode(value)
    return Response(body, headers=request.state.headers, media_type=MEDIA_TYPES["json"])


async def table(request: Request, asked: Paged, query: Query, *, heavy: bool = False) -> Response:
    """A page of a query's rows. A heavy query is run by a worker."""
    if heavy:
        return _paged(request, asked, await _from_worker(request, asked, table_page, query, asked))

    def answer() -> Response:
        return _paged(request, asked, table_page(opened(request, asked.release), query, asked))

    return await to_thread.run_sync(answer)


async def drawing(request: Request, asked: Pinned, draw: Callable[..., Content]) -> Response:
    """A figure or a report, drawn by a worker."""
    content = await _from_worker(request, asked, draw, asked)
    headers = file_headers(request, content.format, content.notes)
    return Response(content.body, headers=headers, media_type=MEDIA_TYPES[content.format])


async def _from_worker(
    request: Request, asked: Pinned, job: Callable[..., Content], *arguments: object
) -> Content:
    snapshot = await to_thread.run_sync(opened, request, asked.release)
    state, tag = request.app.state, request.state.headers.get("ETag")
    if tag and (kept := state.kept.get(tag)):
        return kept
    with state.heavy_queries.place():
        content: Content = await state.heavy_queries.run(job, snapshot, *arguments)
    if tag:
        state.kept.put(tag, content)
    return content


def _paged(request: Request, asked: Paged, content: Content) -> Response:
    snapshot, following = request.state.snapshot, None
    size = asked.limit or MAX_PAGE_ROWS
    request.state.headers["Genefloor-Total"] = str(content.total)
    if asked.offset + size < content.total:
        place = {"release": snapshot.name, "limit": size, "offset": asked.offset + size}
        following = str(request.url.include_query_params(**place))
        request.state.headers["Link"] = f'<{following}>; rel="next"'
    if content.format != "json":
        headers = file_headers(request, content.format, content.notes)
        return Response(content.body, headers=headers, media_type=MEDIA_TYPES[content.format])
    page = {"total": content.total, "offset": asked.offset, "next": following}
    rows = {"columns": content.columns, "rows": msgspec.Raw(content.body)}
    return json_response(request, about(snapshot, content.notes) | page | rows)
