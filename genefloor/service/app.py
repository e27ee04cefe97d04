"""The HTTP application: the API under /v1, and the page."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import FileResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

from genefloor.resource.store import StoreLike
from genefloor.service.answers import Kept
from genefloor.service.middleware import HeadAsGet, SafeHeaders, ShortAddresses, StopsQuietly
from genefloor.service.problems import handle_problems
from genefloor.service.releases import Releases
from genefloor.service.routes import drawings, queries, releases, uploads
from genefloor.service.shapes import PROBLEMS
from genefloor.service.uploads import BodyLimits
from genefloor.service.warming import keep_warm
from genefloor.service.workers import Lane
from genefloor.version import __version__

PAGE = Path(__file__).with_name("page")
QUERY_THREADS = 8
WAITING_UPLOADS = 6
HEAVY_QUERIES_IN_HAND = 64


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
                background.start_soon(keep_warm, app)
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
    app.add_middleware(ShortAddresses)
    app.add_middleware(SafeHeaders)
    app.add_middleware(HeadAsGet)
    app.add_middleware(StopsQuietly)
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
