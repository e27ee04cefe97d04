"""Taking uploads in: their limit, their place in the queue, and their scratch files."""

import re
import shutil
import uuid
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import anyio
from fastapi import HTTPException, Request, UploadFile
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from genefloor.service.problems import problem

MAX_UPLOAD_BYTES = 256_000_000
MAX_OTHER_BYTES = 8_000_000
SECONDS_TO_SEND = 600
SECONDS_OF_SILENCE = 30
UPLOAD_ROUTES = ("/v1/call", "/v1/deconvolve")
_EXTENSION = re.compile(r"(\.[a-z0-9]{1,8})?(\.gz)?\Z")


@dataclass(frozen=True, slots=True)
class Upload:
    """A file under a name of our choosing. The sender's `name` is only ever text."""

    name: str
    path: Path


def saved(file: UploadFile, folder: Path) -> Upload:
    name = "".join(filter(str.isprintable, file.filename or ""))[-200:] or "upload"
    extension = _EXTENSION.search(name.lower())
    path = folder / f"{uuid.uuid4().hex}{extension[0] if extension else ''}"
    with path.open("wb") as stream:
        shutil.copyfileobj(file.file, stream)
    return Upload(name, path)


def renamed(text: str, uploads: list[Upload], quote: Callable[[str], str] = str) -> str:
    """The text with the senders' names in place of the scratch files'."""
    names: dict[str, str] = {}
    for upload in uploads:
        own = (str(upload.path), upload.path.name, upload.path.name.partition(".")[0])
        names |= dict.fromkeys(map(quote, own), quote(upload.name))
    names[quote(str(uploads[0].path.parent))] = "the upload"
    return re.sub("|".join(map(re.escape, names)), lambda found: names[found[0]], text)


class BodyLimits:
    """Refuses a body past its limit, or an upload with no place, before reading it."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            await self.app(scope, receive, send)
            return
        request, is_upload = Request(scope), scope["path"].endswith(UPLOAD_ROUTES)
        limit = MAX_UPLOAD_BYTES if is_upload else MAX_OTHER_BYTES
        try:
            _check_size(int(request.headers.get("Content-Length", 0)), limit)
            with request.app.state.uploads.place() if is_upload else nullcontext():
                await self.app(scope, _bounded(receive, limit), send)
        except HTTPException as error:
            response = await anyio.to_thread.run_sync(problem, request, error)
            await response(scope, receive, send)


def _bounded(receive: Receive, limit: int) -> Receive:
    size, deadline, is_whole = 0, anyio.current_time() + SECONDS_TO_SEND, False

    async def bounded() -> Message:
        nonlocal size, is_whole
        if is_whole:
            return await receive()
        with anyio.move_on_after(min(SECONDS_OF_SILENCE, deadline - anyio.current_time())):
            message = await receive()
            _check_size(size := size + len(message.get("body", b"")), limit)
            is_whole = not message.get("more_body")
            return message
        raise HTTPException(408, "The upload stalled. Send it again.", {"Connection": "close"})

    return bounded


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise HTTPException(
            413,
            f"The upload is past the limit of {limit // 10**6} MB. Gzip it, send less at a time, "
            "or use the genefloor command, which has no such limit.",
        )
