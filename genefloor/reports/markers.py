"""Figures of a data set's markers."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.figure import Figure

from genefloor.arrays import Floats
from genefloor.errors import InputError
from genefloor.formats.identifiers import positions_in
from genefloor.notes import note
from genefloor.queries.markers import markers
from genefloor.queries.signatures import load_donors, load_reference
from genefloor.reports.figures import COLOURS, GREY, new_figure, plain
from genefloor.resource.snapshot import Snapshot

MOST_PANELS = 100
MOST_COLUMNS = 1_000
_PANELS_ACROSS = 5
_LABELLED_GENES = 160


def marker_plot(snapshot: Snapshot, dataset: str, **options: Any) -> Figure:
    """A panel for each marker, with its expression in every type. Options are `markers`'."""
    options.setdefault("top", 5)
    return draw_markers(snapshot, dataset, markers(snapshot, dataset, **options))


def marker_heat_map(snapshot: Snapshot, dataset: str, **options: Any) -> Figure:
    """All the markers against every type and donor. Options are those of `markers`."""
    return draw_heat_map(snapshot, dataset, markers(snapshot, dataset, **options))


def draw_markers(snapshot: Snapshot, dataset: str, rows: pa.Table) -> Figure:
    reference, rows = load_reference(snapshot, dataset), _best(rows, MOST_PANELS)
    stored, donors = load_donors(snapshot, reference)
    signature, types = reference.signature, np.arange(len(reference.types))
    most_of_a_type = pc.max(rows["cell_type"].value_counts().field("counts")).as_py()
    across = most_of_a_type if 2 < most_of_a_type <= 8 else min(len(rows), _PANELS_ACROSS)
    down = -(-len(rows) // across)
    height = down * min(0.8 + 0.17 * len(types), 150 / down) + 0.8
    figure, axes = new_figure(max(2.3 * across + 1.3, 6), height, down, across)
    genes = positions_in(rows["gene_id"], reference.gene_ids)
    for position, (panel, gene, row) in enumerate(zip(axes, genes, rows.to_pylist(), strict=False)):
        means = signature.mean_logcounts[:, gene]
        colours = [COLOURS[0] if name == row["cell_type"] else GREY for name in reference.types]
        panel.barh(types, means, 0.7, color=colours, alpha=0.7)
        spread = np.sqrt(signature.variance_logcounts[:, gene])
        panel.hlines(types, (means - spread).clip(0), means + spread, "#55626d", linewidth=0.8)
        for column in np.flatnonzero(stored == gene):
            values = np.concatenate([d.logcounts[:, column] / d.n_cells for d in donors.values()])
            panel.plot(values, np.concatenate([d.types for d in donors.values()]), "k.", ms=3)
        ratio = "" if row["mean_ratio"] is None else f", ratio {row['mean_ratio']:.3g}"
        name = row["symbol"] or row["gene_id"]
        panel.set_title(plain(f"{name}\n{row['cell_type']} #{row['rank']}{ratio}"), fontsize=9)
        labels = [] if position % across else [plain(name) for name in reference.types]
        panel.set_yticks(types[: len(labels)], labels)
        panel.set(ylim=(len(types) - 0.4, -0.6), xlim=(0, None))
    for panel in axes[len(rows) :]:
        panel.remove()
    figure.supxlabel("log2 normalised count: mean and SD of cells; dots are donors", fontsize=9)
    return figure


def draw_heat_map(snapshot: Snapshot, dataset: str, rows: pa.Table) -> Figure:
    reference, rows = load_reference(snapshot, dataset), _best(rows, MOST_COLUMNS)
    genes = positions_in(rows["gene_id"], reference.gene_ids)
    stored, donors = load_donors(snapshot, reference)
    means: Floats
    if is_by_donor := len(donors) > 1 and bool(np.isin(genes, stored).all()):
        columns = np.searchsorted(stored, genes)
        means = np.vstack([d.logcounts[:, columns] / d.n_cells[:, None] for d in donors.values()])
        types = np.concatenate([donor.types for donor in donors.values()])
        means, types = means[np.argsort(types, kind="stable")], np.sort(types)
    else:
        means, types = reference.signature.mean_logcounts[:, genes], np.arange(len(reference.types))
    scores = (means - means.mean(axis=0)) / np.maximum(means.std(axis=0), 1e-12)
    height = 2.6 + min(0.4 * len(reference.types), 20)
    figure, (panel,) = new_figure(float(np.clip(3 + 0.09 * len(genes), 7, 17)), height)
    image = panel.imshow(scores, "RdBu_r", aspect="auto", interpolation="nearest", vmin=-3, vmax=3)
    figure.colorbar(image, label="z-score of mean log count", pad=0.01)
    present, starts, sizes = np.unique(types, return_index=True, return_counts=True)
    panel.set_yticks(starts + sizes / 2 - 0.5, [plain(reference.types[k]) for k in present])
    panel.set_ylabel("A row for each donor" if is_by_donor else "")
    panel.hlines(starts[1:] - 0.5, -0.5, len(genes) - 0.5, "k", linewidth=0.5)
    marked, starts, sizes = np.unique(rows["cell_type"].to_pylist(), True, return_counts=True)
    panel.vlines(starts[1:] - 0.5, -0.5, len(types) - 0.5, "k", linewidth=0.5)
    above = panel.secondary_xaxis("top")
    tilt: dict[str, Any] = {"rotation": 45, "ha": "left"} if len(marked) > 6 else {}
    above.set_ticks(starts + sizes / 2 - 0.5, [*map(plain, marked)], fontsize=9, **tilt)
    names = reference.gene_names.take(genes).to_pylist() if len(genes) <= _LABELLED_GENES else []
    panel.set_xticks(range(len(names)), [*map(plain, names)], rotation=90, fontsize=6)
    return figure


def _best(rows: pa.Table, most: int) -> pa.Table:
    if not len(rows):
        raise InputError("There are no markers to draw.")
    if len(rows) <= most:
        return rows
    top = max(most // len(rows["cell_type"].unique()), 1)
    note(f"The figure shows the best {top} of each type. Choose others with --gene.")
    return rows.filter(pc.less_equal(rows["rank"], top))
