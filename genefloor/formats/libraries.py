"""Naming libraries and finding their files, from arguments or from a sheet."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from genefloor.errors import InputError, examples, raise_all
from genefloor.formats.abundances import libraries_in, library_name
from genefloor.formats.files import PathLike, existing
from genefloor.formats.tables import column_key, read_table, warn_of_twins
from genefloor.notes import warn

LibraryPaths = PathLike | Sequence[PathLike]

GENERIC_NAMES = ("abundance.tsv", "quant.sf", "abundance.tsv.gz", "quant.sf.gz", "abundance.h5")
LIBRARY_SPELLINGS = ("library_id", "sample", "sample_id")


@dataclass(frozen=True, slots=True)
class Library:
    """A library's name, its file, its other columns in the sheet and its column in the file."""

    name: str
    path: Path
    conditions: dict[str, str] = field(default_factory=dict)
    column: str | None = None

    def condition(self, name: str) -> str | None:
        """Its cell in a column of the sheet, however that is spelt; None without the column."""
        alike = (
            cell for title, cell in self.conditions.items() if column_key(title) == column_key(name)
        )
        return self.conditions.get(name, next(alike, None))


def find_libraries(paths: LibraryPaths = (), sheet: PathLike | None = None) -> list[Library]:
    """List the libraries named by files or folders, or by a sheet. Problems are raised together."""
    libraries, problems = listed_libraries(paths, sheet)
    raise_all(problems, sheet or "The list of libraries")
    return libraries


def listed_libraries(
    paths: LibraryPaths, sheet: PathLike | None
) -> tuple[list[Library], list[str]]:
    """The libraries, and every problem with how they are listed."""
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not paths and sheet is None:
        raise InputError("No library is named. Give the species, then its files or --sheet.")
    if paths and sheet is not None:
        raise InputError("Give either quantification files or --sheet, and not both.")
    problems: list[str] = []
    libraries = _from_paths(paths, problems) if sheet is None else _from_sheet(sheet, problems)
    by_name: dict[str, list[str]] = defaultdict(list)
    by_file: dict[tuple[Path, str | None], list[str]] = defaultdict(list)
    for library in libraries:
        by_name[library.name].append(library.column or str(library.path))
        by_file[library.path, library.column].append(library.name)
    problems += [
        f"{len(files)} libraries are named {name!r} ({', '.join(files[:9])}). "
        "Give each its own name in a sheet with the columns library and path."
        for name, files in by_name.items()
        if len(files) > 1
    ]
    if not problems and (twins := next((n for n in by_file.values() if len(n) > 1), None)):
        warn(f"The libraries {examples(twins)} are one and the same file.")
    return libraries, problems


def _from_paths(paths: Sequence[PathLike], problems: list[str]) -> list[Library]:
    libraries = []
    for given in paths:
        try:
            path = _quantification(given)
        except InputError as error:
            problems.append(str(error))
            continue
        is_generic = path.name in GENERIC_NAMES
        if columns := [] if is_generic else libraries_in(path):
            libraries += [Library(library_name(column), path, {}, column) for column in columns]
            continue
        folder = Path(os.path.normpath(path.absolute())).parent
        libraries.append(Library(folder.name if is_generic else path.name.split(".")[0], path))
    return libraries


def _from_sheet(sheet: PathLike, problems: list[str]) -> list[Library]:
    table = read_table(sheet, {"library": LIBRARY_SPELLINGS, "path": ["file"]})
    if not table.rows:
        problems.append("it lists no libraries. Add a row for each.")
    libraries, column_title = [], table.find("column") or "column"
    for line, row in zip(table.lines, table.rows, strict=True):
        cells = dict(zip(table.header, row, strict=True))
        name, given = cells.pop("library"), cells.pop("path")
        if not name or not given:
            problems.append(f"line {line}: the {'path' if name else 'library'} is empty.")
            continue
        path, column = beside(table.path, given), cells.pop(column_title, None)
        try:
            path = _quantification(path)
            if not column and path.name not in GENERIC_NAMES:
                column = _column_of(name, path)
        except InputError as error:
            problems.append(f"line {line}, library {name!r}: {error}")
        libraries.append(Library(name, path, cells, column or None))
    for title in libraries[0].conditions if libraries else ():
        warn_of_twins(f"{table.path}: {title}", {one.conditions[title] for one in libraries})
    return libraries


def listed_files(sheet: PathLike | None) -> list[Path]:
    """The files that a sheet names, if it has paths, so that no output replaces one."""
    if sheet is None or not (
        title := (table := read_table(sheet, {"library": LIBRARY_SPELLINGS})).find("path", "file")
    ):
        return []
    paths = [beside(table.path, cell) for cell in table.text(title) if cell]
    return paths + [path / name for path in paths for name in GENERIC_NAMES]


def beside(sheet: Path, given: str) -> Path:
    """A path in a sheet is relative to the sheet, and may have been typed on Windows."""
    if given.startswith("~"):
        return Path(given)
    as_given = sheet.parent / given
    is_there = os.path.exists(as_given)  # noqa: PTH110 - Path.exists raises on an overlong name
    return as_given if is_there else sheet.parent / given.replace("\\", "/")


def _column_of(name: str, path: Path) -> str | None:
    columns = libraries_in(path)
    found = [column for column in columns if name in (column, library_name(column))]
    if columns and len(found) != 1:
        raise InputError(
            f"{path} has {len(found)} columns of that name among {examples(columns, 8)}. "
            "Name the right one under `column`."
        )
    return found[0] if found else None


def _quantification(given: PathLike) -> Path:
    path = existing(given)
    if not path.is_dir():
        return path
    for name in GENERIC_NAMES:
        if (path / name).is_file():
            return path / name
    has_folders = any(next(path.glob(f"*/{name}"), None) for name in GENERIC_NAMES)
    fix = f"Name the folders inside it: {path}/*/" if has_folders else "Name the file itself."
    raise InputError(f"{path} holds no abundance.tsv, abundance.h5 or quant.sf. {fix}")
