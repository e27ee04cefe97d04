"""The draft: the changes that the next release makes to the latest one.

Each change is a file with a name of its own, so builders need no lock, and a publisher can
delete exactly the changes that it read.
"""

import time
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from genefloor.resource.manifest import Item, decode, encode
from genefloor.resource.store import Store


class Change(msgspec.Struct, frozen=True, omit_defaults=True):
    """Items that enter the draft together, and the keys of items that leave it."""

    items: list[Item] = []
    removed: list[str] = []


def record(store: Store, change: Change) -> None:
    # Later than every change here, even if it came from a machine whose clock runs ahead.
    earlier = (int(path.name.partition("-")[0]) + 1 for path in _change_files(store))
    stamp = max([time.time_ns(), *earlier])
    store.put(store.draft / f"{stamp:020d}-{uuid.uuid4().hex}.json", encode(change))


def read_changes(store: Store) -> dict[Path, Change]:
    """The draft's changes, oldest first.

    Read these before the index: one that vanishes meanwhile is in the release just published.
    """
    changes = {}
    for path in _change_files(store):
        with suppress(FileNotFoundError):
            changes[path] = decode(path.read_bytes(), Change, path)
    return changes


def apply(changes: Iterable[Change], base: Mapping[str, Item]) -> dict[str, Item]:
    items = dict(base)
    for change in changes:
        for key in change.removed:
            items.pop(key, None)
        items |= {item.key: item for item in change.items}
    return dict(sorted(items.items()))


def _change_files(store: Store) -> list[Path]:
    return sorted(store.draft.glob("[0-9]" * 20 + "-*.json"))
