"""A recipe's input files: where each is, what it must hash to, and who is to be credited."""

import hashlib
from pathlib import Path
from urllib.parse import unquote, urlsplit

import msgspec

from genefloor.errors import InputError
from genefloor.formats.downloads import download
from genefloor.formats.files import existing, sha256_of
from genefloor.resource.store import Store, is_url


class Declared(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A file or folder as a recipe gives it."""

    path: str | None = None
    url: str | None = None
    sha256: str | None = None
    licence: str | None = None
    citation: str | None = None

    @property
    def file_name(self) -> str:
        return Path(self.path or unquote(urlsplit(self.url or "").path)).name

    def local_path(self, store: Store) -> Path:
        """Where to read it, after downloading it if need be."""
        if self.url is None:
            return Path(self.path or "")
        folder = store.downloads / str(self.sha256)
        return download(self.url, folder, sha256=self.sha256, name=self.file_name)


def declared(value: object, folder: Path) -> Declared:
    """Check a path, a URL or a table that describes one. The result always has its hash."""
    if isinstance(value, str):
        value = {"url" if is_url(value) else "path": value}
    source = msgspec.convert(value, Declared)
    if (source.path is None) == (source.url is None):
        raise InputError("give either a path or a url.")
    wanted = source.sha256.lower() if source.sha256 else None
    if wanted and (len(wanted) != 64 or set(wanted) - set("0123456789abcdef")):
        raise InputError(f"the sha256 {wanted!r} is not 64 hexadecimal digits.")
    if source.path is None:
        if not str(source.url).startswith(("http://", "https://")) or source.file_name in {
            "",
            "..",
        }:
            raise InputError("a url must be http or https, and end in a file's name.")
        if not wanted:
            raise InputError("a url needs its sha256, since what it serves can change.")
        return msgspec.structs.replace(source, sha256=wanted)
    path = existing(source.path if source.path.startswith("~") else folder / source.path)
    found = content_hash(path)
    if wanted and wanted != found:
        raise InputError(f"{path} has the SHA-256 {found}, not {wanted}. Correct one of them.")
    return msgspec.structs.replace(source, path=str(path.absolute()), sha256=found)


def content_hash(path: Path) -> str:
    """A file's SHA-256; for a folder, that of its files' names and hashes."""
    if not path.is_dir():
        return sha256_of(path)
    files = sorted(file for file in path.iterdir() if file.is_file())
    listing = "".join(f"{sha256_of(file)}  {file.name}\n" for file in files)
    return hashlib.sha256(listing.encode()).hexdigest()
