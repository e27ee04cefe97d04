"""The evidence for a data set's TREGs, drawn from a release alone."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter

from genefloor.errors import InputError, NotFoundError, examples
from genefloor.formats.gene_lookup import GeneLookup
from genefloor.queries.catalogue import described, stored
from genefloor.queries.rankings import rankings
from genefloor.queries.samples import has_sample, load_sample
from genefloor.queries.verdicts import all_genes
from genefloor.reports.figures import COLOURS, GREY, new_figure, plain
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables import datasets as tables

MAX_GENES = 8
MAX_GROUPS = 40
_DRAWN_CELLS = 3_000
_MARKS = "osD^vP*X"
_FAVOURITE_HOUSEKEEPING = ("POLR2A", "GAPDH", "ACTB")
_SLOTS = 3

Gene = dict[str, Any]


def cutoff_figure(snapshot: Snapshot, dataset: str, genes: Sequence[str] = ()) -> Figure:
    """Genes that pass at each proportion-zero cutoff, with and without the limiting group."""
    rows = stored(snapshot, tables.TREG_CUTOFFS, dataset, tables.WHOLE).to_pydict()
    figure, (axes,) = new_figure(7, 3.2)
    axes.plot(rows["cutoff"], rows["n_passing"], marker="o", label="Every group")
    if any(rows["limiting_group"]):
        axes.plot(
            rows["cutoff"], rows["n_passing_without"], ".--", label="Without the limiting one"
        )
    axes.axvline(described(snapshot, dataset)["max_zero"], color=GREY, label="Cutoff used")
    axes.set(xlabel="Proportion-zero cutoff", ylabel="Genes that pass", ylim=(0, None))
    axes.legend(frameon=False)
    return figure


def zero_figure(snapshot: Snapshot, dataset: str, genes: Sequence[str] = ()) -> Figure:
    """Proportion zero of the top-half genes in each group, with the chosen genes marked."""
    rows = stored(snapshot, tables.PROPORTION_ZERO, dataset)
    groups = rows["filter_group"].unique().to_pylist()
    zeros = rows["proportion_zero"].to_numpy().reshape(len(groups), -1)
    ids = rows["gene_id"].slice(0, zeros.shape[1]).to_pylist()
    order = np.argsort(-np.median(zeros, axis=1), kind="stable")[:MAX_GROUPS]
    figure, (axes,) = new_figure(8, 1.4 + 0.27 * len(order))
    edges = np.linspace(0, 1, 41)
    for height, group in enumerate(order):
        density = np.histogram(zeros[group], edges)[0]
        half = 0.42 * density / density.max()
        axes.stairs(height + half, edges, baseline=height - half, fill=True, color="#d3d9de")
    shown = [gene for gene in _shown(snapshot, dataset, genes) if gene["gene_id"] in ids]
    for number, gene in enumerate(shown):
        own, mark = zeros[order, ids.index(gene["gene_id"])], _MARKS[number]
        axes.plot(own, range(len(order)), mark, ms=4, clip_on=False, label=gene["label"])
    axes.axvline(described(snapshot, dataset)["max_zero"], color="black", lw=1, label="Cutoff")
    axes.set_yticks(range(len(order)), [_short(groups[group]) for group in order])
    axes.set(xlabel="Proportion zero", xlim=(0, 1), ylim=(len(order) - 0.4, -0.6))
    figure.legend(loc="outside right upper", frameon=False, fontsize=9)
    return figure


def stability_figure(snapshot: Snapshot, dataset: str, genes: Sequence[str] = ()) -> Figure:
    """The best genes' ranks over resamples, and at worst without one donor or cell type."""
    rows = rankings(snapshot, dataset)[tables.WHOLE].slice(0, 20).to_pydict()
    heights = np.arange(len(rows["rank"]))
    figure, (axes,) = new_figure(8, 1.3 + 0.22 * len(heights))
    axes.hlines(heights, rows["rank_lower"], rows["rank_upper"], "#c3cbd2", lw=6, label="Resamples")
    axes.plot(rows["rank"], heights, "o", ms=5, label="Rank")
    for part, mark in (("donor", "x"), ("type", "+")):
        if any(worst := rows[f"worst_rank_without_{part}"]):
            axes.plot(worst, heights, mark, label=f"Worst without a {part}")
    names = zip(rows["symbol"], rows["gene_id"], strict=True)
    axes.set_yticks(heights, [_short(symbol or gene_id) for symbol, gene_id in names])
    axes.set(xscale="log", xlabel="Rank (1 is best)", ylim=(len(heights) - 0.4, -0.6))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set(major_formatter="{x:,.0f}", minor_formatter=NullFormatter())
    figure.legend(loc="outside right upper", frameon=False, fontsize=9)
    return figure


