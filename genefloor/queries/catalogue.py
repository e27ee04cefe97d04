"""Finding data sets by tissue and by what is known of them. Each index is made once a release."""

import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from genefloor.errors import examples
from genefloor.formats.tissue_names import tissue_key
from genefloor.notes import warn
from genefloor.resource.manifest import name_key
from genefloor.resource.schema import Table
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.datasets import DATASETS, SUBSETS, TISSUE_NAMES, TYPE_TOTALS, WHOLE


def described(snapshot: Snapshot, dataset: str) -> dict[str, Any]:
    """A data set's row of `datasets`."""
    return snapshot.cached(_described, snapshot.require("dataset", dataset).name)


def _described(snapshot: Snapshot, dataset: str) -> dict[str, Any]:
    return stored(snapshot, DATASETS, dataset).to_pylist()[0]


def stored(snapshot: Snapshot, table: Table, dataset: str, subset: str | None = None) -> pa.Table:
    """A data set's rows of a table, or only one subset's."""
    rows = snapshot.read(table, snapshot.require("dataset", dataset))
    return rows if subset is None else by_subset(rows).get(subset, rows.slice(0, 0))


def by_subset(rows: pa.Table) -> dict[str, pa.Table]:
    """Stored rows, which are sorted by subset, cut into subsets with the whole data set first."""
    runs = pc.run_end_encode(rows["subset"].combine_chunks())
    ends = runs.run_ends.to_pylist()
    cuts = zip(runs.values.to_pylist(), [0, *ends], ends, strict=False)
    parts = {name: rows.slice(start, end - start) for name, start, end in cuts}
    return dict(sorted(parts.items(), key=lambda part: part[0] != WHOLE))


def find_datasets(
    snapshot: Snapshot,
    tissue: str | None,
    dataset: str | None,
    facts: dict[str, str | None],
    cell_types: Sequence[str] = (),
) -> list[str]:
    """The data sets of the tissue or its parts that fit the rest. If none does, says why."""
    names = _candidates(snapshot, tissue, dataset)
    for column, wanted in facts.items():
        if wanted is not None and names:
            values = {name: described(snapshot, name)[column] for name in names}
            key = name_key(str(wanted))
            names = [name for name in names if key in _meanings(values[name])]
            if not names:
                known = examples(sorted({value or "not given" for value in values.values()}), 12)
                warn(
                    f"No data for {column} {wanted!r}: the data sets that fit otherwise have "
                    f"{known}."
                )
    if cell_types and names:
        required = {name_key(name) for name in cell_types}
        names = [name for name in names if required <= snapshot.cached(_cell_types, name)]
        if not names:
            warn(f"No data: no data set that fits has the cell types {examples(cell_types, 12)}.")
    return names


def regions_named(snapshot: Snapshot, tissue: str | None) -> dict[str, str]:
    """By data set of a wider tissue, its ranked region that has this very name."""
    if tissue is None:
        return {}
    found, whole = (
        snapshot.cached(_region_index).get(tissue_key(tissue), {}),
        _of_tissue(snapshot, tissue),
    )
    return {name: region for name, region in found.items() if name not in whole}


def _region_index(snapshot: Snapshot) -> dict[str, dict[str, str]]:
    index: dict[str, dict[str, str]] = defaultdict(dict)
    for row in snapshot.read_all(SUBSETS).to_pylist():
        if row["kind"] == "region" and row["n_ranked"]:
            index[tissue_key(row["subset"])][row["dataset"]] = row["subset"]
    return dict(index)


def _meanings(value: str | None) -> set[str]:
    """A stored value, and the several that it may hold: `normal || autism`."""
    return set() if value is None else {name_key(v) for v in (value, *re.split(r"\|\||;", value))}


def _candidates(snapshot: Snapshot, tissue: str | None, dataset: str | None) -> list[str]:
    if dataset is not None:
        if (item := snapshot.find("dataset", dataset)) is None:
            advice = snapshot.way_forward("dataset", dataset)
            warn(f"No data set is named {dataset!r} in {snapshot.title}. {advice}")
            return []
        names = [item.name]
        if tissue is not None and item.name not in _covering(snapshot, tissue):
            own = described(snapshot, item.name)["tissue"]
            warn(f"No data for tissue {tissue!r} in {item.name!r}, whose tissue is {own!r}.")
            return []
    elif tissue is not None:
        names = _covering(snapshot, tissue)
    else:
        names = [item.name for item in snapshot.of_kind("dataset")]
    if not names:
        asked = "any tissue" if tissue is None else f"tissue {tissue!r}"
        warn(f"No data for {asked} in {snapshot.title}. {_advice(snapshot, tissue)}")
    return names


def _advice(snapshot: Snapshot, tissue: str | None) -> str:
    if tissue and (item := snapshot.find("dataset", tissue)):
        return f"That is a data set's name: ask with --dataset {shlex.quote(item.name)}."
    if not snapshot.of_kind("dataset") or any(
        key.startswith("dataset") for key in snapshot.unpublished()
    ):
        return snapshot.way_forward("dataset")
    return "`genefloor list tissues` shows those that it covers, and their regions."


def _covering(snapshot: Snapshot, tissue: str) -> list[str]:
    return [*_of_tissue(snapshot, tissue), *regions_named(snapshot, tissue)]


def _of_tissue(snapshot: Snapshot, tissue: str) -> list[str]:
    return snapshot.cached(_tissue_index).get(tissue_key(tissue), [])


def _tissue_index(snapshot: Snapshot) -> dict[str, list[str]]:
    index = defaultdict(list)
    for item in sorted(snapshot.of_kind("dataset"), key=lambda item: item.key):
        for name in snapshot.read(TISSUE_NAMES, item, ["name"])["name"].to_pylist():
            index[name].append(item.name)
    return dict(index)


def _cell_types(snapshot: Snapshot, dataset: str) -> set[str]:
    rows = stored(snapshot, TYPE_TOTALS, dataset, WHOLE)
    return {name_key(name) for name in rows["cell_type"].to_pylist()}
