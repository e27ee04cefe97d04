"""A pilot's puncta by class and against nuclear area."""

import numpy as np
import pyarrow as pa
from matplotlib.figure import Figure

from genefloor.queries.nuclei import Nuclei
from genefloor.reports.figures import COLOURS, new_figure, plain

_DRAWN_NUCLEI = 1_000


def puncta_figure(nuclei: Nuclei, summary: pa.Table) -> Figure:
    rows = {(row["source"], row["cell_type"]): row for row in summary.to_pylist()}
    names = [name for name in nuclei.names if ("puncta", name) in rows]
    has_reference = ("sequencing", "all") in rows
    figure, (by_class, by_area, *reference) = new_figure(
        8 + 3 * has_reference, 3.8, 1, 2 + has_reference
    )
    rng = np.random.default_rng(0)
    for place, name in enumerate(names):
        cells, row = (
            np.flatnonzero(nuclei.classes == nuclei.names.index(name)),
            rows["puncta", name],
        )
        colour, puncta, areas = COLOURS[place % len(COLOURS)], nuclei.puncta, nuclei.areas
        box = {"medianprops": {"color": colour, "lw": 2}, "showfliers": False, "widths": 0.6}
        by_class.boxplot(puncta[cells], positions=[place], **box)  # type: ignore[arg-type]
        drawn = rng.permutation(cells)[:_DRAWN_NUCLEI]
        by_area.scatter(areas[drawn], puncta[drawn], 6, colour, alpha=0.3, linewidths=0)
        if row["area_slope"] is not None:
            ends = np.nanpercentile(areas[cells], [1, 99])
            fitted = row["mean_puncta"] + row["area_slope"] * (ends - row["mean_area"])
            by_area.plot(ends, fitted, color=colour, label=plain(name))
    by_class.set_xticks(range(len(names)), map(plain, names), rotation=30, ha="right")
    by_class.set(ylabel=f"{plain(nuclei.gene)} puncta in a nucleus")
    by_area.set(xlabel="Nuclear area", ylabel="Puncta")
    if by_area.lines:
        by_area.legend(frameon=False, fontsize=9)
    for axes in reference:
        own = [row for (source, _), row in rows.items() if source == "sequencing"][:-1]
        means, sds = [row["mean_total"] for row in own], [row["sd"] for row in own]
        axes.bar(range(len(own)), means, yerr=sds, color=COLOURS)
        labels = [plain(row["cell_type"]) for row in own]
        axes.set_xticks(range(len(own)), labels, rotation=30, ha="right")
        axes.set(ylabel="Sequenced total counts (mean, SD)")
    for axes, source in zip((by_class, *reference), ("puncta", "sequencing"), strict=False):
        if (row := rows[source, "all"])["beta"] is not None:
            interval = f"({row['std_beta_lower']:.2f}, {row['std_beta_upper']:.2f})"
            axes.set_title(f"Standardised β {row['std_beta']:.2f} {interval}", fontsize=10)
    return figure
