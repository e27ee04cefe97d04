"""Questions about genes, tissues and data sets."""

from functools import partial
from typing import Annotated, Any

import pyarrow as pa
from fastapi import APIRouter, Query, Request, Response

from genefloor.errors import InputError
from genefloor.queries import (
    expressed,
    gene_roles,
    genes,
    markers,
    panels,
    rankings,
    regions,
    search,
    signatures,
    tregs,
)
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables import calls, cell_types, datasets, species
from genefloor.service import parameters as asks
from genefloor.service.answers import table
from genefloor.service.shapes import Number, page_of, row

router = APIRouter(tags=["Queries"])

_TREG = row("Treg", datasets.TREGS, rankings.SCHEMA, query=str, status=str, reason=str)
_EVIDENCE = row(
    "Evidence",
    datasets.SUBSETS,
    datasets.TREG_CUTOFFS,
    datasets.TREG_GROUPS,
    datasets.PROPORTION_ZERO,
    datasets.DATASET_GENES,
    datasets.TREG_TYPES,
    datasets.TREG_LEFT_OUT,
)
_PANEL_SCORES = [f"{a}{b}" for b in ("", "_top_gene", "_top_three") for a in ("r2", "bias")]
_PANEL_STEP = row(
    "PanelStep",
    **{"step": int, "gene_id": str, "symbol": str, "rank": int, "held_out": str},
    **dict.fromkeys(_PANEL_SCORES, Number),
)
_MARKER_SCORES = (
    "mean_target",
    "mean_second",
    "detected",
    "log_fc",
    "std_log_fc",
    "log_p_value",
    "log_fdr",
)
_MARKER = row("Marker", cell_types.MARKERS, **dict.fromkeys(_MARKER_SCORES, Number))
_GENES = page_of(row("Gene", genes.SCHEMA))


@router.get("/tregs", responses=page_of(_TREG))
async def list_tregs(request: Request, asked: Annotated[asks.Tregs, Query()]) -> Response:
    """The best total RNA expression genes of a tissue; with `gene`, how those genes fared."""
    reads_much = asked.dataset is None and bool(asked.gene or asked.shared)
    return await table(request, asked, tregs.tregs, heavy=reads_much)


@router.get("/treg-evidence", responses=page_of(_EVIDENCE))
async def treg_evidence(request: Request, asked: Annotated[asks.Evidence, Query()]) -> Response:
    """A table behind a data set's ranking."""
    return await table(request, asked, tregs.treg_evidence)


@router.get("/panel", responses=page_of(_PANEL_STEP))
async def panel(request: Request, asked: Annotated[asks.Panel, Query()]) -> Response:
    """The few genes whose sum best tracks total RNA, scored on held-out cells."""
    return await table(request, asked, panels.panel, heavy=True)


@router.get("/markers", responses=page_of(_MARKER))
async def list_markers(request: Request, asked: Annotated[asks.Markers, Query()]) -> Response:
    """Each cell type's markers; with only `gene`, where those genes are markers."""
    if asked.dataset is not None:
        return await table(request, asked, markers.markers, heavy=True)
    if not asked.gene or asked.adjust_donor or asked.method != "mean-ratio":
        raise InputError("Name a data set, or give only `gene` to see where it is a marker.")
    return await table(request, asked, _marker_of)


def _marker_of(snapshot: Snapshot, gene: list[str], top: int | None, **_: Any) -> pa.Table:
    return markers.marker_of(snapshot, gene, top=top)


@router.get("/cell-types", responses=page_of(row("CellType", cell_types.CELL_TYPES, n_markers=int)))
async def list_cell_types(request: Request, asked: Annotated[asks.OfDataset, Query()]) -> Response:
    """A data set's cell types, with their donors, RNA content and markers."""
    return await table(request, asked, signatures.cell_types)


@router.get("/expressed", responses=page_of(row("StoredCall", calls.CALLS, symbol=str, query=str)))
async def list_calls(request: Request, asked: Annotated[asks.Expressed, Query()]) -> Response:
    """Stored calls. `unknown_gene`, `no_data` and `absent` are three different calls."""
    reads_much = asked.tissue is None and not asked.gene
    return await table(
        request, asked, expressed.expressed, heavy=reads_much or len(asked.gene) > 50
    )


@router.get("/regions", responses=page_of(row("Region", species.REGIONS)))
async def list_regions(request: Request, asked: Annotated[asks.Regions, Query()]) -> Response:
    """A species' intergenic regions, in genome order."""
    return await table(request, asked, regions.regions)


@router.get("/genes", responses=_GENES)
async def find_genes(request: Request, asked: Annotated[asks.GeneBatch, Query()]) -> Response:
    """Which gene each id or symbol means, and which are unknown or ambiguous."""
    return await table(request, asked, genes.genes)


@router.post("/genes", responses=_GENES)
async def find_many_genes(
    request: Request, asked: Annotated[asks.InSpecies, Query()], batch: asks.GeneList
) -> Response:
    """The same, for a batch that is too long for an address."""
    return await table(request, asked, partial(genes.genes, gene=batch.gene))


@router.get("/gene", responses=page_of(row("GeneRole", gene_roles.SCHEMA)))
async def gene(request: Request, asked: Annotated[asks.OneGene, Query()]) -> Response:
    """Where one gene is on, and where it is a TREG or a marker."""
    return await table(request, asked, gene_roles.gene)


@router.get("/search", responses=page_of(row("Match", search.SCHEMA)))
async def find(request: Request, asked: Annotated[asks.Search, Query()]) -> Response:
    """Tissues, data sets, species and genes, by a part of their name."""
    return await table(request, asked, search.search)
