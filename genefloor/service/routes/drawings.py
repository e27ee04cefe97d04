"""Figures and reports."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from genefloor.service import drawings
from genefloor.service.answers import drawing, table
from genefloor.service.parameters import DatasetView, OfDataset, SpeciesView, TregFigure
from genefloor.service.shapes import file_of, page_of, row

router = APIRouter(tags=["Figures and reports"])


@router.get("/treg-figures", responses=page_of(row("Figure", figure=str)))
async def treg_figures(request: Request, asked: Annotated[OfDataset, Query()]) -> Response:
    """The figures that a data set has the evidence for."""
    return await table(request, asked, drawings.treg_figures, heavy=True)


@router.get("/treg-figure", response_class=Response, responses=file_of("png"))
async def treg_figure(request: Request, asked: Annotated[TregFigure, Query()]) -> Response:
    """One figure of the evidence for a data set's TREGs."""
    return await drawing(request, asked, drawings.treg_figure)


@router.get("/treg-report", response_class=Response, responses=file_of("html"))
async def treg_report(request: Request, asked: Annotated[DatasetView, Query()]) -> Response:
    """A data set's TREG report, as one self-contained page."""
    return await drawing(request, asked, drawings.treg_report)


@router.get("/marker-figure", response_class=Response, responses=file_of("png"))
async def marker_figure(request: Request, asked: Annotated[DatasetView, Query()]) -> Response:
    """A heat map of a data set's markers against every type and donor."""
    return await drawing(request, asked, drawings.marker_figure)


@router.get("/curation-figure", response_class=Response, responses=file_of("png"))
async def curation_figure(request: Request, asked: Annotated[SpeciesView, Query()]) -> Response:
    """The densities from which a species' reference regions were chosen."""
    return await drawing(request, asked, drawings.curation_figure)


@router.get("/curation-report", response_class=Response, responses=file_of("html"))
async def curation_report(request: Request, asked: Annotated[SpeciesView, Query()]) -> Response:
    """How a species' reference was chosen, as one self-contained page."""
    return await drawing(request, asked, drawings.curation_report)
