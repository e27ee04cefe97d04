"""From a store's address and a release's name to a snapshot."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from genefloor.errors import StoreError
from genefloor.notes import warn
from genefloor.resource import draft
from genefloor.resource.index import DRAFT, LATEST, Entry, Index, read_index
from genefloor.resource.manifest import MANIFEST_FILE, Part, decode_manifest, item_key
from genefloor.resource.snapshot import Snapshot, check_hash
from genefloor.resource.store import Store, StoreLike


def open_snapshot(store: StoreLike = None, release: str | None = None) -> Snapshot:
    """Open a release by name. The default is the latest, or the draft while there is none."""
    local = Store.at(store)
    if release == DRAFT:
        return open_draft(local)
    index = read_index(local)
    if release is None and not index.releases:
        return open_draft(local)
    snapshot = open_entry(local, index.require(release or LATEST, local.root))
    if retracted := snapshot.retracted:
        instead = f" Use {retracted.successor} instead." if retracted.successor else ""
        warn(f"Release {snapshot.name} is retracted: {retracted.reason}.{instead}")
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
    path = folder / MANIFEST_FILE
    try:
        content = path.read_bytes()
    except OSError as error:
        raise StoreError(f"{path} cannot be read ({error.strerror}). Restore it.") from None
    check_hash(path, hashlib.sha256(content).hexdigest(), entry.sha256)
    manifest = decode_manifest(content, path)
    return Snapshot(
        store=str(folder),
        name=entry.name,
        sha256=entry.sha256,
        manifest=manifest,
        retracted=entry.retracted,
        items={item.key: item for item in manifest.items},
        locate=lambda part: folder / part.path,
    )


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
