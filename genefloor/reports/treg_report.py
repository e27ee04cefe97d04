"""The HTML report of a data set's total RNA expression genes."""

from pathlib import Path

import pyarrow as pa

from genefloor.formats.files import PathLike
from genefloor.queries.catalogue import described, stored
from genefloor.queries.rankings import rankings
from genefloor.reports.pages import render, write_page
from genefloor.reports.treg_figures import available_figures, treg_figure
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables import datasets as tables

_BEST = {
    "rank": "Rank",
    "symbol": "Gene",
    "max_proportion_zero": "Worst proportion zero",
    "limiting_group": "In",
    "total_rna_t": "Total RNA t",
    "mean_count": "Mean count",
    "abundance_z": "Abundance z",
    "stability": "In top ten",
    "flags": "Flags",
}


def treg_report(snapshot: Snapshot, dataset: str, path: PathLike | None = None) -> str:
    """The report as one page, which is also written to `path` if that is given."""
    item, facts = snapshot.require("dataset", dataset), described(snapshot, dataset)
    best = rankings(snapshot, item.name)[tables.WHOLE].slice(0, 20)
    best = best.set_column(
        best.column_names.index("symbol"), "symbol", best["symbol"].fill_null(best["gene_id"])
    )
    filled = _filled(best.select(list(_BEST))).column_names
    cutoffs = stored(snapshot, tables.TREG_CUTOFFS, item.name, tables.WHOLE)
    html = render(
        "tregs.html",
        title=f"Total RNA expression genes: {item.name}",
        source=f"From {snapshot.title}.",
        facts=facts,
        credits={(s.citation, s.licence): None for s in item.sources if s.citation or s.licence},
        best=best.select(filled).rename_columns([_BEST[name] for name in filled]),
        figures={
            name: treg_figure(snapshot, item.name, name)
            for name in available_figures(snapshot, item.name)
        },
        cutoffs=_filled(cutoffs.drop_columns(["dataset", "subset"])),
        subsets=_filled(stored(snapshot, tables.SUBSETS, item.name).drop_columns("dataset")),
        leaders={
            name: [row["symbol"] or row["gene_id"] for row in rows.slice(0, 8).to_pylist()]
            for name, rows in rankings(snapshot, item.name).items()
        },
        left_out=stored(snapshot, tables.TREG_LEFT_OUT, item.name)
        .drop_columns("dataset")
        .sort_by("n_staying")
        .slice(0, 10),
    )
    if path is not None:
        write_page(html, Path(path))
    return html


def _filled(rows: pa.Table) -> pa.Table:
    """Without the columns that an imported ranking leaves empty."""
    return rows.select([name for name in rows.column_names if rows[name].null_count < len(rows)])
