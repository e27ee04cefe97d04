"""What changed between two releases, and whether the data or the method did it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from genefloor.notes import note
from genefloor.resource.manifest import Item
from genefloor.resource.schema import Table
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.calls import CALLS
from genefloor.resource.tables.datasets import TREGS
from genefloor.resource.tables.species import CANDIDATES, CURATION, GENES, REGIONS

_COLUMNS = ("kind", "name", "change", "subject", "before", "after", "cause")
SCHEMA = pa.schema(dict.fromkeys(_COLUMNS, pa.string()))


@dataclass(frozen=True, slots=True)
class _Watched:
    """A stored value whose changes are listed, and the words for them."""

    table: Table
    subject: tuple[str, ...]
    value: str | None
    gained: str
    lost: str
    moved: str = ""
    only_where: str | None = None


_WATCHED = (
    _Watched(GENES, ("gene_id",), None, "gene gained", "gene lost"),
    _Watched(CANDIDATES, ("region_id",), None, "candidate gained", "candidate lost"),
    _Watched(CURATION, (), "mitt_log2", "mitt shift", "mitt shift", "mitt shift"),
    _Watched(REGIONS, ("region_id",), None, "region gained", "region lost", "", "is_reference"),
    _Watched(TREGS, ("subset", "gene_id"), "rank", "treg gained", "treg lost", "rank move"),
    _Watched(
        CALLS, ("tissue", "condition", "gene_id"), "call", "call gained", "call lost", "call flip"
    ),
)


def diff(before: Snapshot, after: Snapshot) -> pa.Table:
    """One row for each difference: items, parameters, regions, MITTs, TREG ranks and calls.

    `cause` says what differs in how the item was made: its `data`, `parameters` or `method`, an
    `upstream` item, or only the `software`.
    """
    parts = [SCHEMA.empty_table()]
    for key in sorted(before.items.keys() | after.items.keys()):
        old, new = before.items.get(key), after.items.get(key)
        if old and new:
            changes = [
                _rows(list(_item_changes(old, new))),
                *_value_changes(before, old, after, new),
            ]
            cause = _cause(old, new)
        else:
            changes, cause = [_rows([("added" if new else "removed", None, None, None)])], None
        item, rows = new or before.items[key], pa.concat_tables(changes)
        about = {"kind": item.kind, "name": item.name, "cause": cause}
        columns = [
            pa.repeat(pa.scalar(about[name], pa.string()), len(rows))
            if name in about
            else rows[name]
            for name in _COLUMNS
        ]
        parts.append(pa.table(columns, schema=SCHEMA))
    table = pa.concat_tables(parts)
    tally = Counter(table["change"].to_pylist())
    summary = "; ".join(f"{change}: {count:,}" for change, count in tally.items())
    note(f"From {before.title} to {after.title}: {summary or 'no difference'}.")
    return table


def _rows(rows: list[tuple[str, str | None, str | None, str | None]]) -> pa.Table:
    names = _COLUMNS[2:6]
    records = [dict(zip(names, row, strict=True)) for row in rows]
    return pa.Table.from_pylist(records, pa.schema(dict.fromkeys(names, pa.string())))


def _data(item: Item) -> set[tuple[str, str | None]]:
    return {(source.role, source.sha256) for source in item.sources}


def _cause(old: Item, new: Item) -> str:
    causes = {
        "data": _data(old) != _data(new),
        "parameters": old.parameters != new.parameters,
        "method": old.method_version != new.method_version,
        "upstream": old.built_on != new.built_on,
    }
    named = ";".join(cause for cause, applies in causes.items() if applies)
    return named or ("software" if old.software != new.software else "none")


def _item_changes(old: Item, new: Item) -> Iterator[tuple[str, str | None, str | None, str | None]]:
    if old.fingerprint != new.fingerprint:
        yield "rebuilt", None, None, None
    facts = [
        {f"parameter\n{name}": value for name, value in item.parameters.items()}
        | {"method\nversion": item.method_version}
        | {f"source\n{source.role} {source.name}": source.sha256 for source in item.sources}
        | {f"licence\n{source.name}": source.licence for source in item.sources}
        | {f"citation\n{source.name}": source.citation for source in item.sources}
        for item in (old, new)
    ]
    for fact in facts[0] | facts[1]:
        if (was := facts[0].get(fact)) != (now := facts[1].get(fact)):
            change, _, subject = fact.partition("\n")
            yield (
                change,
                subject,
                None if was is None else str(was),
                None if now is None else str(now),
            )


def _value_changes(before: Snapshot, old: Item, after: Snapshot, new: Item) -> Iterator[pa.Table]:
    for watched in _WATCHED:
        if old.tables.get(watched.table.name) == new.tables.get(watched.table.name):
            continue
        was, now = _values(before, old, watched, "before"), _values(after, new, watched, "after")
        rows = was.join(now, "subject", join_type="full outer")
        rows = rows.filter(pc.not_equal(rows["before"], rows["after"]).fill_null(True))
        rows = rows.sort_by(
            [("after", "ascending"), ("before", "ascending"), ("subject", "ascending")]
        )
        words = pc.if_else(rows["after"].is_null(), watched.lost, watched.moved)
        words = pc.if_else(rows["before"].is_null(), watched.gained, words)
        values = {
            side: rows[side].cast(pa.string())
            if watched.value
            else pa.nulls(len(rows), pa.string())
            for side in ("before", "after")
        }
        yield pa.table({"change": words, "subject": rows["subject"], **values})


def _values(snapshot: Snapshot, item: Item, watched: _Watched, side: str) -> pa.Table:
    rows = snapshot.read(watched.table, item)
    if watched.only_where:
        rows = rows.filter(rows[watched.only_where])
    if watched.value:
        rows = rows.filter(rows[watched.value].is_valid())
    names = [rows[name].fill_null("") for name in watched.subject]
    return pa.table(
        {
            "subject": pc.binary_join_element_wise(*names, " / ")
            if names
            else pa.repeat(str(watched.value), len(rows)),
            side: rows[watched.value] if watched.value else pa.repeat(1, len(rows)),
        }
    )