def rank_figure(snapshot: Snapshot, dataset: str, genes: Sequence[str] = ()) -> Figure:
    """Each gene's expression rank among all the genes of a cell, by cell type."""
    shown = _sampled(snapshot, dataset, genes)
    rows = stored(snapshot, tables.TREG_TYPES, dataset)
    n_types = min(MAX_GROUPS, len(rows["cell_type"].unique()))
    figure, panels = _panels(shown, 1.1 + 0.2 * n_types)
    for number, (axes, gene) in enumerate(zip(panels, shown, strict=True)):
        start = pc.index(rows["gene_id"], gene["gene_id"]).as_py()
        own, heights = rows.slice(start, n_types).to_pydict(), range(n_types)
        colour = COLOURS[0 if gene["is_ranked"] else 1]
        axes.hlines(heights, own["rank_p05"], own["rank_p95"], colour, lw=1)
        axes.hlines(heights, own["rank_p25"], own["rank_p75"], colour, lw=6)
        axes.plot(own["rank_p50"], heights, "|", color="black", ms=9)
        axes.set_yticks(heights, map(_short, own["cell_type"]))
        axes.set_ylim(n_types - 0.4, -0.6)
        axes.tick_params(labelleft=number % _SLOTS == 0)
        axes.locator_params("x", nbins=4)
        axes.sharex(panels[0])
    figure.supxlabel("Expression rank in the cell (higher is more expressed)", fontsize=10)
    return figure


def total_rna_figure(snapshot: Snapshot, dataset: str, genes: Sequence[str] = ()) -> Figure:
    """Each gene's counts against the cell's total, with a line for each cell type."""
    shown, sample = _sampled(snapshot, dataset, genes), load_sample(snapshot, dataset)
    figure, panels = _panels(shown, 2.7)
    x, types = np.log2(sample.totals), sample.types
    drawn = np.random.default_rng(0).permutation(len(x))[:_DRAWN_CELLS]
    largest = np.sort(np.argsort(-types.sizes, kind="stable")[: 2 * len(COLOURS)])
    lines: dict[str, Line2D] = {}
    for axes, gene in zip(panels, shown, strict=True):
        y = np.log2(1.0 + sample.counts[gene["position"]])
        axes.scatter(x[drawn], y[drawn], 4, GREY, alpha=0.35, linewidths=0, rasterized=True)
        for number, code in enumerate(largest):
            if np.ptp(x[cells := types.codes == code]):
                ends = np.percentile(x[cells], [1, 99])
                fitted = np.polyval(np.polyfit(x[cells], y[cells], 1), ends)
                style = "-" if number < len(COLOURS) else "--"
                colour = COLOURS[number % len(COLOURS)]
                (lines[types.names[code]],) = axes.plot(ends, fitted, style, color=colour, lw=1.5)
    figure.supxlabel("log2 total counts of the cell", fontsize=10)
    figure.supylabel("log2(count + 1)", fontsize=10)
    labels = [_short(name) for name in lines]
    figure.legend(lines.values(), labels, loc="outside right upper", frameon=False, fontsize=9)
    return figure


