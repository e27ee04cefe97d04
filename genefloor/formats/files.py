"""Opening inputs, gzipped or not, and replacing outputs only with complete files."""

import hashlib
import io
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast

from isal import igzip, isal_zlib

from genefloor.errors import InputError

PathLike = str | os.PathLike[str]

MAX_LINE_BYTES = 16_000_000
HDF5_MAGIC = b"\x89HDF"
_PART_OF_INPUT = re.compile(r"(barcodes|features|genes|abundance)\.(tsv|txt)|\.(mtx|h5|sf)\b")
_GZIP_MAGIC = b"\x1f\x8b"


def existing(path: PathLike) -> Path:
    """Return `path` with `~` expanded, having checked that something is there."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Found a {type(path).__name__} where a file is needed. Give its path.")
    found = Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises on ~unknown
    if not os.path.exists(found):  # noqa: PTH110 - Path.exists raises on an overlong name
        shown = found if str(found).isprintable() else repr(str(found))
        raise InputError(f"{shown}: no such file or folder. Check the path.")
    return found


@contextmanager
def open_input(path: Path) -> Iterator[BinaryIO]:
    """Open a file for reading, unpacking gzip. Failures while it is read name the file."""
    try:
        with path.open("rb") as stream:
            if stream.peek(2).startswith(_GZIP_MAGIC):
                with igzip.open(stream) as unpacked:
                    yield cast(BinaryIO, unpacked)
            else:
                yield stream
    except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:
        raise damaged(path, error) from None
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not UTF-8 text (it holds the byte 0x{error.object[error.start]:02x}). "
            "If it is the right file, save it as UTF-8 (in Excel, as CSV UTF-8 or as xlsx), "
            "either plain or packed with gzip."
        ) from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None


def first_bytes(path: Path) -> bytes:
    """Enough to tell a format; nothing of a pipe, which can be read only once."""
    if path.is_fifo():
        return b""
    with open_input(path) as stream:
        return stream.read(8)


def damaged(path: Path, cause: object) -> InputError:
    """The error for a file that its library could not decode."""
    return InputError(f"{path} is truncated or corrupt ({cause}). Copy or download it again.")


def text_lines(path: Path, errors: str = "strict") -> Iterator[str]:
    """Yield a text file's lines with their ends, refusing one past the limit before reading it."""
    with open_input(path) as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors=errors)
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_BYTES + 1), ""), 1):
            if len(line) > MAX_LINE_BYTES:
                raise InputError(
                    f"{path}, line {number:,}: longer than the limit of 16 MB. "
                    "Check that it is the right file."
                )
            yield line


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse outputs that cannot be written, or that would replace an input or each other."""
    taken = {file.resolve(): "an input" for path in filter(None, inputs) for file in _parts(path)}
    for path in filter(None, outputs):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the name of a file to write.")
        if not path.parent.is_dir():
            raise InputError(f"{path}: the folder {path.parent} does not exist. Create it first.")
        if role := taken.get(path.resolve()):
            raise InputError(f"{path} is also {role}. Write the result under another name.")
        taken[path.resolve()] = "another output"


def _parts(given: Path) -> list[Path]:
    """An input, and the files that its folder, or a Matrix Market file, stands for."""
    path = Path(os.path.expanduser(given))  # noqa: PTH111 - as in `existing`
    folder = path.parent if extension(path) == "mtx" else path
    if not os.path.isdir(folder):  # noqa: PTH112 - as in `existing`
        return [path]
    files = chain(folder.glob("*"), folder.glob("filtered_*/*"))
    return [path, *(file for file in files if _PART_OF_INPUT.search(file.name))]


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block ends without error."""
    check_outputs([path])
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """Open a file that appears only once it is complete; gzipped if its name ends in `.gz`."""
    with replacing(path) as scratch, scratch.open("wb") as stream:
        if path.suffix.lower() == ".gz":
            # No name and no time in the header, so equal content gives equal bytes.
            with igzip.IGzipFile("", "wb", 1, stream, mtime=0) as packed:
                yield cast(BinaryIO, packed)
        else:
            yield stream


def extension(path: Path) -> str:
    """The extension that names a file's format: `tsv` for `calls.TSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix.lstrip(".")
