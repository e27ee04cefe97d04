"""A pilot's puncta by cell type, beside the same trend in the sequencing data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from genefloor.arrays import Mask
from genefloor.errors import InputError, examples
from genefloor.formats.files import PathLike
from genefloor.formats.pairs import pairs
from genefloor.methods.trends import linear_trend, slope
from genefloor.notes import warn
from genefloor.queries.catalogue import by_subset, stored
from genefloor.queries.nuclei import UNCLASSED, Nuclei, Staining, read_nuclei
from genefloor.queries.rankings import is_subset
from genefloor.resource.manifest import name_key
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.datasets import TYPE_TOTALS, WHOLE

_TREND = ("beta", "beta_lower", "beta_upper")
_AREA = ("area_slope", "area_slope_se", "area_p")
_SUMMARY = ("share_expressing", "mean_puncta", "mean_total", "sd", "mean_area")
_SCHEMA = pa.schema(
    dict.fromkeys(("source", "gene", "cell_type"), pa.string())
    | {"n_cells": pa.int64()}
    | dict.fromkeys((*_SUMMARY, *_AREA, *_TREND, *(f"std_{n}" for n in _TREND)), pa.float64())
)


def puncta(
    snapshot: Snapshot,
    exports: PathLike | Sequence[PathLike],
    *,
    gene: str,
    marker: Mapping[str, str] | Sequence[str],
    channel: Mapping[str, str] | Sequence[str] | None = None,
    exclude: PathLike | None = None,
    dataset: str | None = None,
    subset: str = WHOLE,
    min_copies: int = 1,
    expressing: str | None = None,
) -> pa.Table:
    """Summarise HALO exports: a row for each class, and the trend in the row `all`.

    Args:
        marker: Each cell type's marker gene, in the order of the trend.
        channel: The column or dye of each gene that the export does not name.
        exclude: A table of rectangles: Sample, X_min, X_max, Y_min, Y_max.
        dataset: Adds the trend of total counts over the same types, in `subset` of its cells.
        min_copies: Puncta of a marker that make a nucleus positive.
        expressing: A 0/1 column of the nuclei that express the gene. Default: one punctum.
    """
    staining = Staining(
        gene=gene,
        marker=pairs("--marker", marker, "TYPE=GENE"),
        channel=pairs("--channel", channel, "GENE=COLUMN"),
        min_copies=min_copies,
        expressing=expressing,
    )
    return summarise(snapshot, read_nuclei(exports, staining, exclude), dataset, subset)


def summarise(snapshot: Snapshot, nuclei: Nuclei, dataset: str | None, subset: str) -> pa.Table:
    rows = [
        _summary(nuclei, nuclei.classes == code, name) for code, name in enumerate(nuclei.names)
    ]
    rows = [row for row in rows if row["n_cells"]]
    tested = [row for row in rows if "area_p" in row]
    for row in tested:
        row["area_p"] = min(1, row["area_p"] * len(tested))
    typed = [row for row in rows if row["cell_type"] not in UNCLASSED]
    found = [row["cell_type"] for row in typed]
    if absent := [name for name in nuclei.names if name not in (*found, *UNCLASSED)]:
        warn(f"No nucleus has only the marker of {examples(absent, 9)}; the trend is without it.")
    rows.append(_summary(nuclei, nuclei.classes >= 0, WHOLE) | _trend(typed, "mean_puncta"))
    if dataset is not None:
        rows += _sequencing(snapshot, dataset, subset, found)
    return pa.Table.from_pylist(rows, _SCHEMA)


def rna_content(summary: pa.Table) -> pa.Table:
    """Each type's mean puncta, as the table that `deconvolve --rna-content` reads."""
    content = {
        row["cell_type"]: row["mean_puncta"]
        for row in summary.to_pylist()
        if row["source"] == "puncta" and row["cell_type"] not in (*UNCLASSED, WHOLE)
    }
    if not content or not all(content.values()):
        empty = examples((name for name, mean in content.items() if not mean), 9)
        raise InputError(
            f"RNA content needs puncta in each type, but {empty if content else 'every type'} has "
            "none. Check the markers, or leave that type out."
        )
    return pa.table({"cell_type": list(content), "rna_content": list(content.values())})


def _summary(nuclei: Nuclei, chosen: Mask, name: str) -> dict[str, Any]:
    counts, areas, sections = nuclei.puncta[chosen], nuclei.areas[chosen], nuclei.sections[chosen]
    row = {"source": "puncta", "gene": nuclei.gene, "cell_type": name, "n_cells": len(counts)}
    if not len(counts):
        return row
    sizes, expressing = np.bincount(sections), np.bincount(sections, nuclei.is_expressing[chosen])
    has_area = ~np.isnan(areas)
    return row | {
        "share_expressing": (expressing[sizes > 0] / sizes[sizes > 0]).mean(),
        "mean_puncta": counts.mean(),
        "sd": counts.std(ddof=1) if len(counts) > 1 else None,
        "mean_area": areas[has_area].mean() if has_area.any() else None,
        **dict(zip(_AREA, slope(areas[has_area], counts[has_area]) or (), strict=False)),
    }


def _trend(rows: list[dict[str, Any]], mean: str) -> dict[str, float]:
    n_cells, means, sds = (np.array([row[c] or 0 for row in rows]) for c in ("n_cells", mean, "sd"))
    if (trend := linear_trend(n_cells, means, sds**2)) is None:
        warn("There is no beta: it needs two types, more cells than types and counts that vary.")
        return {}
    values = dict(zip(_TREND, (trend.beta, trend.lower, trend.upper), strict=True))
    return values | {f"std_{name}": value / trend.sd for name, value in values.items()}


def _sequencing(
    snapshot: Snapshot, dataset: str, subset: str, types: list[str]
) -> list[dict[str, Any]]:
    if not (subsets := by_subset(stored(snapshot, TYPE_TOTALS, dataset))):
        raise InputError(f"{dataset} is an imported ranking, without cells. Name a built data set.")
    totals = next((rows for name, rows in subsets.items() if is_subset(name, subset)), None)
    if totals is None:
        raise InputError(f"{dataset} has no subset {subset!r}. It has {examples(subsets, 12)}.")
    known = {name_key(row["cell_type"]): row for row in totals.to_pylist()}
    if missing := [name for name in types if name_key(name) not in known]:
        raise InputError(
            f"{dataset} has no cell type {examples(missing, 9)}. In --marker, use its names: "
            f"{examples(totals['cell_type'].to_pylist(), 30)}."
        )
    rows = [known[name_key(name)] for name in types]
    rows = [row | {"source": "sequencing", "sd": row["sd_total"]} for row in rows]
    whole = {"source": "sequencing", "cell_type": WHOLE, "n_cells": sum(r["n_cells"] for r in rows)}
    return [*rows, whole | _trend(rows, "mean_total")]
