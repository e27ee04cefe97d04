"""Bisque's marker-based scores, which compare samples within a type and are not fractions."""

from collections import Counter

import numpy as np
import pyarrow as pa

from genefloor.arrays import Floats, Integers, Mask
from genefloor.errors import InputError, examples
from genefloor.formats.bulk import Bulk, BulkLike, read_bulk
from genefloor.formats.files import PathLike
from genefloor.formats.tables import read_table
from genefloor.methods.deconvolution.marker_scores import MIN_MARKERS, marker_score
from genefloor.notes import note, warn
from genefloor.queries.markers import MARKERS_PER_TYPE
from genefloor.queries.shared_genes import GENE_TITLES, bulk_rows, locate_genes, shared_genes
from genefloor.queries.signatures import Reference, load_reference
from genefloor.resource.snapshot import Snapshot

MIN_SAMPLES = 3
_SCHEMA = pa.schema(
    {
        "sample": pa.string(),
        "cell_type": pa.string(),
        "relative_score": pa.float64(),
        "n_markers": pa.int64(),
        "status": pa.string(),
    }
)


def marker_scores(
    snapshot: Snapshot,
    dataset: str,
    bulk: BulkLike,
    *,
    genes: PathLike | None = None,
    top: int = MARKERS_PER_TYPE,
    linear: bool = False,
) -> pa.Table:
    """A centred score for each sample and type, from the type's markers alone.

    Args:
        genes: A table of `cell_type`, `gene_id` and, if wanted, `weight`, best first. By default,
            the data set's `top` markers.
    """
    reference, table = load_reference(snapshot, dataset), read_bulk(bulk, linear=linear)
    is_usable = (table.totals > 0) & ~table.looks_logged
    if is_usable.sum() < MIN_SAMPLES:
        raise InputError(
            f"Scores compare samples, so they need at least {MIN_SAMPLES}, and {table.source} has "
            f"{is_usable.sum()} with counts. `genefloor deconvolve` takes one."
        )
    lists: dict[str, tuple[Integers, Floats]]
    if genes is None:
        shared = shared_genes(snapshot, reference, table, "markers", top, "bisque")
        pairs = zip(reference.types, shared.markers, strict=True)
        lists = {name: (shared.rows[own], np.ones(len(own))) for name, own in pairs}
    else:
        lists = _listed(snapshot, reference, table, genes)
    parts = [_scored(table, is_usable, name, *own) for name, own in lists.items()]
    if few := [name for name, part in zip(lists, parts, strict=True) if not part[3][0].as_py()]:
        warn(f"Under {MIN_MARKERS} markers vary for {examples(few, 20)}, which get no score.")
    note("These scores compare samples within a type. They are not fractions.")
    rows = pa.concat_tables(parts or [_SCHEMA.empty_table()])
    return rows.take(np.arange(len(rows)).reshape(-1, len(table.samples)).T.ravel())


def _scored(bulk: Bulk, is_usable: Mask, name: str, rows: Integers, weights: Floats) -> pa.Table:
    samples = bulk.values(rows)[is_usable] / bulk.totals[is_usable, None]
    varies, scores, n_used = np.ptp(samples, axis=0) > 0, np.full(len(is_usable), np.nan), 0
    if varies.sum() >= MIN_MARKERS:
        scores[is_usable], n_used = marker_score(samples[:, varies], weights[varies])
    failures = np.where(bulk.looks_logged, "looks_logged", "no_counts")
    statuses = np.where(is_usable, "ok" if n_used else "too_few_genes", failures)
    size = len(scores)
    columns = [bulk.samples, [name] * size, pa.array(scores, mask=np.isnan(scores))]
    return pa.table([*columns, [n_used] * size, statuses.tolist()], schema=_SCHEMA)


def _listed(
    snapshot: Snapshot, reference: Reference, bulk: Bulk, path: PathLike
) -> dict[str, tuple[Integers, Floats]]:
    table = read_table(path, {"cell_type": ["cluster", "celltype"], "gene_id": GENE_TITLES[1:]})
    names, types = table.text("gene_id"), np.array(table.text("cell_type"), object)
    weights = table.numbers("weight") if table.find("weight") else np.ones(len(names))
    if not (is_valid := np.isfinite(weights) & (weights > 0)).all():
        line = table.lines[is_valid.argmin()]
        raise InputError(f"{table.path}, line {line:,}: give a finite weight above 0.")
    by_gene, times = bulk_rows(snapshot, reference, bulk), Counter(names)
    rows = np.append(by_gene, -1)[locate_genes(names, reference, bulk, by_gene)]
    is_kept = (rows >= 0) & np.array([times[name] == 1 for name in names], bool)
    note(f"{is_kept.sum():,} of {len(names):,} markers are listed once and found on both sides.")
    members = {name: is_kept & (types == name) for name in sorted(set(types))}
    return {name: (rows[own], weights[own]) for name, own in members.items()}
