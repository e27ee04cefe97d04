"""How large an upload is once unpacked, found before any reader unpacks it."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from genefloor.errors import InputError
from genefloor.formats.files import HDF5_MAGIC, damaged, open_input

MAX_UNPACKED_BYTES = 1_000_000_000
_BLOCK_BYTES = 1 << 20
_BYTES_A_VALUE = 8
_GZIP_MAGIC = b"\x1f\x8b"
_CELL_COLUMN = re.compile(rb"""\br=["']([A-Z]{1,3})\d""")
_CELL_ROW = re.compile(rb"""\br=["'][A-Z]{0,3}(\d{1,10})["']""")


class TooLargeError(InputError):
    """An upload is past a limit."""


def check_unpacked(paths: list[Path]) -> None:
    """Refuse files that together pass the limit, without unpacking more than that."""
    room = MAX_UNPACKED_BYTES
    for path in paths:
        room -= _size(path, room)
        if room < 0:
            raise TooLargeError(
                f"{path}: unpacked, the upload is past the limit of 1 GB. Send less at a time, or "
                "use the genefloor command, which has no such limit."
            )


def _size(path: Path, room: int) -> int:
    with open_input(path) as stream:
        start = stream.read(8)
        size = len(start) + _length(stream, room)
    if start.startswith(_GZIP_MAGIC):
        raise InputError(f"{path} is gzipped twice. Unpack it once.")
    measure = next((way for magic, way in _CONTAINERS.items() if start.startswith(magic)), None)
    if size > room or measure is None:
        return size
    # The readers open a container inside gzip too.
    plain = path.with_name(f"{path.name}.plain")
    try:
        with open_input(path) as stream, plain.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        return max(size, measure(plain, room))
    except _ReachesOutError:
        raise InputError(
            f"{path} refers to other files. Send a file that holds its data."
        ) from None
    except (*_DAMAGE, pa.ArrowException, zipfile.BadZipFile, zlib.error) as error:
        raise damaged(path, str(error).replace(str(plain), str(path))) from None
    finally:
        plain.unlink(missing_ok=True)


def _length(stream: IO[bytes], room: int, look: Callable[[bytes], object] = len) -> int:
    size = 0
    while size <= room and (block := stream.read(_BLOCK_BYTES)):
        size += len(block)
        look(block)
    return size


def _workbook_size(path: Path, room: int) -> int:
    """A sheet is read as a full grid, so one far cell costs as much as all those before it."""
    extent = [0, 0]

    def widen(block: bytes) -> None:
        rows = map(int, set(_CELL_ROW.findall(block)))
        columns = map(_column_number, set(_CELL_COLUMN.findall(block)))
        extent[:] = max([extent[0], *rows]), max([extent[1], *columns])

    with zipfile.ZipFile(path) as archive:
        if (size := sum(member.file_size for member in archive.infolist())) > room:
            return size
        for member in archive.infolist():
            # Reading to the end shows, by its checksum, that a member is no larger than it says.
            with archive.open(member) as stream:
                _length(stream, room, widen)
    return max(size, extent[0] * extent[1] * _BYTES_A_VALUE)


def _column_number(letters: bytes) -> int:
    return sum(26**place * (code - 64) for place, code in enumerate(reversed(letters)))


def _parquet_size(path: Path, room: int) -> int:
    """Repeated values are stored once, so only decoding shows the size."""
    with pq.ParquetFile(path) as file:
        about = file.metadata
        declared = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        if (least := max(declared, about.num_rows * about.num_columns * _BYTES_A_VALUE)) > room:
            return least
        size = 0
        for batch in file.iter_batches(1_024):
            if (size := size + batch.nbytes) > room:
                break
    return size


def _hdf5_size(path: Path, room: int) -> int:
    import h5py

    links: dict[str, Any] = {}
    with h5py.File(path, "r") as file:
        file.visititems_links(links.__setitem__)
        if not all(isinstance(link, h5py.HardLink) for link in links.values()):
            raise _ReachesOutError
        arrays = [file[name] for name in links if isinstance(file[name], h5py.Dataset)]
        if any(array.external or array.is_virtual for array in arrays):
            raise _ReachesOutError
        return sum((each.size or 0) * max(each.dtype.itemsize, _BYTES_A_VALUE) for each in arrays)


class _ReachesOutError(Exception):
    """HDF5 can link to any file on the machine that opens it."""


_DAMAGE = (OSError, EOFError, KeyError, RuntimeError, TypeError, ValueError)
_CONTAINERS = {b"PK": _workbook_size, b"PAR1": _parquet_size, HDF5_MAGIC: _hdf5_size}
