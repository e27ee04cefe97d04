"""Calls for populations of single cells: pool by sample and cell type, then call."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefloor.arrays import Integers
from genefloor.errors import InputError, examples
from genefloor.formats.called_h5ad import check_copy, write_called_copy
from genefloor.formats.cells import BLOCK_VALUES, CellMatrix, as_counts
from genefloor.formats.files import PathLike
from genefloor.formats.identifiers import positions_in
from genefloor.formats.matrices import MatrixLike, open_matrix
from genefloor.methods.calling import CALLS, Signal, Test
from genefloor.methods.grouping import Grouping
from genefloor.notes import note, progress, warn
from genefloor.queries.library_calls import LibraryResult, Settings, add_calls, call_rows
from genefloor.queries.targets import MAX_SHARE_UNMATCHED, MIN_SHARE_OF_REGIONS, Targets
from genefloor.resource.snapshot import Snapshot

MAX_POPULATIONS = 20_000
_SUMS_IN_MEMORY = 30_000_000


def call_cells(
    snapshot: Snapshot,
    species: str,
    matrix: MatrixLike,
    *,
    cell_type: str,
    sample: str | None = None,
    cells: PathLike | None = None,
    layer: str | None = None,
    method: str = "pvalue",
    alpha: float = 0.05,
    correction: str | None = None,
    cutoff: float | None = None,
    protocol: str | None = None,
    min_umis: int = 10_000,
    h5ad: PathLike | None = None,
) -> pa.Table:
    """Call each gene in each population. `tpm` is CPM: UMIs are not corrected for length.

    Args:
        cells: A table of labels, joined by cell name.
        min_umis: A population with fewer, or with too little background, is not assessable.
        h5ad: Where to write a copy of the h5ad input, with the calls of populations and cells.
    """
    settings = Settings(Test(method, alpha, correction, cutoff), protocol=protocol)
    targets = snapshot.cached(Targets, species, settings.region_set)
    copy = None if h5ad is None else check_copy(matrix, Path(h5ad))
    if not settings.test.has_background:
        warn(f"The method {method} uses no background, so its calls have no error rate.")
    with open_matrix(matrix, layer, cells) as opened, tempfile.TemporaryDirectory() as folder:
        genes, regions = _features(targets, opened)
        populations, labels = _populations(opened, cell_type, sample)
        sums = _pooled(opened, populations, Path(folder))
        tables = list(_called(targets, settings, genes, regions, populations, sums, min_umis))
        if copy and h5ad:
            codes = np.full(sums.shape, CALLS.index("not_measured"), np.int8)
            for row, table in zip(codes, tables, strict=True):
                row[genes[genes >= 0]] = positions_in(table["call"], pa.array(CALLS))[genes >= 0]
            about = {
                "method": method,
                "alpha": alpha,
                "release": snapshot.name,
                "calls": list(CALLS),
            }
            write_called_copy(
                copy,
                Path(h5ad),
                opened,
                populations.codes,
                populations.names,
                codes,
                about,
                Path(folder),
            )
        labels |= {"n_cells": populations.sizes, "n_umis": sums.sum(axis=1)}
    calls = pa.concat_tables(tables)
    owners = np.repeat(np.arange(len(tables)), len(genes))
    for name, values in labels.items():
        calls = calls.append_column(name, pa.array(values).take(owners))
    return calls


def _features(targets: Targets, matrix: CellMatrix) -> tuple[Integers, Integers]:
    """The matrix's column for each gene, -1 if it has none; and those of the background."""
    ids = pa.array(matrix.gene_ids, pa.string())
    # Seurat, and Bgee's droplet pipeline with it, write - for _ in a region's id.
    wanted = targets.ids[targets.regions].filter(targets.is_background)
    regions = positions_in(*(pc.replace_substring(names, "_", "-") for names in (wanted, ids)))
    if (n_found := (regions >= 0).sum()) < MIN_SHARE_OF_REGIONS * len(regions):
        raise InputError(
            f"{matrix.source}: {n_found:,} of {len(regions):,} reference regions of "
            f"{targets.species} found. Count against an annotation extended with `genefloor export "
            "regions --out regions.gtf`, or choose a method without background (zfpkm or tpm)."
        )
    match = matrix.matched_to(targets.genes["gene_id"].combine_chunks())
    n_others = len(ids) - n_found
    if match.found.sum() < max(1, MAX_SHARE_UNMATCHED * min(n_others, len(targets.genes))):
        raise InputError(
            f"{matrix.source}: only {match.describe()} to the genes of {targets.species} (matrix: "
            f"{examples(ids.filter(~match.found))}; species: "
            f"{examples(targets.genes['gene_id'])}). "
            "Give a matrix whose features are named by gene id."
        )
    note(f"{matrix.source}: {match.describe()} to genes, and {n_found:,} to reference regions.")
    genes = np.full(len(targets.genes), -1)
    genes[match.positions[match.found]] = np.flatnonzero(match.found)
    return genes, regions[regions >= 0]


