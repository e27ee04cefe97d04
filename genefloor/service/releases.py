"""The releases that a server has open, kept in step with its store."""

import time
from functools import lru_cache
from pathlib import Path
from threading import Lock

from genefloor.errors import NotFoundError
from genefloor.resource.index import DRAFT, LATEST, Entry, Index
from genefloor.resource.manifest import MANIFEST_FILE
from genefloor.resource.opening import open_store
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.store import StoreLike, is_url, store_address

OPEN_RELEASES = 4
SECONDS_BETWEEN_FETCHES = 5


class Releases:
    """A store's snapshots by name. `default` answers the requests that name none."""

    def __init__(self, store: StoreLike, default: str | None = None) -> None:
        self.address, self.default = store_address(store), default
        self._source = open_store(self.address)
        self._is_costly = is_url(self.address) or Path(self.address, MANIFEST_FILE).exists()
        self._index, self._read_at = self._source.index(), time.monotonic()
        self._reading = Lock()
        self._published = lru_cache(OPEN_RELEASES)(self._open)
        self._draft: Snapshot | None = None

    def index(self) -> Index:
        """The store's list of releases. While a remote one is fetched, others get the last copy."""
        if not self._is_costly:
            return self._source.index()
        is_old = time.monotonic() - self._read_at > SECONDS_BETWEEN_FETCHES
        if is_old and self._reading.acquire(blocking=False):
            try:
                self._index = self._source.index()
            finally:
                self._read_at = time.monotonic()
                self._reading.release()
        return self._index

    def snapshot(self, name: str | None) -> Snapshot:
        """As `open_snapshot`, but the draft is private unless it is the default or is alone."""
        index, name = self.index(), name or self.default
        if name in (None, DRAFT) and (not index.releases or self.default == DRAFT):
            return self.of(None)
        if name == DRAFT:
            raise NotFoundError(
                "This server shows only published releases. `genefloor serve --release draft` "
                "shows the draft."
            )
        return self.of(index.require(name or LATEST, "the store"))

    def of(self, entry: Entry | None) -> Snapshot:
        """A release, or for None the draft as it is now."""
        if entry is not None:
            return self._published(entry)
        fresh = self._source.draft()
        if self._draft is None or self._draft.items != fresh.items:
            self._draft = _for_the_public(fresh)
        return self._draft

    def _open(self, entry: Entry) -> Snapshot:
        return _for_the_public(self._source.release(entry))


def entry_of(snapshot: Snapshot) -> Entry | None:
    """What another process needs to open the same snapshot."""
    if snapshot.sha256 is None or snapshot.manifest is None:
        return None
    return Entry(snapshot.name, snapshot.sha256, snapshot.manifest.created, snapshot.retracted)


def _for_the_public(snapshot: Snapshot) -> Snapshot:
    """Messages then tell nothing of where the store is, or of what its draft holds."""
    snapshot.store, snapshot.unpublished = "behind this server", set
    return snapshot
