"""Figures of cell fractions. `fractions` are samples by types, NaN where there is no estimate."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from genefloor.arrays import Floats
from genefloor.reports.figures import COLOURS, GREY, new_figure, plain

_LABELLED_SAMPLES = 60
_PANELS_ACROSS = 4


def composition_bars(
    samples: Sequence[str], types: Sequence[str], panels: Mapping[str, Floats]
) -> Figure:
    """A stacked bar for each sample, in a panel for each kind of fraction."""
    figure, axes = new_figure(9.5, 1 + 2.2 * len(panels), len(panels))
    is_labelled = len(samples) <= _LABELLED_SAMPLES
    for panel, (label, fractions) in zip(axes, panels.items(), strict=True):
        tops = np.nan_to_num(fractions).cumsum(axis=1)
        edges = np.arange(len(samples) + 1) - 0.5
        for top, colour in reversed(list(zip(tops.T, _colours(len(types)), strict=True))):
            panel.fill_between(edges, np.append(top, 0), step="post", color=colour, linewidth=0)
        if is_labelled:
            panel.vlines(edges, 0, 1, "white", linewidth=2)
        panel.set(ylabel=label, ylim=(0, 1), xlim=edges[[0, -1]], xticks=[])
    if is_labelled:
        names = [plain(name[:30]) for name in samples]
        axes[-1].set_xticks(range(len(samples)), names, rotation=90, fontsize=8)
    else:
        axes[-1].set_xlabel(f"{len(samples):,} samples")
    _legend(figure, types)
    return figure


def agreement_plot(
    method: str, fractions: Floats, others: Mapping[str, Floats], types: Sequence[str]
) -> Figure:
    """Each other method's cell fractions against this one's."""
    figure, axes = _grid(len(others), across=3)
    for panel, (name, other) in zip(axes, others.items(), strict=True):
        panel.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
        for x, y, colour in zip(fractions.T, other.T, _colours(len(types)), strict=True):
            panel.plot(x, y, ".", color=colour, markersize=5, alpha=0.8)
        limits = (-0.02, 1.05 * np.nanmax([fractions, other]))
        panel.set(xlabel=method, ylabel=name, xlim=limits, ylim=limits)
    _legend(figure, types)
    return figure


def group_plot(fractions: Floats, types: Sequence[str], groups: Sequence[str]) -> Figure:
    """Each type's cell fraction in each group of samples."""
    figure, axes = _grid(len(types), _PANELS_ACROSS)
    names, codes = np.unique(groups, return_inverse=True)
    x = codes + np.random.default_rng(0).uniform(-0.18, 0.18, len(codes))
    for panel, name, values, colour in zip(
        axes, types, fractions.T, _colours(len(types)), strict=True
    ):
        members = [values[(codes == code) & ~np.isnan(values)] for code in range(len(names))]
        panel.boxplot(
            members, positions=range(len(names)), widths=0.6, sym="", medianprops={"color": "k"}
        )
        panel.plot(x, values, ".", color=colour, markersize=5, alpha=0.8)
        panel.set_xticks(range(len(names)), [*map(plain, names)], rotation=40, ha="right")
        panel.set_title(plain(name), fontsize=10)
    figure.supylabel("Cell fraction", fontsize=10)
    return figure


def _grid(n_panels: int, across: int) -> tuple[Figure, list[Axes]]:
    down = -(-n_panels // across)
    figure, axes = new_figure(9.5, 2.6 * down, down, across)
    for panel in axes[n_panels:]:
        panel.remove()
    return figure, axes[:n_panels]


def _colours(n_types: int) -> Sequence[Any]:
    if n_types <= len(COLOURS):
        return COLOURS[:n_types]
    return [colormaps[("tab20", "tab20b", "tab20c")[k // 20 % 3]](k % 20) for k in range(n_types)]


def _legend(figure: Figure, types: Sequence[str]) -> None:
    patches = [Patch(color=colour) for colour in _colours(len(types))]
    place: Any = "outside right upper" if len(types) <= 12 else "outside lower center"
    columns = 1 if len(types) <= 12 else 6
    figure.legend(
        patches, [*map(plain, types)], loc=place, ncols=columns, fontsize=8, frameon=False
    )
