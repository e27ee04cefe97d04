"""The HTTP application: the API under /v1, and the page."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import anyio
from fastapi import FastAPI, HTTPException
from fastapi.middleware.cors import CORSMiddleware
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import FileResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from genefloor.errors import GenefloorError
from genefloor.queries.contents import list_tissues
from genefloor.queries.search import search
from genefloor.queries.tregs import tregs
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.store import StoreLike, is_url
from genefloor.service.answers import Kept
from genefloor.service.content import with_notes
from genefloor.service.drawings import load_libraries
from genefloor.service.problems import handle_problems
from genefloor.service.releases import Releases
from genefloor.service.routes import drawings, queries, releases, uploads
from genefloor.service.shapes import PROBLEMS
from genefloor.service.uploads import BodyLimits
from genefloor.service.workers import Lane
from genefloor.version import __version__

PAGE = Path(__file__).with_name("page")
QUERY_THREADS = 8
WAITING_UPLOADS = 6
HEAVY_QUERIES_IN_HAND = 64
_SECONDS_BETWEEN_LOOKS = 5
_HEADERS = {
    # Reports carry their own styles and images; nothing but the page's own files may run.
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
        "base-uri 'none'; object-src 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def create_app(
    store: StoreLike = None,
    release: str | None = None,
    *,
    jobs: int = 2,
    hosts: Sequence[str] = ("*",),
    origins: Sequence[str] = (),
    warm: bool = False,
) -> FastAPI:
    """The application over a store.

    Args:
        release: What answers a request that names none. Default: the latest at that moment.
        jobs: Uploads that are worked on at once; as many heavy queries run beside them.
        warm: Start a worker, and read each new release's rankings, before they are asked for.
    """

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        anyio.to_thread.current_default_thread_limiter().total_tokens = QUERY_THREADS
        async with anyio.create_task_group() as background:
            if warm:
                background.start_soon(_keep_warm, app)
            yield
            background.cancel_scope.cancel()

    app = FastAPI(
        title="genefloor",
        version=__version__,
        description="Expression calls, total RNA expression genes, markers and deconvolution.",
        openapi_url="/v1/openapi.json",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
    )
    known = app.state.releases = Releases(store, release)
    app.state.uploads = Lane(known, jobs, jobs + WAITING_UPLOADS)
    app.state.heavy_queries = Lane(known, jobs, HEAVY_QUERIES_IN_HAND)
    app.state.hashing, app.state.kept = anyio.CapacityLimiter(2), Kept()
    for routes in (queries, uploads, releases, drawings):
        app.include_router(routes.router, prefix="/v1", responses=PROBLEMS)
    _add_page(app)
    handle_problems(app)
    app.add_middleware(BodyLimits)
    app.add_middleware(_SafeHeaders)
    if origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["If-None-Match"],
            expose_headers=["*"],
        )
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)
    return app


def _add_page(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def reference() -> RedirectResponse:
        return RedirectResponse("./#/api")

    app.mount("/page", StaticFiles(directory=PAGE))


class _SafeHeaders:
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


async def _keep_warm(app: FastAPI) -> None:
    warmed = None
    while True:
        # A request that meets the same fault reports it.
        with suppress(GenefloorError, HTTPException):
            snapshot = await anyio.to_thread.run_sync(app.state.releases.snapshot, None)
            if snapshot is not warmed:
                warmed = snapshot
                # Of a remote store, only what is asked for is fetched.
                if not is_url(app.state.releases.address):
                    await anyio.to_thread.run_sync(with_notes, _read_ahead, snapshot)
                await app.state.heavy_queries.run(load_libraries, snapshot)
        await anyio.sleep(_SECONDS_BETWEEN_LOOKS)


def _read_ahead(snapshot: Snapshot) -> None:
    for tissue in list_tissues(snapshot)["tissue"].unique().to_pylist():
        tregs(snapshot, tissue)
    search(snapshot, "a")
