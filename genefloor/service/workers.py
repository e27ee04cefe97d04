"""Heavy work, in other processes and a bounded amount at a time, so that queries never wait."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import anyio
from anyio import to_process
from fastapi import HTTPException

from genefloor.resource.index import Entry
from genefloor.resource.snapshot import Snapshot
from genefloor.service.releases import Releases, entry_of

T = TypeVar("T")

MAX_SECONDS = 300
_NICENESS = 5


class Lane:
    """`at_once` jobs run, and up to `admitted` requests are in hand, those included."""

    def __init__(self, releases: Releases, at_once: int, admitted: int) -> None:
        self.places = admitted
        self._address = releases.address
        self._running = anyio.CapacityLimiter(at_once)

    @contextmanager
    def place(self) -> Iterator[None]:
        if self.places < 1:
            detail = "The server has all the heavy requests that it can hold. Try again shortly."
            raise HTTPException(429, detail, {"Retry-After": "5"})
        self.places -= 1
        try:
            yield
        finally:
            self.places += 1

    async def run(self, job: Callable[..., T], snapshot: Snapshot, *arguments: Any) -> T:
        """`job(snapshot, *arguments)` in a worker, which is ended if it takes too long."""
        ticket = (self._address, entry_of(snapshot), job, arguments)
        try:
            async with self._running:
                with anyio.fail_after(MAX_SECONDS):
                    return await to_process.run_sync(
                        _work, *ticket, cancellable=True, limiter=anyio.CapacityLimiter(1)
                    )
        except (TimeoutError, MemoryError, anyio.BrokenWorkerProcess):
            raise HTTPException(
                413,
                f"The job needs over {MAX_SECONDS} seconds, or more memory than the server has. "
                "Send less at a time, or use the genefloor command.",
            ) from None


def _work(address: str, entry: Entry | None, job: Callable[..., T], arguments: Any) -> T:
    return job(open_in_worker(address, entry), *arguments)


def open_in_worker(address: str, entry: Entry | None) -> Snapshot:
    return _releases(address).of(entry)


@cache
def _releases(address: str) -> Releases:
    os.nice(_NICENESS)
    # Ctrl-C reaches every process of the terminal, but ending a job is up to the server.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    return Releases(address)
