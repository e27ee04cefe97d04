"""HALO's object exports, a row for each nucleus, and tables of rectangles to exclude."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from genefloor.arrays import Floats, Integers, Mask
from genefloor.errors import InputError, examples
from genefloor.formats.columns import LABEL, NUMBER, read_columns
from genefloor.formats.files import PathLike, existing
from genefloor.formats.tables import OpenTable, TextTable, open_table, read_table

_PLACE = ("Image Location", "Analysis Region")
_CORNER = ("XMax", "YMax")
_EDGES = {"x_min": ("xmin",), "x_max": ("xmax",), "y_min": ("ymin",), "y_max": ("ymax",)}
_UNIT = re.compile(r"[(\[\uff08].*")
_WORD = re.compile(r"(?:[^_\W]|[-.])+")


@dataclass(frozen=True, slots=True)
class Objects:
    """An export's nuclei. `sections` holds each one's position among the (image, region) pairs."""

    places: list[tuple[str, str]]
    sections: Integers
    values: dict[str, Floats]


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

    def read(self, titles: Sequence[str]) -> Objects:
        table = _opened(self.path)
        header = TextTable(self.path, self.header, [], [])
        numeric = {title: header.position(title) for title in titles}
        named = [header.position(title) if header.find(title) else None for title in _PLACE]
        # The first column comes first, since it is what marks a row of totals.
        types = {0: LABEL} | {at: LABEL for at in named if at is not None}
        types |= dict.fromkeys(numeric.values(), NUMBER)
        columns = dict(zip(types, read_columns(table, types), strict=True))
        if not (n_nuclei := len(columns[0])):
            raise InputError(f"{self.path} has no nuclei under its header. Export it again.")
        values = {title: columns[at].to_numpy() for title, at in numeric.items()}
        for title, own in values.items():
            if (is_bad := np.isinf(own) | ((own < 0) & (title not in _CORNER))).any():
                raise InputError(
                    f"{self.path}, row {is_bad.argmax() + 1:,} under the header: {title} is "
                    f"{own[is_bad][0]:g}. Correct it, or empty the cell."
                )
        (images, in_image), (regions, in_region) = (
            ([""], np.zeros(n_nuclei, int)) if at is None else _coded(columns[at]) for at in named
        )
        pairs, sections = np.unique(in_image * len(regions) + in_region, return_inverse=True)
        places = [(images[pair // len(regions)], regions[pair % len(regions)]) for pair in pairs]
        return Objects(places, sections, values)


def _coded(labels: pa.ChunkedArray) -> tuple[list[str], Integers]:
    """The labels, the empty one first, and each row's position among them."""
    whole = labels.unify_dictionaries().combine_chunks()
    return ["", *whole.dictionary.to_pylist()], np.array(whole.indices.fill_null(-1), np.int64) + 1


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
