"""The command that says what files are."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from logging import LogRecord
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from genefloor.commands.common.groups import app
from genefloor.commands.common.options import Out, Release, Store
from genefloor.errors import SOME_FAILED, InputError
from genefloor.notes import logger, warn


@app.command()
def inspect(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Any inputs, or their folders.")],
    species: Annotated[str | None, Option(metavar="S", help="Match them to this species.")] = None,
    dataset: Annotated[str | None, Option(metavar="D", help="Match them to this data set.")] = None,
    layer: Annotated[str | None, Option(metavar="NAME", help="The matrix to look at.")] = None,
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Say what each file is, and what can be run on it.

    A sheet's files are all read, and its problems listed together.

    Example: genefloor inspect libraries.tsv bulk.tsv cells.h5ad --species simulated
    """
    from genefloor.commands.common.answers import answer, check_destinations, opened
    from genefloor.formats.libraries import listed_files
    from genefloor.queries.inspection import inspect

    snapshot = opened(store, release, species) if species or dataset else None
    check_destinations(snapshot, [out], files)
    with _each_note_once():
        rows = inspect(snapshot, files, species=species, dataset=dataset, layer=layer)
    records = rows.to_pylist()
    problems = [row["problem"] for row in records if row["problem"]]
    if len(problems) == len(records):
        raise InputError("\n".join(problems))
    for problem in problems:
        warn(problem)
    if out is None and sys.stdout.isatty():
        print("\n\n".join(_card(row) for row in records if not row["problem"]))
    else:
        sheets = (row["file"] for row in records if row["kind"] == "library sheet")
        answer(snapshot, rows, out, [path for sheet in sheets for path in listed_files(sheet)])
    if problems:
        raise Exit(SOME_FAILED)


@contextmanager
def _each_note_once() -> Iterator[None]:
    """A table of genes is read both as a bulk table and as libraries."""
    seen: Counter[str] = Counter()

    def is_new(record: LogRecord) -> bool:
        seen[record.getMessage()] += 1
        return seen[record.getMessage()] == 1

    logger.addFilter(is_new)
    try:
        yield
    finally:
        logger.removeFilter(is_new)


def _card(row: dict[str, Any]) -> str:
    lines = [_shown(row.pop("file"))]
    for name, value in row.items():
        if value is not None:
            lines.append(f"  {name.removeprefix('n_'):<12}{_shown(value)}")
    return "\n".join(lines)


def _shown(value: str | float) -> str:
    if isinstance(value, str):
        return value if value.isprintable() else repr(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:.1%}"
