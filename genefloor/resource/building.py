"""Staging a builder's tables and files, and adding them to the draft only when all are done."""

import os
import uuid
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from genefloor.errors import InputError
from genefloor.formats.files import open_output, sha256_of
from genefloor.notes import note, warn
from genefloor.resource import draft
from genefloor.resource.hashing import Hashing
from genefloor.resource.manifest import Item, Part, Source
from genefloor.resource.opening import open_draft
from genefloor.resource.schema import Table
from genefloor.resource.snapshot import Snapshot, stale_message
from genefloor.resource.store import Store, StoreLike, sync
from genefloor.version import __version__

_RECORDED_SOFTWARE = ("numpy", "pyarrow", "scikit-learn", "scipy")
_held: ContextVar[list[Item] | None] = ContextVar("held", default=None)


@dataclass(slots=True)
class StagedItem:
    """An item while its builder fills it."""

    item: Item
    scratch: Path
    hashing: Hashing
    hashes: list[tuple[Source, Future[str]]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.item.name

    def add_source(self, role: str, path: Path, **details: str | None) -> None:
        """Record an input, and start hashing it. `details` are fields of `Source`."""
        source = Source(role, **{"name": path.name, **details})  # type: ignore[arg-type]
        self.hashes.append((source, self.hashing.start(path)))

    def add_table(self, table: Table, values: Mapping[str, Any] | pa.Table) -> None:
        part = table.part(self.name, values)
        if problems := table.problems(part):
            raise ValueError(f"The builder's {table.name} table is invalid: {'; '.join(problems)}")
        path = self.scratch / uuid.uuid4().hex
        pq.write_table(part, path, compression="zstd")
        self.item.tables[table.name] = self._part(path, f"tables/{table.name}", ".parquet", part)

    def add_row(self, table: Table, **values: object) -> None:
        self.add_table(table, {name: [value] for name, value in values.items()})

    @contextmanager
    def add_file(self, role: str, suffix: str) -> Iterator[BinaryIO]:
        path = self.scratch / f"{uuid.uuid4().hex}{suffix}"
        with open_output(path) as stream:
            yield stream
        self.item.files[role] = self._part(path, "files", suffix)

    def _part(self, path: Path, folder: str, suffix: str, rows: pa.Table | None = None) -> Part:
        sha256, size = sha256_of(path), path.stat().st_size
        path.replace(self.scratch / f"{sha256}{suffix}")
        return Part(f"{folder}/{sha256}{suffix}", sha256, size, None if rows is None else len(rows))

    def finished(self) -> Item:
        hashed = [msgspec.structs.replace(s, sha256=sha256.result()) for s, sha256 in self.hashes]
        return msgspec.structs.replace(self.item, sources=hashed)


@dataclass(slots=True)
class Build:
    """One builder's run.

    Attributes:
        draft: The draft as it stood at the start.
        scratch: A folder for the builder's own temporary files.
        items: What was added to the draft, once the run has ended.
    """

    draft: Snapshot
    scratch: Path
    hashing: Hashing
    staged: list[StagedItem] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)

    def new_item(
        self,
        kind: str,
        name: str,
        parameters: Mapping[str, Any],
        *,
        method_version: int,
        built_on: Item | None = None,
    ) -> StagedItem:
        """Start an item. Raise `method_version` whenever equal inputs would give other tables."""
        if not name.strip() or not name.isprintable() or len(name) > 200:
            raise InputError(f"{name!r} cannot be a name. Use 1 to 200 printable characters.")
        item = Item(
            kind=kind,
            name=" ".join(name.split()),
            parameters=msgspec.json.decode(msgspec.json.encode(dict(parameters))),
            method_version=method_version,
            software={"genefloor": __version__} | {s: version(s) for s in _RECORDED_SOFTWARE},
            built_on={built_on.key: built_on.fingerprint} if built_on else {},
        )
        self.staged.append(StagedItem(item, self.scratch, self.hashing))
        return self.staged[-1]


@contextmanager
def building(store: StoreLike) -> Iterator[Build]:
    """Run a builder. If the block fails, the store is left as it was."""
    local = Store.at(store)
    with closing(Hashing()) as hashing, local.scratch() as scratch:
        build = Build(open_draft(local), scratch, hashing)
        yield build
        build.items = [staged.finished() for staged in build.staged]
        for name in {part.file_name for item in build.items for part in item.parts}:
            _keep(scratch / name, local.objects / name)
        sync(local.objects)
    if (held := _held.get()) is not None:
        held.extend(build.items)
    else:
        add_to_draft(local, build.items)


@contextmanager
def holding_items() -> Iterator[list[Item]]:
    """Collect what builders make inside the block, for the caller to add to the draft."""
    token = _held.set(items := list[Item]())
    try:
        yield items
    finally:
        _held.reset(token)


def _keep(staged: Path, kept: Path) -> None:
    if kept.exists() and kept.name.startswith(sha256_of(kept)):
        os.utime(kept)  # Clean-up spares recent files, and this one is about to be referenced.
        return
    staged.chmod(0o444)
    sync(staged)
    kept.parent.mkdir(exist_ok=True)
    # Its name is its content, so replacing another builder's copy, or a damaged one, is safe.
    staged.replace(kept)


def add_to_draft(store: Store, items: list[Item]) -> None:
    """Record items whose files are in `objects/`, and say what that replaces or outdates."""
    before = open_draft(store)
    draft.record(store, draft.Change(items))
    for item in items:
        if item.key in before.items:
            note(f"Replaced the {item.kind} {item.name!r} in the draft.")
    after, keys = open_draft(store), {item.key for item in items}
    for item in after.items.values():
        if keys & set(item.built_on) and after.is_stale(item):
            warn(stale_message(item))
