"""Figures and reports as workers draw them. The server itself never loads matplotlib."""

from importlib import import_module
from typing import TYPE_CHECKING

import pyarrow as pa

from genefloor.resource.snapshot import Snapshot
from genefloor.service.content import Content
from genefloor.service.parameters import DatasetView, SpeciesView, TregFigure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def load_libraries(_: Snapshot) -> None:
    """Spare a worker's first user the wait."""
    for name in ("call_outputs", "calls", "deconvolution", "treg_report"):
        import_module(f"genefloor.reports.{name}")


def treg_figures(snapshot: Snapshot, dataset: str) -> pa.Table:
    from genefloor.reports.treg_figures import available_figures

    return pa.table({"figure": pa.array(available_figures(snapshot, dataset), pa.string())})


def treg_figure(snapshot: Snapshot, asked: TregFigure) -> Content:
    from genefloor.reports.treg_figures import treg_figure

    return _image(treg_figure(snapshot, asked.dataset, asked.figure, asked.gene))


def treg_report(snapshot: Snapshot, asked: DatasetView) -> Content:
    from genefloor.reports.treg_report import treg_report

    return Content("html", treg_report(snapshot, asked.dataset).encode())


def marker_figure(snapshot: Snapshot, asked: DatasetView) -> Content:
    from genefloor.reports.markers import marker_heat_map

    return _image(marker_heat_map(snapshot, asked.dataset))


def curation_figure(snapshot: Snapshot, asked: SpeciesView) -> Content:
    from genefloor.reports.curation import curation_figure

    return _image(curation_figure(snapshot, asked.species))


def curation_report(snapshot: Snapshot, asked: SpeciesView) -> Content:
    from genefloor.reports.curation import curation_page

    return Content("html", curation_page(snapshot, asked.species).encode())


def _image(figure: "Figure") -> Content:
    from genefloor.reports.figures import image_bytes

    return Content("png", image_bytes(figure))
