"""What each recipe step made, by the hash of everything that went into it."""

import os
from pathlib import Path

import msgspec

from genefloor.formats.files import sha256_of
from genefloor.resource.manifest import Item, distinct_parts, encode
from genefloor.resource.store import Store


def remember(store: Store, key: str, items: list[Item]) -> None:
    store.put(store.builds / f"{key}.json", encode(items))


def recall(store: Store, key: str) -> list[Item] | None:
    """The items made under that key, if their files are all still whole."""
    items = read_record(store.builds / f"{key}.json")
    for part in distinct_parts(items):
        path = store.objects / part.file_name
        if not path.is_file() or sha256_of(path) != part.sha256:
            return None
        os.utime(path)  # Clean-up spares recent files, and this one is about to be referenced.
    return items or None


def read_record(path: Path) -> list[Item]:
    """A record's items. This is a cache, so a missing or damaged record just has none."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=list[Item])
    except (FileNotFoundError, ValueError):
        return []
