"""The report on a batch of called libraries."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from genefloor.arrays import Floats
from genefloor.queries.library_calls import FEW_CODING_READS, HIGH_BACKGROUND, Settings
from genefloor.reports.figures import COLOURS, GREY, new_figure, plain
from genefloor.reports.pages import render
from genefloor.resource.snapshot import Snapshot

_PANELS_PER_FIGURE = 12
_CURVES = {
    "coding": ("coding genes", COLOURS[0]),
    "other": ("other genes", GREY),
    "regions": ("intergenic regions", COLOURS[1]),
}
_FLAGS = {
    "high_background": (
        f"The typical region has over {HIGH_BACKGROUND:.0%} of the genes' reads per base, as with "
        "genomic DNA. Weak genes are lost, and methods on TPM call too many short silent genes: "
        "prefer the method counts."
    ),
    "outlier": "The MATT or the share of coding genes present is far from the rest of the batch.",
    "few_coding_reads": f"Under {FEW_CODING_READS:,} reads are on coding genes, so absent means "
    "little.",
    "unmatched_reads": "Many reads are on targets that the species lacks. Check the annotation.",
}


def calls_page(
    snapshot: Snapshot,
    species: str,
    settings: Settings,
    summary: pa.Table,
    densities: Sequence[Mapping[str, Floats]],
) -> str:
    rows = summary.to_pylist()
    called = [row for row in rows if row["status"] == "ok"]
    flagged = {
        flag: [row["library"] for row in called if flag in row["flags"].split(";")]
        for flag in _FLAGS
    }
    drawn = [(row, curves) for row, curves in zip(rows, densities, strict=True) if curves]
    shown = {"library": "Library", "status": "Status", "flags": "Flags", "reads": "Reads"}
    shown |= {"matt": "MATT", "coding_present": "Coding present"}
    if settings.test.has_background:
        shown |= {"regions_present": "Regions present", "background": "Background"}
        shown |= {"n_regions_with_reads": "Regions with reads"}
    return render(
        "calls.html",
        title=f"Expression calls: {snapshot.require('candidates', species).name}",
        source=f"Called against {snapshot.title}"
        + (f" ({snapshot.sha256[:12]})." if snapshot.sha256 else "."),
        settings=settings,
        summary=summary.select(list(shown)).rename_columns(shown),
        n_called=len(called),
        failed=[row for row in rows if row["status"] != "ok"],
        flags=[(flag, names, _FLAGS[flag]) for flag, names in flagged.items() if names],
        batch=_batch_figure(called, settings.test.has_background) if len(called) > 1 else None,
        densities=_density_figures(drawn),
    )


def draw_densities(panel: Axes, curves: Mapping[str, Floats]) -> None:
    for name, (label, colour) in _CURVES.items():
        if name in curves:
            panel.plot(curves["log2_tpm"], curves[name], color=colour, label=label, linewidth=1.4)
            panel.fill_between(
                curves["log2_tpm"], curves[name], color=colour, alpha=0.1, linewidth=0
            )
    panel.set_ylim(bottom=0)
    panel.set_yticks([])


def _density_figures(drawn: list[tuple[dict[str, Any], Mapping[str, Floats]]]) -> Iterator[Figure]:
    ends = [curves["log2_tpm"][[0, -1]] for _, curves in drawn]
    width = min(3, len(drawn))
    for start in range(0, len(drawn), _PANELS_PER_FIGURE):
        page = drawn[start : start + _PANELS_PER_FIGURE]
        height = -(-len(page) // width)
        figure, panels = new_figure(9.5, 0.7 + (2 if width == 3 else 3) * height, height, width)
        for panel, (row, curves) in zip(panels, page, strict=False):
            draw_densities(panel, curves)
            title = plain(row["library"][:32])
            if row["matt"]:
                panel.axvline(
                    np.log2(row["matt"]), color="black", linestyle="--", linewidth=1, label="MATT"
                )
                title += f": MATT {row['matt']:,.4g}"
            panel.set_title(title, fontsize=9, color=COLOURS[1] if row["flags"] else "black")
            panel.set_xlim(float(np.min(ends)), float(np.max(ends)))
        for panel in panels[len(page) :]:
            panel.set_visible(False)
        figure.supxlabel("log2 TPM", fontsize=10)
        figure.legend(
            *panels[0].get_legend_handles_labels(),
            loc="outside upper center",
            ncols=4,
            frameon=False,
        )
        yield figure


def _batch_figure(rows: list[dict[str, Any]], has_background: bool) -> Figure:
    shown = {"coding_present": "Share of coding genes present", "matt": "MATT (TPM)"}
    shown |= {"background": "Background"} if has_background else {}
    figure, panels = new_figure(9.5, 1 + min(0.22 * len(rows), 40), 1, len(shown))
    colours = [COLOURS[bool(row["flags"])] for row in rows]
    for panel, (name, label) in zip(panels, shown.items(), strict=True):
        panel.barh(range(len(rows)), [row[name] or 0 for row in rows], color=colours)
        panel.set(xlabel=label, yticks=[], ylim=(len(rows) - 0.4, -0.6))
        panel.locator_params(axis="x", nbins=4, prune="upper")
    panels[0].set_xlim(0, 1)
    if len(rows) <= 250:
        panels[0].set_yticks(
            range(len(rows)), [plain(row["library"][:32]) for row in rows], fontsize=8
        )
    if has_background:
        panels[2].axvline(HIGH_BACKGROUND, color="black", linestyle=":", linewidth=1)
        panels[2].set_xlim(0, max(2 * HIGH_BACKGROUND, panels[2].get_xlim()[1]))
    return figure
