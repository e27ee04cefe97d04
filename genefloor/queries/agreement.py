"""The genes that a data set's regions or conditions agree on."""

from typing import Any

import numpy as np
import pyarrow as pa

from genefloor.notes import note, warn
from genefloor.queries.catalogue import stored
from genefloor.queries.rankings import from_rows, rankings
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.datasets import SUBSETS, WHOLE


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
