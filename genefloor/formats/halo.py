"""HALO's object exports, a row for each nucleus, and tables of rectangles to exclude."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from genefloor.arrays import Floats, Mask
from genefloor.errors import InputError, examples
from genefloor.formats.files import PathLike, existing
from genefloor.formats.summary_rows import is_summary
from genefloor.formats.tables import Row, TextTable, _text_rows, read_table
from genefloor.notes import note

_PLACE = ("Image Location", "Analysis Region")
_CORNER = ("XMax", "YMax")
_EDGES = {"x_min": ("xmin",), "x_max": ("xmax",), "y_min": ("ymin",), "y_max": ("ymax",)}
_WORD = re.compile(r"(?:[^_\W]|[-.])+")
_HEAD_ROWS = 50
_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True, slots=True)
class Export:
    """An export's header. Its columns are found by name, since analysts choose the names."""

    path: Path
    header: list[str]
    header_line: int

    def titled(self, *words: str) -> str | None:
        """The column that is named so, with or without a unit after it."""
        wanted = _words(" ".join(words))
        return next((t for t in self.header if _words(t.partition("(")[0]) == wanted), None)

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
        for part in self._parts():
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

    def _rows(self) -> Iterator[Row]:
        for line, cells in _text_rows(self.path):
            if line <= self.header_line:
                continue
            if is_summary(cells[0]):
                note(f"{self.path}, line {line:,}: left out the row {cells[0]!r}.")
            else:
                yield line, cells

    def _parts(self) -> Iterator[TextTable]:
        rows, width = self._rows(), len(self.header)
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            for line, cells in batch:
                if len(cells) > width:
                    raise InputError(
                        f"{self.path}, line {line:,}: {len(cells)} values under {width} column "
                        "names. Export it again."
                    )
            filled = [cells + [""] * (width - len(cells)) for _, cells in batch]
            yield TextTable(self.path, self.header, filled, [line for line, _ in batch])


def open_export(path: PathLike) -> Export:
    head = list(islice(_text_rows(path := existing(path)), _HEAD_ROWS))
    for line, cells in head:
        if len(cells) > 1 and any(map(_is_copies, cells)):
            return Export(path, cells, line)
    raise InputError(
        f"{path} has no puncta columns, whose names end in `Copies`; it begins "
        f"{examples(chain.from_iterable(cells for _, cells in head), 5)}. Export the object data "
        "of HALO's FISH or FISH-IF module as CSV."
    )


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
