"""Doing a new release's slow first reads before anyone asks."""

from contextlib import suppress

import anyio
from fastapi import FastAPI, HTTPException

from genefloor.errors import GenefloorError
from genefloor.queries.contents import list_tissues
from genefloor.queries.search import search
from genefloor.queries.tregs import tregs
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.store import is_url
from genefloor.service.content import with_notes
from genefloor.service.drawings import load_libraries

_SECONDS_BETWEEN_LOOKS = 5


async def keep_warm(app: FastAPI) -> None:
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
