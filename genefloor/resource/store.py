"""Where things are in a store, and the ways of writing there that survive a crash."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from genefloor.errors import InputError, StoreError
from genefloor.formats.files import PathLike
from genefloor.formats.urls import without_credentials
from genefloor.resource.manifest import MANIFEST_FILE

StoreLike = PathLike | None


def store_address(store: StoreLike) -> str:
    """The store that was asked for, else GENEFLOOR_STORE, else the user's data folder."""
    if address := store or os.environ.get("GENEFLOOR_STORE"):
        return os.fspath(address)
    from platformdirs import user_data_dir

    return user_data_dir("genefloor")


def is_url(address: str) -> bool:
    return "://" in address


@dataclass(frozen=True, slots=True)
class Store:
    """A store's folder. Nothing is created until something is written."""

    root: Path

    @classmethod
    def at(cls, store: StoreLike) -> "Store":
        address = store_address(store)
        if is_url(address):
            shown = without_credentials(address)
            raise InputError(f"{shown} is a remote store, which is read-only. Give a folder.")
        root = Path(address).expanduser().absolute()
        if root.is_file():
            raise InputError(f"{root} is a file, but a store is a folder. Check --store.")
        return cls(root)

    @property
    def index(self) -> Path:
        return self.root / "index.json"

    @property
    def releases(self) -> Path:
        return self.root / "releases"

    @property
    def objects(self) -> Path:
        return self.root / "objects"

    @property
    def draft(self) -> Path:
        return self.root / "draft"

    @property
    def builds(self) -> Path:
        return self.root / "builds"

    @property
    def downloads(self) -> Path:
        return self.root / "downloads"

    @property
    def tmp(self) -> Path:
        return self.root / "tmp"

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A new folder on the store's own disk, removed afterwards. Write errors name the store."""
        if (self.root / MANIFEST_FILE).exists():
            raise InputError(f"{self.root} is one release, which never changes. Give a store.")
        # Not mkdtemp: its owner-only mode would follow a release to the web server.
        folder = self.tmp / uuid.uuid4().hex
        try:
            folder.mkdir(parents=True)
            yield folder
        except OSError as error:
            raise StoreError(
                f"The store {self.root} cannot be written: {error}. Free some space or check the "
                "permissions, then run the command again; what had finished is kept."
            ) from None
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Held while the list of releases changes. Readers and builders never take it."""
        from filelock import FileLock

        with FileLock(self.root / "lock"):
            yield

    def put(self, path: Path, content: bytes) -> None:
        """Create or replace a small file in one step."""
        with self.scratch() as folder:
            (staged := folder / path.name).write_bytes(content)
            sync(staged)
            path.parent.mkdir(exist_ok=True)
            staged.replace(path)
            sync(path.parent)


def sync(path: Path) -> None:
    """Flush a file or a folder to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def link(source: Path, target: Path) -> None:
    """Give a file a second name, or a copy where the file system has no hard links."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)
        target.chmod(0o444)
        sync(target)
