"""Naming libraries and finding their files, from arguments or from a sheet."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from genefloor.errors import InputError, raise_all
from genefloor.formats.files import PathLike, existing
from genefloor.formats.tables import read_table

LibraryPaths = PathLike | Sequence[PathLike]

_GENERIC_NAMES = ("abundance.tsv", "quant.sf", "abundance.tsv.gz", "quant.sf.gz")


@dataclass(frozen=True, slots=True)
class Library:
    """A library's name, its quantification file and its other columns in the sheet."""

    name: str
    path: Path
    conditions: dict[str, str] = field(default_factory=dict)


def find_libraries(paths: LibraryPaths = (), sheet: PathLike | None = None) -> list[Library]:
    """List the libraries named by files or folders, or by a sheet. Problems are raised together."""
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    if bool(paths) == (sheet is not None):
        raise InputError("Give either quantification files or --sheet, and not both.")
    problems: list[str] = []
    libraries = _from_paths(paths, problems) if sheet is None else _from_sheet(sheet, problems)
    for name, count in Counter(library.name for library in libraries).items():
        if count > 1:
            files = ", ".join(str(library.path) for library in libraries if library.name == name)
            problems.append(
                f"{count} libraries are named {name!r} ({files}). "
                "Give each its own name in a sheet with the columns library and path."
            )
    raise_all(problems, sheet or "The list of libraries")
    return libraries


def _from_paths(paths: Sequence[PathLike], problems: list[str]) -> list[Library]:
    libraries = []
    for given in paths:
        try:
            path = _quantification(given)
        except InputError as error:
            problems.append(str(error))
            continue
        is_generic = path.name in _GENERIC_NAMES
        folder = Path(os.path.normpath(path.absolute())).parent
        libraries.append(Library(folder.name if is_generic else path.name.split(".")[0], path))
    return libraries


def _from_sheet(sheet: PathLike, problems: list[str]) -> list[Library]:
    table = read_table(sheet, {"library": ["library_id", "sample", "sample_id"], "path": ["file"]})
    if not table.rows:
        problems.append("it lists no libraries. Add a row for each.")
    libraries = []
    for line, row in zip(table.lines, table.rows, strict=True):
        cells = dict(zip(table.header, row, strict=True))
        name, given = cells.pop("library"), cells.pop("path")
        if not name or not given:
            problems.append(f"line {line}: the {'path' if name else 'library'} is empty.")
            continue
        path = Path(given) if given.startswith("~") else table.path.parent / given
        try:
            path = _quantification(path)
        except InputError as error:
            problems.append(f"line {line}, library {name!r}: {error}")
        libraries.append(Library(name, path, cells))
    return libraries


def _quantification(given: PathLike) -> Path:
    path = existing(given)
    if not path.is_dir():
        return path
    for name in _GENERIC_NAMES:
        if (path / name).is_file():
            return path / name
    raise InputError(f"{path} holds no abundance.tsv or quant.sf. Name the file itself.")
