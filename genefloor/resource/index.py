"""The list of a store's releases."""

import hashlib

import msgspec

from genefloor.errors import NotFoundError, StoreError, examples
from genefloor.formats.urls import without_credentials
from genefloor.resource.manifest import (
    MANIFEST_FILE,
    ReleaseName,
    Sha256,
    decode,
    decode_manifest,
    encode,
)
from genefloor.resource.store import Store

DRAFT = "draft"
LATEST = "latest"
SHORT_HASH = 12


class Retraction(msgspec.Struct, frozen=True):
    reason: str
    date: str
    successor: str | None = None


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """A release; `sha256`, the hash of its manifest, is its identity."""

    name: ReleaseName
    sha256: Sha256
    created: str
    retracted: Retraction | None = None


class Index(msgspec.Struct, frozen=True):
    """Releases, oldest first, and the names that stand for them."""

    releases: list[Entry] = []
    aliases: dict[str, str] = {}

    def find(self, name: str) -> Entry | None:
        """The release with that name or alias, or whose hash starts so."""
        name = self.aliases.get(name, name)
        named = [entry for entry in self.releases if entry.name == name]
        if not named and len(name) >= SHORT_HASH:
            named = [entry for entry in self.releases if entry.sha256.startswith(name)]
        return next(iter(named), None)

    def require(self, name: str, store: object) -> Entry:
        if entry := self.find(name):
            return entry
        store = without_credentials(str(store))
        if not self.releases:
            raise NotFoundError(
                f"{store} has no published release. Make one with `genefloor release publish "
                "NAME`, or read what has been built with --release draft."
            )
        names = examples((entry.name for entry in reversed(self.releases)), 10)
        if name == LATEST:
            raise NotFoundError(f"Every release of {store} is retracted. Name one of {names}.")
        raise NotFoundError(f"{store} has no release {name!r}. It has {names}.")


def read_index(store: Store) -> Index:
    """The stored index. Without one, as when a release folder was copied in, the folders."""
    try:
        return decode(store.index.read_bytes(), Index, store.index)
    except FileNotFoundError:
        return _with_unlisted(store, Index())
    except OSError as error:
        raise StoreError(f"{store.index} cannot be read ({error.strerror}).") from None


def full_index(store: Store) -> Index:
    """The index with any release whose publisher was killed before it could list it."""
    return _with_unlisted(store, read_index(store))


def write_index(store: Store, index: Index) -> None:
    """Replace the index; hold the store's lock from reading it to here."""
    store.put(store.index, encode(_with_latest(index.releases, index.aliases)))


def _with_unlisted(store: Store, index: Index) -> Index:
    listed = {entry.name for entry in index.releases}
    unlisted = []
    folders = store.releases.iterdir() if store.releases.is_dir() else ()
    for path in (folder / MANIFEST_FILE for folder in folders if folder.name not in listed):
        if path.is_file():
            content = path.read_bytes()
            manifest = decode_manifest(content, path)
            entry = Entry(path.parent.name, hashlib.sha256(content).hexdigest(), manifest.created)
            unlisted.append((entry, manifest.parent))
    releases = list(index.releases)
    for entry, parent in sorted(unlisted, key=lambda pair: pair[0].created):
        # Only a release that extends the last one may follow it: the draft builds on the last.
        extends = not index.releases or parent == releases[-1].name
        releases.insert(len(releases) if extends else 0, entry)
    return _with_latest(releases, index.aliases)


def _with_latest(releases: list[Entry], aliases: dict[str, str]) -> Index:
    standing = [entry.name for entry in releases if not entry.retracted]
    others = {alias: name for alias, name in aliases.items() if alias != LATEST}
    return Index(releases, others | ({LATEST: standing[-1]} if standing else {}))
