"""The HTML report of a deconvolution."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefloor.arrays import Floats
from genefloor.errors import InputError
from genefloor.formats.bulk import BulkLike
from genefloor.formats.files import PathLike
from genefloor.formats.sample_groups import read_sample_groups
from genefloor.methods.deconvolution.cohorts import METHODS
from genefloor.notes import collected_notes, quietly
from genefloor.queries.deconvolution import Options, deconvolution, fit_bulk
from genefloor.queries.fractions import Deconvolution
from genefloor.queries.self_test import self_test
from genefloor.queries.signatures import load_reference
from genefloor.reports.composition import agreement_plot, composition_bars, group_plot
from genefloor.reports.pages import render
from genefloor.resource.snapshot import Snapshot

MOST_ROWS = 500
COMPARED_SAMPLES = 100


def deconvolution_report(
    snapshot: Snapshot,
    dataset: str,
    bulk: BulkLike,
    *,
    sheet: PathLike | None = None,
    by: Sequence[str] = (),
    **options: Any,
) -> str:
    """A self-contained HTML report. It takes the options of `deconvolve`, and:

    Args:
        sheet: A table with a `sample` column, for the fractions by group.
        by: Its columns to group by. By default, all that form a few groups.
    """
    with collected_notes() as notes:
        result = deconvolution(snapshot, dataset, bulk, **options)
        groups = read_sample_groups(sheet, by, result.bulk.samples)
    return report_of(snapshot, result, Options(**options), groups, notes)


def report_of(
    snapshot: Snapshot,
    result: Deconvolution,
    options: Options,
    groups: dict[str, list[str]],
    notes: list[str],
) -> str:
    cells, types = result.matrix(), result.all_types
    order = np.lexsort([*reversed(groups.values())]) if groups else np.arange(len(cells))
    panels = {"Cell fraction": cells[order], "RNA fraction": result.matrix("rna")[order]}
    compared = np.unique(np.linspace(0, len(cells) - 1, COMPARED_SAMPLES).round().astype(int))
    others, refusals = _other_methods(snapshot, result, options, compared.tolist())
    own = cells[compared]
    others = {name: other for name, other in others.items() if np.isfinite(other - own).any()}
    return render(
        "deconvolution.html",
        title=f"Cell types in {result.bulk.source.rpartition('/')[2]}",
        source=f"Method {result.method}; reference {result.reference.name} in {snapshot.title}.",
        result=result,
        notes=notes,
        bars=composition_bars([result.bulk.samples[row] for row in order], types, panels),
        groups=[
            (name, group_plot(cells, types, labels), _group_table(cells, types, labels))
            for name, labels in groups.items()
        ],
        samples=_sample_table(result),
        most_rows=MOST_ROWS,
        n_compared=len(compared),
        agreement=agreement_plot(result.method, own, others, types) if others else None,
        differences=_differences(own, others),
        refusals=refusals,
        types=_type_table(result),
        **_self_test(snapshot, result.reference.name, options.top),
    )


def _other_methods(
    snapshot: Snapshot, result: Deconvolution, options: Options, rows: list[int]
) -> tuple[dict[str, Floats], list[str]]:
    reference, bulk = load_reference(snapshot, result.reference.name), result.bulk.of_samples(rows)
    found, refusals = {}, []
    for name in METHODS:
        if name == result.method:
            continue
        alone = replace(options, method=name, matrix=None, cells=None, matched=None, also=())
        try:
            found[name] = quietly(fit_bulk, snapshot, [reference], bulk, alone).matrix()
        except InputError as error:
            refusals.append(f"{name} was not run: {error}")
    return found, refusals


def _self_test(snapshot: Snapshot, dataset: str, top: int) -> dict[str, object]:
    try:
        rows = quietly(self_test, snapshot, dataset, top=top)
    except InputError as error:
        return {"test": None, "untested": str(error)}
    by_method: dict[str, dict[str, object]] = {}
    for row in rows.to_pylist():
        own = by_method.setdefault(row["method"], {"method": row["method"]})
        own[row["scenario"]] = round(row["rmse"], 3)
    coverage = rows.filter(pc.equal(rows["scenario"], "all"))["coverage"]
    table = pa.Table.from_pylist(list(by_method.values()))
    return {
        "test": table.append_column("interval coverage", pc.round(coverage.cast(pa.float64()), 2))
    }


def _differences(own: Floats, others: dict[str, Floats]) -> pa.Table:
    gaps = [np.abs(other - own) for other in others.values()]
    return pa.table(
        {
            "method": list(others),
            "mean difference": [round(float(np.nanmean(gap)), 3) for gap in gaps],
            "largest difference": [round(float(np.nanmax(gap)), 3) for gap in gaps],
        }
    )


def _sample_table(result: Deconvolution) -> pa.Table:
    summary = result.summary()[:MOST_ROWS]
    columns = [summary["sample"], summary["status"], summary["n_genes"]]
    columns += [pc.round(summary[name], 2) for name in ("correlation", "median_residual")]
    for bounds in zip(
        *(result.matrix(n)[:MOST_ROWS].T for n in ("cells", "lower", "upper")), strict=True
    ):
        columns.append([_with_interval(*values) for values in zip(*bounds, strict=True)])
    titles = ["sample", "status", "genes", "correlation", "residual", *result.all_types]
    return pa.table(columns, titles)


def _with_interval(fraction: float, lower: float, upper: float) -> str:
    if np.isnan(fraction):
        return ""
    dash = "\N{EN DASH}\N{WORD JOINER}"  # A narrow cell breaks before the interval, not in it.
    return f"{fraction:.3f}" + ("" if np.isnan(lower) else f" ({lower:.2f}{dash}{upper:.2f})")


def _type_table(result: Deconvolution) -> pa.Table:
    reference, markers = result.reference, result.shared.markers
    best = [", ".join(reference.gene_names.take(genes[:5]).to_pylist()) for genes in markers]
    return pa.table(
        {
            "cell type": reference.types,
            "cells": reference.signature.type_sizes,
            "donors": reference.signature.donors_per_type,
            "relative RNA content": (result.content / result.content.min()).round(2),
            "markers fitted": [len(genes) for genes in markers],
            "best markers": best,
        }
    )


def _group_table(cells: Floats, types: list[str], labels: list[str]) -> pa.Table:
    is_fitted = ~np.isnan(cells).all(axis=1)
    names, codes, sizes = np.unique(np.array(labels)[is_fitted], False, True, True)
    means = [np.bincount(codes, values[is_fitted]) / sizes for values in cells.T]
    rounded = (pa.array(values.round(3), mask=np.isnan(values)) for values in means)
    return pa.table([names.tolist(), sizes, *rounded], ["group", "samples", *types])
