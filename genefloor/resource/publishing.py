"""Freezing the draft into an immutable release."""

import hashlib
import re
from pathlib import Path

from genefloor.errors import InputError, raise_all
from genefloor.resource import draft
from genefloor.resource.index import DRAFT, LATEST, Entry, full_index, write_index
from genefloor.resource.manifest import MANIFEST_FILE, RELEASE_NAME, distinct_parts
from genefloor.resource.opening import draft_of, open_entry, open_folder
from genefloor.resource.package import describe_release
from genefloor.resource.snapshot import Snapshot, stale_message
from genefloor.resource.store import Store, StoreLike, link, sync
from genefloor.resource.verifying import verify


def publish(name: str, store: StoreLike = None, description: str | None = None) -> Snapshot:
    """Publish the draft as the release `name`, which becomes the latest."""
    if not re.match(RELEASE_NAME, name) or name.casefold() in {DRAFT, LATEST}:
        raise InputError(
            f"{name!r} cannot name a release. Use letters, digits, '.', '_' and '-', such as "
            "2027.01; `draft` and `latest` are taken."
        )
    local = Store.at(store)
    # The draft is read under the lock, so that each release extends the one before it.
    with local.scratch() as scratch, local.lock():
        changes, index = draft.read_changes(local), full_index(local)
        if index.releases:
            write_index(local, index)
        if any(entry.name.casefold() == name.casefold() for entry in index.releases):
            raise InputError(
                f"Release {name} exists, and releases never change. Choose a new name."
            )
        pending = draft_of(local, changes.values(), index)
        _check_publishable(pending)
        parent = index.releases[-1].name if index.releases else None
        files = describe_release(name, list(pending.items.values()), parent, description)
        folder = scratch / name
        for part in distinct_parts(pending.items.values()):
            link(pending.path(part), folder / part.path)
        for file_name, content in files.items():
            (folder / file_name).write_bytes(content)
        install(local, folder, Entry(name, hashlib.sha256(files[MANIFEST_FILE]).hexdigest(), ""))
        write_index(local, index := full_index(local))
        for path in changes:
            path.unlink(missing_ok=True)
    return open_entry(local, index.require(name, local.root))


def install(store: Store, folder: Path, entry: Entry) -> None:
    """Verify an assembled release and move it into `releases/`. The move is the commit point."""
    verify(open_folder(folder, entry))
    for path in [*folder.rglob("*"), folder]:
        if path.is_file() and path.stat().st_mode & 0o222:
            path.chmod(0o444)
        sync(path)
    store.releases.mkdir(exist_ok=True)
    folder.rename(store.releases / entry.name)
    sync(store.releases)


def _check_publishable(pending: Snapshot) -> None:
    if not pending.items:
        raise InputError(
            f"The draft of {pending.store} is empty. Add to it with `genefloor build` or "
            "`genefloor import`, or name another store with --store."
        )
    stale = [stale_message(item) for item in pending.items.values() if pending.is_stale(item)]
    raise_all(stale, "The draft")
