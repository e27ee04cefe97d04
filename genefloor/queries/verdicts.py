"""How named genes fared in a data set, and why."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import pyarrow as pa

from genefloor.formats.gene_lookup import GeneLookup
from genefloor.formats.identifiers import positions_in
from genefloor.queries.catalogue import by_subset, described
from genefloor.queries.rankings import is_subset, rankings
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.datasets import DATASET_GENES, WHOLE

VERDICT_COLUMNS = ("query", "status", "reason")


@lru_cache(16)  # Not on the snapshot, which would keep every data set's genes.
def all_genes(snapshot: Snapshot, dataset: str) -> dict[str, pa.Table]:
    """Every gene of a data set, by subset. All subsets list them in one order."""
    return by_subset(snapshot.read(DATASET_GENES, snapshot.require("dataset", dataset)))


def verdicts(
    snapshot: Snapshot, dataset: str, names: Sequence[str], subset: str | None
) -> Iterator[dict[str, Any]]:
    """A row for each subset and each gene that a name can mean, or one if it means none."""
    facts, subsets = described(snapshot, dataset), all_genes(snapshot, dataset)
    found = GeneLookup.of(subsets[WHOLE]).find(names)
    positions = pa.array([position for each in found for position in each], pa.int64())
    asked = [(name, len(each)) for name, each in zip(names, found, strict=True) for _ in each]
    common = {"dataset": facts["dataset"], "tissue": facts["tissue"]}
    for own, genes in subsets.items():
        if not is_subset(own, subset):
            continue
        genes, ranking = genes.take(positions), rankings(snapshot, dataset).get(own)
        ranks = {}
        if ranking is not None:
            places = positions_in(genes["gene_id"], ranking["gene_id"].combine_chunks())
            ranks = {row["gene_id"]: row for row in ranking.take(places[places >= 0]).to_pylist()}
        for (name, n_meanings), gene in zip(asked, genes.to_pylist(), strict=True):
            row = common | gene | ranks.get(gene["gene_id"], {})
            status, reason = _verdict(row, facts["max_zero"])
            if n_meanings > 1:
                status, reason = "ambiguous", f"One of {n_meanings} genes of this name. {reason}"
            yield row | {"query": name, "status": status, "reason": reason}
    for name, each in zip(names, found, strict=True):
        if not each:
            reason = "The data set has no gene with this id or symbol."
            yield common | {"subset": WHOLE, "query": name, "status": "unknown", "reason": reason}


def _verdict(gene: dict[str, Any], max_zero: float) -> tuple[str, str]:
    if "rank" in gene:
        return "ranked", f"Passed both filters; rank {gene['rank']:,} of {gene['n_ranked']:,}."
    if not gene["top_half"]:
        if gene["mean_logcounts"] == 0:
            return "low_expression", "No cell has a count of it."
        return "low_expression", "Its mean expression is not in the top half of the genes."
    if (zeros := gene["max_proportion_zero"]) is None or zeros < max_zero:
        return "not_ranked", "The published table gives it no rank."
    group = gene["limiting_group"] or "its worst group"
    return "too_many_zeros", (
        f"Zero in {zeros:.1%} of the cells of {group}; it must be below {max_zero * 100:g}% in "
        "every group."
    )
