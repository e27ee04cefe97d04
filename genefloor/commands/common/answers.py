"""What every query command does: open the release, say which it is, and deliver the table."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from genefloor.errors import InputError
from genefloor.formats.files import check_outputs
from genefloor.formats.results import Write, result_format, table_file, table_stream
from genefloor.notes import note
from genefloor.resource.opening import open_for_building, open_snapshot
from genefloor.resource.snapshot import Snapshot

TERMINAL_ROWS = 200


def opened(store: str | None, release: str | None, building: str | None = None) -> Snapshot:
    """Open a release. `building` names a species whose unpublished changes take precedence."""
    if building is None:
        snapshot = open_snapshot(store, release)
    else:
        snapshot = open_for_building(store, release, building)
    note(f"Using {snapshot.title}" + (f" ({snapshot.sha256[:12]})." if snapshot.sha256 else "."))
    return snapshot


def check_destinations(
    snapshot: Snapshot | None, outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()
) -> None:
    """Before any work: refuse outputs that would replace an input or a part of the store."""
    paths = list(filter(None, outputs))
    check_outputs(paths, inputs)
    if snapshot is not None:
        own = {Path(snapshot.store, name).resolve() for name in _STORE_PARTS}
        for path in paths:
            if own & {path.resolve(), *path.resolve().parents}:
                raise InputError(f"{path} belongs to the store. Write the result elsewhere.")


_STORE_PARTS = ("index.json", "releases", "objects", "draft", "builds")


def answer(
    snapshot: Snapshot | None, table: pa.Table, out: Path | None, inputs: Iterable[Path | None] = ()
) -> None:
    check_destinations(snapshot, [out], inputs)
    with answering(out) as write:
        write(table)


@contextmanager
def answering(out: Path | None) -> Iterator[Write]:
    """Yield a function that appends rows to `out`, to a pipe as TSV, or to a terminal's table."""
    if out is not None:
        result_format(out)
        with table_file(out) as write:
            yield write
        note(f"Wrote {out}.")
    elif sys.stdout.isatty():
        yield from _terminal_table()
    else:
        with table_stream(sys.stdout.buffer, "tsv") as write:
            yield write
        sys.stdout.flush()


def _terminal_table() -> Iterator[Write]:
    shown: list[pa.Table] = []
    n_rows = 0

    def write(table: pa.Table) -> None:
        nonlocal n_rows
        if n_rows < TERMINAL_ROWS:
            shown.append(table.slice(0, TERMINAL_ROWS - n_rows))
        n_rows += len(table)

    yield write
    if n_rows:
        _print_aligned(pa.concat_tables(shown))
    if n_rows > TERMINAL_ROWS:
        note(f"These are {TERMINAL_ROWS} of {n_rows:,} rows. Use --out or a pipe to get them all.")


def _print_aligned(table: pa.Table) -> None:
    columns = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.null_count == len(column):
            continue
        cells = [name, *map(_cell, column.to_pylist())]
        is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if is_number else cell.ljust(width) for cell in cells])
    for row in zip(*columns, strict=True):
        print("  ".join(row).rstrip())


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.1f}".removesuffix(".0") if 100 <= abs(value) < 1e9 else f"{value:.4g}"
    text = "" if value is None else str(value)
    return text if text.isprintable() else repr(text)
