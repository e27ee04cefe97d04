"""HALO's object exports, a row for each nucleus, and tables of rectangles to exclude."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from genefloor.arrays import Floats, Mask
from genefloor.errors import InputError, examples
from genefloor.formats.files import PathLike, existing
from genefloor.formats.tables import OpenTable, open_table, read_table

_PLACE = ("Image Location", "Analysis Region")
_CORNER = ("XMax", "YMax")
_EDGES = {"x_min": ("xmin",), "x_max": ("xmax",), "y_min": ("ymin",), "y_max": ("ymax",)}
_UNIT = re.compile(r"[(\[\uff08].*")
_WORD = re.compile(r"(?:[^_\W]|[-.])+")


@dataclass(frozen=True, slots=True)
class Export:
    """An export's header. Its columns are found by name, since analysts choose the names."""

    path: Path
    header: list[str]

    def titled(self, *words: str) -> str | None:
        """The column that is named so, with or without a unit after it."""
        wanted = _words(" ".join(words))
        return next((t for t in self.header if _words(_UNIT.sub("", t)) == wanted), None)

    def channel(self, gene: str, channels: Mapping[str, str], kinds: Sequence[str]) -> str | None:
        """The gene's column of the first kind (`copies`, `positive`) that it has.

        `channels` gives a gene's column, or the words that tell its dye from the others.
        """
        given = {name.casefold(): dye for name, dye in channels.items()}.get(gene.casefold())
        name = _words(given or gene)
        exact = [title for title in self.header if _words(title) == name]
        if given and exact:
            return exact[0]
        for kind in kinds:
            fitting = [
                t for t in self.header if _words(t).endswith(f" {kind} ") and name in _words(t)
            ]
            if len(fitting) > 1:
                raise InputError(
                    f"{self.path}: {gene} could be {examples(fitting, 6)}. Choose with "
                    f"--channel '{gene}=COLUMN'."
                )
            if fitting:
                return fitting[0]
        return exact[0] if exact and "positive" in kinds else None

    @property
    def copies(self) -> list[str]:
        return [title for title in self.header if _is_copies(title)]

    def read(self, titles: Sequence[str]) -> tuple[list[tuple[str, ...]], dict[str, Floats]]:
        """Each nucleus's image and region, and these columns as numbers."""
        places: list[tuple[str, ...]] = []
        known: dict[tuple[str, ...], tuple[str, ...]] = {}
        numbers: dict[str, list[Floats]] = {title: [] for title in titles}
        for part in _opened(self.path).parts(whole_rows=True):
            texts = (part.text(t) if part.find(t) else [""] * len(part.rows) for t in _PLACE)
            places += [known.setdefault(place, place) for place in zip(*texts, strict=True)]
            for title, values in numbers.items():
                values.append(part.numbers(title))
                is_bad = np.isinf(values[-1]) | ((values[-1] < 0) & (title not in _CORNER))
                if is_bad.any():
                    raise InputError(
                        f"{self.path}, line {part.lines[is_bad.argmax()]:,}: {title} is "
                        f"{values[-1][is_bad][0]:g}. Correct it, or empty the cell."
                    )
        if not places:
            raise InputError(f"{self.path} has no nuclei under its header. Export it again.")
        return places, {title: np.concatenate(values) for title, values in numbers.items()}


def open_export(path: PathLike) -> Export:
    table = _opened(existing(path))
    if not is_export(table.header):
        raise InputError(
            f"{table.path} has no puncta columns, whose names end in `Copies`; it begins "
            f"{examples(table.header, 5)}. Export the object data of HALO's FISH or FISH-IF "
            "module as CSV."
        )
    return Export(table.path, table.header)


def is_export(header: list[str]) -> bool:
    return len(header) > 1 and any(map(_is_copies, header))


def _opened(path: Path) -> OpenTable:
    return open_table(path, is_header=is_export)


def _is_copies(title: str) -> bool:
    return _words(title).endswith(" copies ")


def _words(title: str) -> str:
    """Words between spaces, so that GAD1 is not found in GAD12, nor NKX2 in NKX2-1."""
    return f" {' '.join(_WORD.findall(title.casefold()))} "


def read_rectangles(path: PathLike) -> dict[str, Floats]:
    """For each section, rows of (x_min, x_max, y_min, y_max)."""
    table = read_table(path, {"sample": ("section", "analysis_region"), **_EDGES})
    edges = np.column_stack([table.numbers(name) for name in _EDGES])
    if (is_bad := ~(edges[:, ::2] <= edges[:, 1::2]).all(axis=1)).any():
        raise InputError(
            f"{table.path}, line {table.lines[is_bad.argmax()]:,}: an edge is missing, or a "
            "minimum is above its maximum. Correct the rectangle."
        )
    samples = np.array(table.text("sample"))
    return {str(sample): edges[samples == sample] for sample in samples}


def inside(x: Floats, y: Floats, rectangles: Floats) -> Mask:
    """Which points lie in any rectangle, edges included."""
    found = np.zeros(len(x), bool)
    for x_min, x_max, y_min, y_max in rectangles:
        found |= (x >= x_min) & (x <= x_max) & (y >= y_min) & (y <= y_max)
    return found