FIGURES: dict[str, Callable[[Snapshot, str, Sequence[str]], Figure]] = {
    "zeros": zero_figure,
    "cutoffs": cutoff_figure,
    "stability": stability_figure,
    "ranks": rank_figure,
    "total-rna": total_rna_figure,
}


def available_figures(snapshot: Snapshot, dataset: str) -> list[str]:
    """The figures that the data set has the evidence for."""
    if has_sample(snapshot, dataset):
        return list(FIGURES)
    needs = {"zeros": tables.PROPORTION_ZERO, "cutoffs": tables.TREG_CUTOFFS}
    item = snapshot.require("dataset", dataset)
    return [name for name, table in needs.items() if table.name in item.tables]


def treg_figure(snapshot: Snapshot, dataset: str, figure: str, genes: Sequence[str] = ()) -> Figure:
    """Draw `zeros`, `cutoffs`, `stability`, `ranks` or `total-rna`.

    `genes` take the place of the best three and the housekeeping genes.
    """
    if figure not in (available := available_figures(snapshot, dataset)):
        raise NotFoundError(f"{dataset} has no figure {figure!r}. It has {examples(available, 9)}.")
    return FIGURES[figure](snapshot, dataset, [genes] if isinstance(genes, str) else genes)


def _shown(snapshot: Snapshot, dataset: str, names: Sequence[str]) -> list[Gene]:
    """The named genes; by default, the best three and up to three housekeeping genes."""
    if len(names) > MAX_GENES:
        raise InputError(f"A figure shows at most {MAX_GENES} genes, not {len(names):,}.")
    known = GeneLookup.of(all_genes(snapshot, dataset)[tables.WHOLE])
    ranked = rankings(snapshot, dataset)[tables.WHOLE]
    ranks = dict(zip(ranked["gene_id"].to_pylist(), ranked["rank"].to_pylist(), strict=True))
    if names:
        found = known.find(names)
        if unclear := [name for name, at in zip(names, found, strict=True) if len(at) != 1]:
            raise NotFoundError(f"{examples(unclear, 9)} is not one gene of {dataset}. Give an id.")
    else:
        sampled = stored(snapshot, tables.SAMPLE_GENES, dataset)
        others = sampled.filter(sampled["is_housekeeping"])["gene_id"].to_pylist()
        usual = dict.fromkeys(at[0] for at in known.find([*_FAVOURITE_HOUSEKEEPING, *others]) if at)
        found = [*known.find(list(ranks)[:_SLOTS]), list(usual)[:_SLOTS]]
    genes = []
    for at in dict.fromkeys(position for each in found for position in each):
        gene_id = known.ids[at].as_py()
        standing = f"rank {ranks[gene_id]:,}" if gene_id in ranks else "not ranked"
        label = f"{_short(known.symbols[at].as_py() or gene_id)} ({standing})"
        genes.append({"gene_id": gene_id, "label": label, "is_ranked": gene_id in ranks})
    return genes


def _sampled(snapshot: Snapshot, dataset: str, names: Sequence[str]) -> list[Gene]:
    ids = stored(snapshot, tables.SAMPLE_GENES, dataset)["gene_id"].to_pylist()
    shown = _shown(snapshot, dataset, names)
    if missing := [gene["label"] for gene in shown if gene["gene_id"] not in ids]:
        raise NotFoundError(
            f"{dataset} samples only ranked and housekeeping genes, not {examples(missing)}."
        )
    return [gene | {"position": ids.index(gene["gene_id"])} for gene in shown]


def _panels(genes: list[Gene], row_height: float) -> tuple[Figure, list[Axes]]:
    rows, columns = -(-len(genes) // _SLOTS), min(len(genes), _SLOTS)
    figure, panels = new_figure(2 + 2.4 * columns, 0.3 + row_height * rows, rows, columns)
    for spare in panels[len(genes) :]:
        spare.remove()
    for axes, gene in zip(panels, genes, strict=False):
        axes.set_title(gene["label"], fontsize=10)
    return figure, panels[: len(genes)]


def _short(text: str) -> str:
    return plain(text if len(text) <= 32 else f"{text[:31]}…")
