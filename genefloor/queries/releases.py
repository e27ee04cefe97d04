"""A store's releases: listing, describing and verifying them."""

import msgspec
import pyarrow as pa

from genefloor.notes import note, warn
from genefloor.resource import verifying
from genefloor.resource.index import LATEST, Index
from genefloor.resource.opening import open_store
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.store import StoreLike


def list_releases(store: StoreLike = None) -> pa.Table:
    """The store's releases, oldest first."""
    return index_rows(open_store(store).index())


def index_rows(index: Index) -> pa.Table:
    if not index.releases:
        warn("The store has no release. `genefloor release publish NAME` makes one of the draft.")
    rows = [
        {
            "release": entry.name,
            "created": entry.created,
            "is_latest": entry.name == index.aliases.get(LATEST),
            "retracted": entry.retracted.reason if entry.retracted else None,
            "successor": entry.retracted.successor if entry.retracted else None,
            "sha256": entry.sha256,
        }
        for entry in index.releases
    ]
    names = ("release", "created", "is_latest", "retracted", "successor", "sha256")
    schema = pa.schema({name: pa.bool_() if name == "is_latest" else pa.string() for name in names})
    return pa.Table.from_pylist(rows, schema)


def show(snapshot: Snapshot) -> pa.Table:
    """The release's provenance: each item's parameters, sources, software and row counts."""
    facts: list[tuple[str, str, object]] = [
        ("release", "name", snapshot.name),
        ("release", "sha256", snapshot.sha256),
    ]
    if manifest := snapshot.manifest:
        for field in ("created", "parent", "description", "schema_version", "published_with"):
            facts.append(("release", field, getattr(manifest, field)))
    for item in snapshot.items.values():
        title = f"{item.kind} {item.name}"
        facts += [(title, name, value) for name, value in item.parameters.items()]
        for source in item.sources:
            details = (source.name, source.sha256, source.url, source.licence, source.citation)
            facts.append((title, f"source {source.role}", "; ".join(filter(None, details))))
        software = ", ".join(f"{name} {version}" for name, version in item.software.items())
        rows = ", ".join(f"{name} {part.rows}" for name, part in item.tables.items())
        facts += [(title, "method_version", item.method_version), (title, "software", software)]
        facts.append((title, "rows", rows))
    stated = [(item, field, _text(value)) for item, field, value in facts if value is not None]
    return pa.table(list(map(list, zip(*stated, strict=True))), ["item", "field", "value"])


def verify(snapshot: Snapshot) -> None:
    """Check every file of the release against its manifest; raise StoreError naming any damage."""
    note(f"Verified {verifying.verify(snapshot):,} files of {snapshot.title}.")


def _text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
