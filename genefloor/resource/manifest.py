"""What a release holds: its items, their files and where they came from."""

import hashlib
from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

import msgspec

from genefloor.errors import StoreError

T = TypeVar("T")

SCHEMA_VERSION = "1.0"
MANIFEST_FILE = "datapackage.json"
CATALOG_FILE = "catalog.sql"
CHECKSUMS_FILE = "SHA256SUMS"
RELEASE_NAME = r"\A[A-Za-z0-9][A-Za-z0-9._-]{0,99}\Z"

# A manifest may come from a remote host, so whatever becomes a path is held to a pattern.
Sha256 = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]
ReleaseName = Annotated[str, msgspec.Meta(pattern=RELEASE_NAME)]
_PartPath = Annotated[
    str, msgspec.Meta(pattern=r"\A(tables/[a-z0-9_]+|files)/[0-9a-f]{64}(\.[a-z0-9]+)+\Z")
]


class Part(msgspec.Struct, frozen=True, omit_defaults=True):
    """One stored file; `path` is relative to the release's folder."""

    path: _PartPath
    sha256: Sha256
    bytes: int
    rows: int | None = None

    @property
    def file_name(self) -> str:
        return self.path.rpartition("/")[2]


class Source(msgspec.Struct, frozen=True, omit_defaults=True):
    """An input. It is named without its folder, which would leak into a published release."""

    role: str
    name: str
    sha256: str | None = None
    url: str | None = None
    licence: str | None = None
    citation: str | None = None


class Item(msgspec.Struct, frozen=True, kw_only=True):
    """What one builder made under one name.

    Attributes:
        kind: `candidates`, `reference`, `calls` or `dataset`.
        built_on: The fingerprint of each item that it was computed from, by key.
    """

    kind: str
    name: str
    tables: dict[str, Part] = {}
    files: dict[str, Part] = {}
    sources: list[Source] = []
    parameters: dict[str, Any] = {}
    method_version: int = 1
    software: dict[str, str] = {}
    built_on: dict[str, str] = {}

    @property
    def key(self) -> str:
        return item_key(self.kind, self.name)

    @property
    def parts(self) -> list[Part]:
        return [*self.tables.values(), *self.files.values()]

    @property
    def fingerprint(self) -> str:
        hashes = sorted(part.sha256 for part in self.parts)
        return hashlib.sha256("".join(hashes).encode()).hexdigest()


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """The `genefloor` property of a release's data package.

    Attributes:
        reader_version: The oldest genefloor that reads this major version of the schema.
    """

    schema_version: str = SCHEMA_VERSION
    reader_version: str = "0.1.0"
    release: ReleaseName
    created: str
    parent: str | None = None
    description: str | None = None
    published_with: str
    catalog_sha256: Sha256
    items: list[Item]


class _Versions(msgspec.Struct):
    schema_version: str
    reader_version: str = "a newer version"


class _Package(msgspec.Struct):
    genefloor: msgspec.Raw


def name_key(name: str) -> str:
    """The spelling under which names are compared."""
    return " ".join(name.casefold().split())


def item_key(kind: str, name: str) -> str:
    return f"{kind}/{name_key(name)}"


def distinct_parts(items: Iterable[Item]) -> list[Part]:
    return sorted({part for item in items for part in item.parts}, key=lambda part: part.path)


def decode(content: bytes | msgspec.Raw, shape: type[T], where: object) -> T:
    """Parse one of the store's JSON files."""
    try:
        return msgspec.json.decode(content, type=shape)
    except (msgspec.MsgspecError, UnicodeDecodeError) as error:
        raise StoreError(f"{where} is damaged ({error}). Restore it from a copy.") from None


def encode(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n"


def decode_manifest(content: bytes, where: object) -> Manifest:
    manifest = decode(content, _Package, where).genefloor
    versions = decode(manifest, _Versions, where)
    if versions.schema_version.partition(".")[0] != SCHEMA_VERSION.partition(".")[0]:
        raise StoreError(
            f"{where} has schema version {versions.schema_version}, and this genefloor reads "
            f"{SCHEMA_VERSION}. Upgrade to genefloor {versions.reader_version} or later."
        )
    return decode(manifest, Manifest, where)
