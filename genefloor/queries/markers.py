"""The genes that mark each cell type of a data set."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefloor.arrays import Integers
from genefloor.errors import InputError, examples
from genefloor.methods.mean_ratio import MeanRatios, mean_ratios
from genefloor.methods.one_vs_all import donor_adjusted_test, welch_test
from genefloor.notes import note, warn
from genefloor.queries.signatures import Reference, load_reference
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.cell_types import MARKERS

METHODS = ("mean-ratio", "one-vs-all")
MARKERS_PER_TYPE = 25


def markers(
    snapshot: Snapshot,
    dataset: str,
    *,
    top: int | None = MARKERS_PER_TYPE,
    all: bool = False,
    method: str = "mean-ratio",
    adjust_donor: bool = False,
    gene: str | Sequence[str] = (),
) -> pa.Table:
    """Each cell type's `top` markers, best first, or `all` the ranked genes.

    Args:
        method: `mean-ratio`, or `one-vs-all` for t-tests against all other cells.
        adjust_donor: Makes the donor a covariate of `one-vs-all`.
        gene: Ids or symbols to give the ranks of, in place of the top.
    """
    if top is not None and top < 1:
        raise InputError(f"top is {top}; ask for at least 1 gene.")
    if method not in METHODS:
        raise InputError(f"There is no marker method {method!r}. Choose from {examples(METHODS)}.")
    if adjust_donor and method != "one-vs-all":
        raise InputError("Only one-vs-all can adjust for donors. Add --method one-vs-all.")
    reference = load_reference(snapshot, dataset)
    ratios, top = mean_ratios(reference.signature), None if gene or all else top
    if method == "mean-ratio":
        rankings = (ratios.ranked(k, reference.name_order) for k in range(len(reference.types)))
        parts = [ratio_rows(reference, ratios, k, genes[:top]) for k, genes in enumerate(rankings)]
        if top is not None:
            _warn_of_weak_types(reference, parts, top)
    else:
        parts = list(_tested(reference, ratios, top, adjust_donor))
    rows = pa.concat_tables(parts)
    if gene and not len(rows := _of_genes(rows, gene)):
        warn(
            f"{reference.name} ranks no such gene: it is not in the data set, or, for the mean "
            "ratio, under half of the cells of every type have it."
        )
    return rows


def marker_of(
    snapshot: Snapshot, gene: str | Sequence[str], *, top: int | None = MARKERS_PER_TYPE
) -> pa.Table:
    """The data sets and cell types that have a gene among their `top` mean-ratio markers.

    `gene` is one or more ids or symbols, in any case. Ranks are stored down to 100.
    """
    rows = _of_genes(snapshot.read_all(MARKERS), gene)
    if top is not None:
        rows = rows.filter(pc.less_equal(rows["rank"], top))
    if not len(rows):
        note(f"No data set in {snapshot.title} has that gene among its best markers.")
    return rows.sort_by([("rank", "ascending"), ("dataset", "ascending")])


def ratio_rows(
    reference: Reference, ratios: MeanRatios, cell_type: int, genes: Integers
) -> pa.Table:
    """The result's rows for one type's `genes`, ranked in the order given."""
    means, second = reference.signature.mean_logcounts, ratios.second_types[cell_type, genes]
    detected = reference.signature.n_detected[cell_type, genes]
    return pa.table(
        {
            "cell_type": pa.repeat(reference.types[cell_type], len(genes)),
            "rank": np.arange(1, len(genes) + 1),
            "gene_id": reference.gene_ids.take(genes),
            "symbol": reference.symbols.take(genes),
            "mean_ratio": pa.array(
                values := ratios.ratios[cell_type, genes], mask=np.isnan(values)
            ),
            "second_type": pa.array(reference.types).take(second),
            "mean_target": means[cell_type, genes],
            "mean_second": means[second, genes],
            "detected": detected / reference.signature.type_sizes[cell_type],
        }
    )


def _tested(
    reference: Reference, ratios: MeanRatios, top: int | None, adjust_donor: bool
) -> Iterator[pa.Table]:
    types = np.arange(len(reference.types))
    if adjust_donor:
        if len(reference.donors) < 2:
            raise InputError(
                f"{reference.name} has 1 donor, and adjusting for donors needs at least 2. "
                "Build it with --donor, or leave out --adjust-donor."
            )
        is_confounded = np.isnan(reference.signature.adjusted_log_fc[:, 0])
        names = examples((reference.types[k] for k in types[is_confounded]), 20)
        problem = f"{names} share no donor with another type, so type and donor are confounded"
        if is_confounded.all():
            raise InputError(f"In {reference.name}, {problem}. Leave out --adjust-donor.")
        if is_confounded.any():
            warn(f"{problem}; they have no rows.")
        types = types[~is_confounded]
    for cell_type in types.tolist():
        test = (donor_adjusted_test if adjust_donor else welch_test)(reference.signature, cell_type)
        genes = np.lexsort((reference.name_order, test.log_p_value))[:top]
        rows = ratio_rows(reference, ratios, cell_type, genes)
        for name, values in asdict(test).items():
            rows = rows.append_column(name, pa.array(values[genes]))
        yield rows


def _warn_of_weak_types(reference: Reference, parts: list[pa.Table], top: int) -> None:
    counts = [np.count_nonzero(part["mean_ratio"].to_numpy() > 1) for part in parts]
    if weak := [f"{name} {n}" for name, n in zip(reference.types, counts, strict=True) if n < top]:
        warn(
            f"Some types have under {top} genes with a ratio above 1 ({', '.join(weak)}). "
            "A gene with a lower ratio is not a marker."
        )


def _of_genes(rows: pa.Table, gene: str | Sequence[str]) -> pa.Table:
    names = [gene] if isinstance(gene, str) else gene
    wanted = pa.array([name.strip().lower() for name in names], pa.string())
    by_id, by_symbol = (pc.is_in(pc.utf8_lower(rows[c]), wanted) for c in ("gene_id", "symbol"))
    return rows.filter(pc.or_(by_id, by_symbol))
