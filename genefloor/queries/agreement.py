"""Where rankings agree: the consensus of data sets, and the genes that subsets share."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefloor.arrays import Integers
from genefloor.formats.identifiers import match_ids, positions_in
from genefloor.methods.ranks import best_first
from genefloor.notes import note, warn
from genefloor.queries.catalogue import described, stored
from genefloor.queries.rankings import SCHEMA, from_rows, rankings
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.datasets import CONSENSUS, DATASET_GENES, SUBSETS, WHOLE


@dataclass(slots=True)
class _Genes:
    """The genes that any of the data sets ranks."""

    ids: pa.Array = field(default_factory=lambda: pa.array([], pa.string()))
    symbols: pa.Array = field(default_factory=lambda: pa.array([], pa.string()))

    def among(self, genes: pa.Table) -> Integers:
        """Each one's row in a data set's genes, or -1: by id, else by a symbol that is unique."""
        ids, symbols = genes["gene_id"].combine_chunks(), genes["symbol"].combine_chunks()
        rows = positions_in(self.ids, ids)
        waiting = np.flatnonzero((rows < 0) & np.array(self.symbols.is_valid()))
        if waiting.size:
            own = self.symbols.take(waiting)
            first, last = positions_in(own, symbols), positions_in(own, symbols[::-1])
            is_free = (first == len(ids) - 1 - last) & ~np.isin(first, rows)
            is_free &= np.bincount(first + 1)[first + 1] == 1
            rows[waiting[is_free]] = first[is_free]
        if (rows < 0).any() and _are_versioned(ids, self.ids):
            loose = match_ids(self.ids, ids).positions
            rows = np.where((rows < 0) & ~np.isin(loose, rows), loose, rows)
        return rows

    def add(self, ranked: pa.Table) -> None:
        new = ranked.take(np.setdiff1d(np.arange(len(ranked)), self.among(ranked)))
        self.ids = pa.concat_arrays([self.ids, *new["gene_id"].chunks])
        self.symbols = pa.concat_arrays([self.symbols, *new["symbol"].chunks])


def _are_versioned(*ids: pa.Array) -> bool:
    return any(pc.any(pc.match_substring_regex(each[:50], r"\.\d|\|")).as_py() for each in ids)


def consensus(snapshot: Snapshot, datasets: tuple[str, ...], tissue: str) -> pa.Table:
    """Genes by their mean relative rank in the data sets that measure them, which must be most.

    A gene that a data set measures but filters out counts as 0 there.
    """
    tables = [rankings(snapshot, dataset, WHOLE)[WHOLE] for dataset in datasets]
    genes = _Genes()
    # Data sets with both ids and symbols go first: they link those that have only one of the two.
    for ranked in sorted(tables, key=lambda rows: rows["gene_id"][0] == rows["symbol"][0]):
        genes.add(ranked.select(["gene_id", "symbol"]))
    sums, n_ranking, n_measuring = np.zeros((3, len(genes.ids)))
    flags: dict[int, set[str]] = {}
    for dataset, ranked in zip(datasets, tables, strict=True):
        item = snapshot.require("dataset", dataset)
        # Every subset lists the same genes, so the first one's will do.
        measured = snapshot.read(DATASET_GENES, item, ["gene_id", "symbol"])
        measured = measured.slice(0, described(snapshot, dataset)["n_genes"])
        rows = genes.among(measured)
        places = positions_in(measured["gene_id"], ranked["gene_id"].combine_chunks())
        places = np.where(rows >= 0, places[rows], -1)
        sums += np.where(places >= 0, ranked["relative_rank"].to_numpy()[places], 0)
        n_ranking += places >= 0
        n_measuring += rows >= 0
        for gene in np.flatnonzero((places >= 0) & np.array(ranked["flags"].is_valid())[places]):
            flags.setdefault(int(gene), set()).update(
                ranked["flags"][places[gene]].as_py().split(";")
            )
    kept = np.flatnonzero(n_measuring > len(datasets) / 2)
    means = sums[kept] / n_measuring[kept]
    columns = {
        "dataset": [CONSENSUS] * len(kept),
        "subset": [WHOLE] * len(kept),
        "tissue": [tissue] * len(kept),
        "rank": best_first(means),
        "gene_id": genes.ids.take(kept),
        "symbol": genes.symbols.take(kept),
        "n_ranked": [len(kept)] * len(kept),
        "flags": [";".join(sorted(flags.get(gene, ()))) or None for gene in kept.tolist()],
        "relative_rank": means,
        "n_rankings": n_ranking[kept].astype(int),
    }
    filled = {name: columns.get(name, pa.nulls(len(kept))) for name in SCHEMA.names}
    return pa.table(filled).cast(SCHEMA).sort_by([("rank", "ascending"), ("gene_id", "ascending")])


def shared_genes(snapshot: Snapshot, dataset: str, top: int | None) -> pa.Table:
    """The genes among the `top` of every region, and of every condition, with their worst rank."""
    subsets, ranked = stored(snapshot, SUBSETS, dataset).to_pylist(), rankings(snapshot, dataset)
    rows = []
    for kind in (kinds := sorted({row["kind"] for row in subsets} - {WHOLE})):
        names = [row["subset"] for row in subsets if row["kind"] == kind]
        lists = [
            {g["gene_id"]: g for g in ranked[name].to_pylist() if not top or g["rank"] <= top}
            if name in ranked
            else {}
            for name in names
        ]
        common = sorted(set(lists[0]).intersection(*lists))
        note(f"{dataset}: {len(common):,} genes are shared by its {len(names)} {kind}s.")
        found: list[dict[str, Any]] = []
        for gene in common:
            own = [each[gene] for each in lists]
            worst = max(own, key=lambda row: row["rank"])
            flags = {flag for row in own if row["flags"] for flag in row["flags"].split(";")}
            found.append(
                {name: worst[name] for name in ("dataset", "tissue", "rank", "gene_id", "symbol")}
                | {"subset": f"every {kind}", "flags": ";".join(sorted(flags)) or None}
                | {"relative_rank": np.mean([row["relative_rank"] for row in own])}
                | {"n_rankings": len(names)}
            )
        rows += sorted(found, key=lambda row: row["rank"])
    if not kinds:
        warn(f"{dataset} has no regions or conditions. Build it with --region or --by.")
    return from_rows(rows)
