"""Libraries to stored calls for each tissue and condition."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np
import pyarrow as pa

from genefloor.formats.files import PathLike
from genefloor.formats.libraries import Library, find_libraries
from genefloor.formats.tables import column_key
from genefloor.methods.calling import Test
from genefloor.notes import note
from genefloor.queries.call_grid import read_grid
from genefloor.queries.calls import call_each, require_any_called
from genefloor.queries.library_calls import Settings
from genefloor.queries.merge import grouped, merge_method, merged_columns, pooled_p_values
from genefloor.queries.targets import Targets
from genefloor.resource.building import building
from genefloor.resource.manifest import Item
from genefloor.resource.store import StoreLike
from genefloor.resource.tables.calls import CALLED_LIBRARIES, CALLS

METHOD_VERSION = 1
_MERGED_FROM = ["library", "gene_id", "tpm", "p_value", "q_value", "call", "method"]


def build_calls(
    species: str,
    *,
    sheet: PathLike,
    by: str | Sequence[str] = (),
    method: str = "pvalue",
    merge: str | None = None,
    alpha: float = 0.05,
    protocol: str | None = None,
    executor: Executor | None = None,
    store: StoreLike = None,
) -> Item:
    """Call a sheet's libraries, merge them by `tissue` and condition, and store the result.

    Libraries that fail are left out, and are listed under `failed` in the item's parameters.

    Args:
        by: The sheet's columns that make a condition. Default: `condition`, if it has one.
        merge: As `merge`'s method.
    """
    settings, merge = Settings(Test(method, alpha), protocol=protocol), merge_method(method, merge)
    libraries = find_libraries(sheet=sheet)
    by = [name for name in ([by] if isinstance(by, str) else by) if column_key(name) != "tissue"]
    if not by and any(library.condition("condition") for library in libraries):
        by = ["condition"]
    labels = [[library.condition(name) for library in libraries] for name in ("tissue", *by)]
    groups = grouped([library.name for library in libraries], ["tissue", *by], labels)
    with building(store) as build:
        reference = build.draft.require("reference", species)
        targets = build.draft.cached(Targets, species, "reference")
        parts, summaries = [], []
        in_order = [libraries[member] for members in groups.values() for member in members]
        results = call_each(build.draft, species, in_order, settings, executor)
        for (tissue, *values), members in groups.items():
            pairs = (
                value if len(by) == 1 else f"{name}={value}"
                for name, value in zip(by, values, strict=True)
            )
            place = {"tissue": tissue, "condition": ", ".join(pairs) or "all"}
            called, calls = [], []
            for member, result in zip(members, results, strict=False):
                summaries.append(result.summary | place)
                if result.calls is not None:
                    called.append(libraries[member])
                    calls.append(result.calls.select(_MERGED_FROM))
            if calls:
                parts.append(_merged(targets, called, calls, merge, alpha, place))
        results.close()
        require_any_called(summaries)
        failed = [row["library"] for row in summaries if row["status"] != "ok"]
        parameters = {
            "by": by,
            "method": method,
            "merge": merge,
            "alpha": alpha,
            "protocol": protocol,
            "failed": failed,
        }
        staged = build.new_item(
            "calls", reference.name, parameters, method_version=METHOD_VERSION, built_on=reference
        )
        for library in libraries:
            staged.add_source("library", library.path, name=library.name)
        staged.add_table(CALLS, pa.concat_tables(parts))
        staged.add_table(
            CALLED_LIBRARIES, pa.Table.from_pylist(summaries, CALLED_LIBRARIES.arrow_schema)
        )
        note(
            f"{reference.name}: calls for {len(parts):,} tissues and conditions, from "
            f"{len(summaries) - len(failed):,} libraries."
        )
    return build.items[0]


def _merged(
    targets: Targets,
    libraries: list[Library],
    calls: list[pa.Table],
    merge: str,
    alpha: float,
    place: dict[str, Any],
) -> pa.Table:
    grid = read_grid(calls, ["tpm", "p_value", "q_value"])
    pooled = pooled_p_values(targets, "gene", libraries) if merge == "combined" else None
    columns = merged_columns(grid, list(range(len(calls))), merge, alpha, pooled_p=pooled)
    tpm = np.ma.masked_invalid(grid.numbers["tpm"]).mean(axis=0)
    named = {name: pa.repeat(value, len(grid.ids)) for name, value in place.items()}
    return pa.table(named | columns | {"tpm": pa.array(tpm)})
