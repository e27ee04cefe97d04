"""From a store's address and a release's name to a snapshot."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from genefloor.errors import InputError, StoreError
from genefloor.notes import warn
from genefloor.resource import draft
from genefloor.resource.index import DRAFT, LATEST, Entry, Index, read_index
from genefloor.resource.manifest import (
    CHECKSUMS_FILE,
    MANIFEST_FILE,
    Part,
    decode_manifest,
    item_key,
)
from genefloor.resource.snapshot import Snapshot, snapshot_of
from genefloor.resource.store import Store, StoreLike, is_url, store_address


class ReleaseSource(Protocol):
    """A place that releases are read from."""

    def index(self) -> Index: ...

    def release(self, entry: Entry) -> Snapshot: ...

    def draft(self) -> Snapshot: ...


def open_store(store: StoreLike = None, cache: Path | None = None) -> ReleaseSource:
    """A store's folder, a copied release's folder, or a URL, whose files are kept in `cache`."""
    if is_url(address := store_address(store)):
        from genefloor.resource.remote import RemoteStore

        return RemoteStore(address, cache)
    local = Store.at(address)
    return _LoneRelease(local.root) if (local.root / MANIFEST_FILE).exists() else _LocalStore(local)


def open_snapshot(store: StoreLike = None, release: str | None = None) -> Snapshot:
    """Open a release by name. The default is the latest, or the draft while there is none."""
    source = open_store(store)
    if release == DRAFT:
        return source.draft()
    index = source.index()
    if release is None and not index.releases:
        return source.draft()
    snapshot = source.release(index.require(release or LATEST, store_address(store)))
    if retracted := snapshot.retracted:
        instead = f" Use {retracted.successor} instead." if retracted.successor else ""
        warn(f"Release {snapshot.name} is retracted: {retracted.reason.rstrip('.')}.{instead}")
    return snapshot


def open_for_building(store: StoreLike, release: str | None, species: str) -> Snapshot:
    """Like `open_snapshot`, but by default the draft if it holds changes to the species."""
    snapshot = open_snapshot(store, release)
    keys = {item_key(kind, species) for kind in ("candidates", "reference")}
    if release is None and keys & snapshot.unpublished():
        return open_snapshot(store, DRAFT)
    return snapshot


def open_entry(store: Store, entry: Entry) -> Snapshot:
    snapshot = open_folder(store.releases / entry.name, entry)
    snapshot.store = str(store.root)
    snapshot.unpublished = lambda: {
        item.key for change in draft.read_changes(store).values() for item in change.items
    }
    return snapshot


def open_folder(folder: Path, entry: Entry) -> Snapshot:
    return snapshot_of(str(folder), entry, lambda part: folder / part.path)


def open_draft(store: Store) -> Snapshot:
    changes = draft.read_changes(store).values()
    return draft_of(store, changes, read_index(store))


def draft_of(store: Store, changes: Iterable[draft.Change], index: Index) -> Snapshot:
    # Even a retracted release is the base: dropping its sound items would lose them.
    base = open_entry(store, index.releases[-1]) if index.releases else None
    inherited = {part for item in base.items.values() for part in item.parts} if base else set()

    def locate(part: Part) -> Path:
        built = store.objects / part.file_name
        return base.locate(part) if base and part in inherited and not built.exists() else built

    items = draft.apply(changes, base.items if base else {})
    return Snapshot(store=str(store.root), name=DRAFT, items=items, locate=locate)


@dataclass(frozen=True, slots=True)
class _LocalStore:
    store: Store

    def index(self) -> Index:
        return read_index(self.store)

    def release(self, entry: Entry) -> Snapshot:
        return open_entry(self.store, entry)

    def draft(self) -> Snapshot:
        return open_draft(self.store)


@dataclass(frozen=True, slots=True)
class _LoneRelease:
    """A release's folder away from any store, as an archive hands it out."""

    folder: Path

    def index(self) -> Index:
        path = self.folder / MANIFEST_FILE
        content = path.read_bytes()
        sha256 = hashlib.sha256(content).hexdigest()
        checksums = self.folder / CHECKSUMS_FILE
        if not checksums.is_file() or sha256.encode() not in checksums.read_bytes():
            raise StoreError(f"{path} does not match {checksums}. Copy the release again.")
        manifest = decode_manifest(content, path)
        return Index(
            [Entry(manifest.release, sha256, manifest.created)], {LATEST: manifest.release}
        )

    def release(self, entry: Entry) -> Snapshot:
        return open_folder(self.folder, entry)

    def draft(self) -> Snapshot:
        raise InputError(f"{self.folder} is one release, so it has no draft.")