def _populations(
    matrix: CellMatrix, cell_type: str, sample: str | None
) -> tuple[Grouping, dict[str, np.ndarray]]:
    columns = {"sample": sample, "cell_type": cell_type}
    groupings = {
        name: Grouping(*matrix.labels(column)) for name, column in columns.items() if column
    }
    populations = groupings["cell_type"]
    populations = groupings["sample"].crossed(populations) if sample else populations
    if not 0 < len(populations.names) <= MAX_POPULATIONS:
        raise InputError(
            f"{matrix.source} has {len(populations.names):,} populations by these columns; 1 to "
            f"{MAX_POPULATIONS:,} can be called. Check --cell-type and --sample."
        )
    if n_unlabelled := (populations.codes < 0).sum():
        note(f"Left out {n_unlabelled:,} cells without a label.")
    codes, first = np.unique(populations.codes, return_index=True)
    return populations, {
        name: np.array(g.names)[g.codes[first[codes >= 0]]] for name, g in groupings.items()
    }


def _pooled(matrix: CellMatrix, populations: Grouping, scratch: Path) -> Integers:
    # Unlabelled cells have the code -1, so they fall into a spare last row.
    n_rows, width = len(populations.names) + 1, len(matrix.gene_ids)
    is_large = n_rows * width > _SUMS_IN_MEMORY
    sums = (
        np.memmap(scratch / "sums", np.int64, "w+", shape=n_rows * width)
        if is_large
        else np.zeros(n_rows * width, np.int64)
    )
    for stored in progress(matrix.blocks(BLOCK_VALUES, scratch), "Pooling cells"):
        block = as_counts(stored, matrix)
        rows = np.repeat(populations.codes[block.cells].astype(np.int64), np.diff(block.indptr))
        np.add.at(sums, rows * width + block.genes, block.counts.astype(np.int64))
    return np.asarray(sums).reshape(n_rows, width)[:-1]


def _called(
    targets: Targets,
    settings: Settings,
    genes: Integers,
    regions: Integers,
    populations: Grouping,
    sums: Integers,
    min_umis: int,
) -> Iterator[pa.Table]:
    shallow = {}
    for name, umis in zip(populations.names, sums, strict=True):
        counts = np.append(umis, 0.0)
        everything = Signal(counts, 1e6 * counts / max(1, counts.sum()), np.ones(len(counts)))
        features, result = everything[genes], LibraryResult({"library": name})
        try:
            if counts.sum() < min_umis:
                raise InputError(f"it has {counts.sum():,.0f} UMIs, under {min_umis:,}.")
            add_calls(
                result,
                targets,
                settings,
                features,
                genes >= 0,
                everything[regions],
                settings.protocol,
            )
        except InputError as error:
            shallow[name] = str(error)
            result.calls = call_rows(name, targets, settings, features, genes >= 0, None)
        yield result.calls
    if shallow:
        first, cause = next(iter(shallow.items()))
        warn(
            f"{len(shallow):,} of {len(sums):,} populations are not assessable "
            f"({examples(shallow)}). {first}: {cause}"
        )
