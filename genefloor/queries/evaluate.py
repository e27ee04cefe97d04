"""Calls scored against genes whose state is known."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa

from genefloor.arrays import Floats, Integers
from genefloor.errors import InputError, examples
from genefloor.formats.call_files import CallsLike, call_sources
from genefloor.formats.files import PathLike
from genefloor.formats.identifiers import match_ids
from genefloor.formats.tables import MISSING, TextTable, read_table
from genefloor.methods.calling import PRESENT
from genefloor.methods.roc import roc_curve
from genefloor.notes import note, warn
from genefloor.queries.call_grid import CallGrid, read_grid

_ID_COLUMNS = ("id", "gene", "transcript_id")
_TRUTH_COLUMNS = ("truth", "expressed", "active", "present", "call", "status", "label")
_STATES = (
    dict.fromkeys(("1", "1.0", "true", "yes", "present", "expressed", "active", "on"), 1)
    | dict.fromkeys(("0", "0.0", "false", "no", "absent", "silent", "inactive", "off"), 0)
    | dict.fromkeys((*MISSING, "not_measured", "not_assessable"), -1)
)
_SCHEMA = pa.schema(
    dict.fromkeys(("library", "method"), pa.string())
    | dict.fromkeys(("n_active", "n_silent", "n_not_called"), pa.int64())
    | dict.fromkeys(("tpr", "fpr", "fdr", "auc"), pa.float64())
)


@dataclass(frozen=True, slots=True)
class Evaluation:
    """One library's row, and its ROC curve if it has both active and silent genes."""

    row: dict[str, Any]
    curve: tuple[Floats, Floats] | None


def evaluation_table(evaluations: list[Evaluation]) -> pa.Table:
    return pa.Table.from_pylist([evaluation.row for evaluation in evaluations], _SCHEMA)


def evaluations(calls: CallsLike, truth: PathLike, column: str | None = None) -> list[Evaluation]:
    """Each source is read apart, so that one library's calls by several methods can be compared."""
    table = read_table(truth, {"gene_id": _ID_COLUMNS})
    known, found, libraries = _Truth(table, column), [], []
    for source in call_sources(calls):
        grid = read_grid(source, ["score", "p_value", "q_value", "tpm"])
        found += [_evaluated(grid, row, states) for row, states in known.of(grid)]
        libraries += grid.libraries
    if not found:
        raise InputError(
            f"{table.path} has no truth for the libraries {examples(libraries)}; its columns "
            f"are {examples(table.header, 12)}. Name one with --column, call it truth, or give "
            "each library a column."
        )
    if left := sorted(set(libraries) - {evaluation.row["library"] for evaluation in found}):
        warn(f"{table.path} has no truth for {examples(left)}, which are left out.")
    return found


class _Truth:
    """A truth table, parsed once however many files of calls there are."""

    def __init__(self, table: TextTable, column: str | None) -> None:
        self.table, self.column = table, column
        self.ids = pa.array(table.text("gene_id"), pa.string()).dictionary_encode()
        self.owners = np.array(table.text("library")) if table.find("library") else None
        self.states, self.note = cache(partial(_states, table)), cache(note)

    def of(self, grid: CallGrid) -> Iterator[tuple[int, Integers]]:
        """For each library with a truth, each gene's state: 1 active, 0 silent or -1 unknown."""
        path, match = self.table.path, match_ids(self.ids.dictionary, grid.ids)
        if not match.found.any():
            raise InputError(
                f"None of the ids in {path} ({examples(self.ids.dictionary)}) is among the calls "
                f"({examples(grid.ids)}). Give the truth by the same ids."
            )
        self.note(f"{path}: {match.describe()}.")
        genes = match.positions[self.ids.indices.to_numpy()]
        for row, library in enumerate(grid.libraries):
            if (title := self.column or self.table.find(library, *_TRUTH_COLUMNS)) is None:
                continue
            given = self.states(title)
            is_its = (genes >= 0) & (given >= 0) & (self.owners is None or self.owners == library)
            states = np.full(len(grid.ids), -1)
            states[genes[is_its]] = given[is_its]
            if (clash := states[genes[is_its]] != given[is_its]).any():
                gene = grid.ids[genes[is_its][clash.argmax()]]
                raise InputError(f"{path} has {gene} as both active and silent. Keep one row.")
            if is_its.any():
                yield row, states


def _states(table: TextTable, title: str) -> Integers:
    cells = table.text(title)
    for line, cell in zip(table.lines, cells, strict=True):
        if cell.casefold() not in _STATES:
            raise InputError(
                f"{table.path}, line {line:,}: {title} is {cell!r}. Write present or absent, "
                "true or false, or 1 or 0."
            )
    return np.array([_STATES[cell.casefold()] for cell in cells])


def _evaluated(grid: CallGrid, row: int, states: Integers) -> Evaluation:
    is_scored = (states >= 0) & (grid.calls[row] <= PRESENT)
    is_active, is_present = states[is_scored] == 1, grid.calls[row][is_scored] == PRESENT
    curve = None
    if is_active.any() and not is_active.all():
        curve = roc_curve(_evidence(grid, row, is_scored), is_active)
    values = {
        "library": grid.libraries[row],
        "method": grid.labels["method"][row],
        "n_active": is_active.sum(),
        "n_silent": (~is_active).sum(),
        "n_not_called": (states >= 0).sum() - is_scored.sum(),
        "tpr": _share(is_present[is_active]),
        "fpr": _share(is_present[~is_active]),
        "fdr": _share(~is_active[is_present]),
        "auc": None if curve is None else np.trapezoid(curve[1], curve[0]),
    }
    return Evaluation(values, curve)


def _evidence(grid: CallGrid, row: int, genes: np.ndarray) -> Floats:
    """The first score that the method gives, turned so that higher is more surely present."""
    for name, values in grid.numbers.items():
        if not np.isnan(scores := values[row][genes]).any():
            return scores if name == "tpm" else -scores
    return grid.calls[row][genes].astype(float)


def _share(is_true: np.ndarray) -> float | None:
    return float(is_true.mean()) if is_true.size else None
