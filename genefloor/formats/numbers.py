"""Numbers as people write them: with a decimal point or comma, and perhaps grouped thousands."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from genefloor.arrays import Floats
from genefloor.formats.rows import PARQUET, WORKBOOK

MISSING = frozenset({"", "na", "n/a", "nan", "-nan", "null", "none", "#n/a"})

_GROUPING = {".": ", \xa0\u202f'\u2019", ",": ". \xa0\u202f'\u2019"}
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for mark, groups in _GROUPING.items()
}
_PLAIN = {mark: str.maketrans(mark, ".", groups) for mark, groups in _GROUPING.items()}
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_UNGROUPED = re.compile(r"[+-]?\d{4,}")
# Programs that separate by commas write decimal points, so there only a long run raises doubt.
_DOUBTFUL_AMONG_COMMAS = 20


class NumberError(ValueError):
    """The cell at `row` is not one number; the text completes a sentence about it."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


class NumberReader:
    """Reads one table's numbers, and remembers which decimal marks its cells have proved."""

    def __init__(self, form: str) -> None:
        self.form = form
        # A workbook's numbers are not text, so they reach here with a point.
        self.marks = {"."} if form in {WORKBOOK, PARQUET} else set()
        self._has_seen_table = False

    def read(self, cells: Sequence[str], table: Iterable[Iterable[str]] = ()) -> Floats:
        """A column, NaN where missing. The `table` is consulted if `1.234` could be 1234."""
        marked = (cell for cell in cells if "." in cell or "," in cell)
        is_settled = any(not _EITHER.fullmatch(cell) and self._learn(cell) for cell in marked)
        doubtful = next((row for row, cell in enumerate(cells) if _EITHER.fullmatch(cell)), None)
        decimal = "." if doubtful is None else self._decimal(cells, doubtful, table, is_settled)
        if decimal == "." and "_" not in "".join(cells):
            with suppress(ValueError):
                return np.array(cells, float)
        return np.array([_number(row, cell, decimal) for row, cell in enumerate(cells)], float)

    def _learn(self, cell: str) -> bool:
        """Note the mark if the cell is a number with that one alone."""
        fitting = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
        self.marks.update(fitting if len(fitting) == 1 else ())
        return len(fitting) == 1

    def _decimal(
        self, cells: Sequence[str], row: int, table: Iterable[Iterable[str]], is_settled: bool
    ) -> str:
        own = cells[row][-4]
        if not is_settled and any(map(_UNGROUPED.fullmatch, cells)):
            return own
        if not self.marks and not self._has_seen_table:
            self._has_seen_table = True
            any(self._learn(cell) for others in table for cell in others if not cell.isdecimal())
        if len(self.marks) == 1:
            return next(iter(self.marks))
        if own == "." and not self.marks and self.form != ";":
            n_doubtful = sum(map(bool, map(_EITHER.fullmatch, cells)))
            is_few = self.form == "," and n_doubtful < _DOUBTFUL_AMONG_COMMAS
            # Grouped counts come with ungrouped small ones, and three fixed decimals do not.
            if is_few or not any(map(str.isdecimal, cells)):
                return own
        raise NumberError(
            row,
            f"in which the {'point' if own == '.' else 'comma'} could mark thousands or decimals. "
            "Save the numbers without thousands separators, or with one more decimal place",
        )


def _number(row: int, cell: str, decimal: str) -> float:
    if cell.casefold() in MISSING:
        return np.nan
    for mark in (decimal, *_NUMBER):
        if _NUMBER[mark].fullmatch(cell):
            return float(cell.translate(_PLAIN[mark]))
    if cell.casefold().lstrip("+-") in {"inf", "infinity"} and cell[1] not in "+-":
        return float(cell)
    raise NumberError(row, "which is not a number. Write a plain number, or leave the cell empty")
