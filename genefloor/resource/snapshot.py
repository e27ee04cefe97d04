"""One fixed view of a store, a release or the draft, and reading its tables."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from genefloor.errors import InputError, NotFoundError, StoreError, examples
from genefloor.formats.files import sha256_of
from genefloor.resource.index import DRAFT, Entry, Retraction
from genefloor.resource.manifest import (
    MANIFEST_FILE,
    Item,
    Manifest,
    Part,
    decode_manifest,
    item_key,
)
from genefloor.resource.schema import Table

T = TypeVar("T")

_NOUNS = {
    "candidates": "species",
    "reference": "reference for",
    "calls": "stored calls for",
    "dataset": "data set",
}
_CACHED_VALUES = 4096


@dataclass(eq=False, kw_only=True)
class Snapshot:
    """The items of a release or of the draft. Every file is checked against its hash when read.

    Attributes:
        name: The release's name, never an alias; or `draft`.
        sha256: The hash of the manifest; None for the draft, as is `manifest`.
        locate: Where a part is on this machine, after fetching it if need be.
        unpublished: The keys of the items that the draft adds or changes.
    """

    store: str
    name: str
    items: dict[str, Item]
    locate: Callable[[Part], Path]
    sha256: str | None = None
    manifest: Manifest | None = None
    retracted: Retraction | None = None
    unpublished: Callable[[], set[str]] = set
    _cache: Callable[..., Any] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        self._cache = lru_cache(_CACHED_VALUES)(lambda compute, *args: compute(self, *args))

    @property
    def title(self) -> str:
        return "the draft" if self.name == DRAFT else f"release {self.name}"

    def cached(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(snapshot, *arguments)`, worked out once for this snapshot."""
        return self._cache(compute, *arguments)

    def of_kind(self, kind: str) -> list[Item]:
        return [item for item in self.items.values() if item.kind == kind]

    def find(self, kind: str, name: str) -> Item | None:
        return self.items.get(item_key(kind, name))

    def require(self, kind: str, name: str) -> Item:
        """The item of that name, ignoring case; the error says what there is instead."""
        if (item := self.find(kind, name)) is None:
            missing = f"There is no {_NOUNS[kind]} {name!r} in {self.title}."
            raise NotFoundError(f"{missing} {self.way_forward(kind, name)}")
        if self.is_stale(item):
            raise InputError(stale_message(item))
        return item

    def way_forward(self, kind: str, name: str | None = None) -> str:
        """What to tell a user who looked for an item of this kind and did not find it."""
        wanted = item_key(kind, name or "")
        if any(key == wanted if name else key.startswith(wanted) for key in self.unpublished()):
            return (
                f"The draft has {'it' if name else 'changes'}: add --release draft, or run "
                "`genefloor release publish NAME`."
            )
        if name and kind != "dataset" and self.find("candidates", name):
            return f"Build it with `genefloor build {kind}`."
        if others := self.of_kind(kind):
            return f"It has {examples((item.name for item in others), 12)}."
        if self.items:
            return f"Add one with `genefloor build {kind}`."
        return (
            f"The store {self.store} is empty: `genefloor build recipe public` downloads real "
            "data, `genefloor demo` simulates some, and --store names another store."
        )

    def is_stale(self, item: Item) -> bool:
        """Whether something that the item was built on has been replaced or removed."""
        return any(
            key not in self.items or self.items[key].fingerprint != fingerprint
            for key, fingerprint in item.built_on.items()
        )

    def read(self, table: Table, item: Item, columns: list[str] | None = None) -> pa.Table:
        """One item's rows of a table, sorted by its key; no rows if the item has none."""
        if (part := item.tables.get(table.name)) is None:
            return table.widen(table.arrow_schema.empty_table(), columns)
        file = pq.ParquetFile(pa.BufferReader(self.content(part)))
        return table.widen(file.read(columns, use_threads=False), columns).combine_chunks()

    def read_all(self, table: Table) -> pa.Table:
        """Every item's rows of a table. The result is kept, so use it for small tables."""
        return self.cached(_read_all, table)

    def content(self, part: Part) -> bytes:
        return _content(self.locate(part), part.sha256)

    def path(self, part: Part) -> Path:
        """Where to read a part that is too large to hold in memory."""
        return _checked(self.locate(part), part.sha256)


def snapshot_of(store: str, entry: Entry, locate: Callable[[Part], Path]) -> Snapshot:
    """Open a published release through its manifest."""
    path = locate(Part(MANIFEST_FILE, entry.sha256, 0))
    manifest = decode_manifest(
        _content(path, entry.sha256), f"{MANIFEST_FILE} of {entry.name} in {store}"
    )
    return Snapshot(
        store=store,
        name=entry.name,
        sha256=entry.sha256,
        manifest=manifest,
        retracted=entry.retracted,
        items={item.key: item for item in manifest.items},
        locate=locate,
    )


def _content(path: Path, sha256: str) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise _unreadable(path, error) from None
    _check_hash(path, hashlib.sha256(content).hexdigest(), sha256)
    return content


def _read_all(snapshot: Snapshot, table: Table) -> pa.Table:
    parts = [snapshot.read(table, item) for item in snapshot.of_kind(table.kind)]
    return pa.concat_tables(parts or [table.arrow_schema.empty_table()]).combine_chunks()


def stale_message(item: Item) -> str:
    return (
        f"{item.key} rests on {' and '.join(item.built_on)}, since replaced or removed. "
        f"Run `genefloor build {item.kind}` for {item.name!r} again."
    )


def _checked(path: Path, sha256: str) -> Path:
    try:
        _check_hash(path, sha256_of(path), sha256)
    except OSError as error:
        raise _unreadable(path, error) from None
    return path


def _check_hash(where: object, found: str, expected: str) -> None:
    if found != expected:
        raise StoreError(
            f"{where} is damaged: its SHA-256 is {found}, not {expected}. "
            "Restore it from a copy or a mirror, or build it again."
        )


def _unreadable(path: Path, error: OSError) -> StoreError:
    return StoreError(
        f"{path} is missing from the store or unreadable ({error.strerror}). "
        "Restore it from a copy or a mirror, or build it again."
    )
