"""What holds for every route."""

import asyncio
from contextlib import suppress

from starlette.datastructures import MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_PARAMETERS = 600
_HEADERS = {
    # Reports carry their own styles and images; nothing but the page's own files may run.
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
        "base-uri 'none'; object-src 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class SafeHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self.app(scope, receive, with_headers)


class StopsQuietly:
    """uvicorn cancels the requests that outlast a shutdown, which would each log a traceback."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self.app(scope, receive, send)
        except asyncio.CancelledError:
            if scope["type"] != "http":
                raise
            body = {"detail": "The server is stopping. Try again later.", "release": None}
            # It is too late for that if the answer had begun.
            with suppress(RuntimeError):
                await JSONResponse(body, 503)(scope, receive, send)


class ShortAddresses:
    """The time to check an address grows with the square of its parameters."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope.get("query_string", b"").count(b"&") >= MAX_PARAMETERS:
            detail = f"The address has over {MAX_PARAMETERS} parameters. POST /v1/genes takes more."
            answer = JSONResponse({"detail": detail, "release": None}, 414)
        await answer(scope, receive, send)


class HeadAsGet:
    """FastAPI's routes refuse HEAD. The server still sees it, and leaves the body out."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_head = scope.get("method") == "HEAD"
        await self.app({**scope, "method": "GET"} if is_head else scope, receive, send)
