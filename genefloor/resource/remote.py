"""Reading a store from a static web host. Files are fetched when first needed, and kept."""

import hashlib
import os
import uuid
from pathlib import Path

from genefloor.errors import InputError, StoreError
from genefloor.formats.downloads import download
from genefloor.formats.urls import without_credentials
from genefloor.notes import note, warn
from genefloor.resource.index import Entry, Index
from genefloor.resource.manifest import Part, decode
from genefloor.resource.snapshot import Snapshot, snapshot_of


def cache_folder() -> Path:
    from platformdirs import user_cache_dir

    return Path(os.environ.get("GENEFLOOR_CACHE") or user_cache_dir("genefloor"))


class RemoteStore:
    """The `index.json` and `releases/` of a store, behind a URL."""

    def __init__(self, url: str, cache: Path | None = None) -> None:
        self.url = url.removesuffix("index.json").rstrip("/")
        self.shown = without_credentials(self.url)
        if not self.url.startswith(("http://", "https://")):
            raise InputError(f"{self.shown} is not a folder or an http(s) URL. Check --store.")
        self.cache = cache or cache_folder()
        self._kept_index = self.cache / f"{hashlib.sha256(self.url.encode()).hexdigest()}.json"

    def index(self) -> Index:
        """The host's index, or the copy from last time if the host cannot be reached."""
        address, kept = f"{self.shown}/index.json", None
        if self._kept_index.exists():
            kept = decode(self._kept_index.read_bytes(), Index, self._kept_index)
        try:
            fetched = download(f"{self.url}/index.json", self.cache, name=uuid.uuid4().hex)
        except StoreError:
            if kept is None:
                raise
            note(f"{address} cannot be fetched, so its last copy is used.")
            return kept
        try:
            index = decode(fetched.read_bytes(), Index, address)
            fetched.replace(self._kept_index)
        finally:
            fetched.unlink(missing_ok=True)
        known = {entry.name: entry.sha256 for entry in kept.releases} if kept else {}
        for entry in index.releases:
            if known.get(entry.name, entry.sha256) != entry.sha256:
                warn(f"Release {entry.name} at {self.shown} is not the one that was there before.")
        return index

    def release(self, entry: Entry) -> Snapshot:
        def locate(part: Part) -> Path:
            address = f"{self.url}/releases/{entry.name}/{part.path}"
            # Named by content, so releases and hosts share the files that they have in common.
            name = part.sha256 + "".join(Path(part.path).suffixes)
            return download(address, self.cache, sha256=part.sha256, name=name)

        return snapshot_of(self.shown, entry, locate)

    def draft(self) -> Snapshot:
        raise InputError(f"{self.shown} is remote, so only its published releases can be read.")
