"""Where a gene is on, and what is on in a tissue, from the stored calls."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefloor.errors import examples
from genefloor.formats.gene_lookup import GeneLookup
from genefloor.formats.tissue_names import tissue_key
from genefloor.notes import note, warn
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.calls import CALLS
from genefloor.resource.tables.species import GENES

_SCHEMA = pa.schema(
    dict.fromkeys(("gene_id", "symbol", "tissue", "condition", "call"), pa.string())
    | {"n_libraries": pa.int64(), "tpm": pa.float64(), "score": pa.float64()}
    | dict.fromkeys(("method", "query"), pa.string())
)


class _Stored:
    """A species' calls, which hold every gene in id order for one condition after another."""

    def __init__(self, snapshot: Snapshot, species: str) -> None:
        self.genes = snapshot.read(
            GENES, snapshot.require("candidates", species), ["gene_id", "symbol"]
        )
        self.calls = CALLS.arrow_schema.empty_table()
        if snapshot.find("calls", species):
            self.calls = snapshot.read(CALLS, snapshot.require("calls", species))
        self.starts = np.arange(0, len(self.calls), len(self.genes))
        self.tissues: list[str] = self.calls["tissue"].take(self.starts).to_pylist()

    def rows(self, positions: np.ndarray, query: str | None) -> pa.Table:
        rows = self.calls.take(positions)
        rows = rows.append_column("symbol", self.genes["symbol"].take(positions % len(self.genes)))
        return rows.append_column(
            "query", pa.repeat(pa.scalar(query, pa.string()), len(rows))
        ).select(_SCHEMA.names)


def expressed(
    snapshot: Snapshot,
    species: str,
    *,
    gene: str | Sequence[str] = (),
    tissue: str | None = None,
    all: bool = False,
) -> pa.Table:
    """The stored calls of some genes, or the genes that are present; with `all`, every call.

    A gene that the species lacks has the call `unknown_gene`, and one for which there are no
    libraries has `no_data`. A symbol that several genes share gives them all.
    """
    stored = snapshot.cached(_Stored, snapshot.require("candidates", species).name)
    starts = stored.starts[
        [tissue is None or tissue_key(name) == tissue_key(tissue) for name in stored.tissues]
    ]
    if not stored.tissues:
        warn(
            f"{snapshot.title.capitalize()} has no calls for {species}. "
            f"{snapshot.way_forward('calls', species)}"
        )
    elif not starts.size:
        warn(
            f"There are no calls for {tissue!r}; {species} has "
            f"{examples(dict.fromkeys(stored.tissues), 20)}."
        )
    names = list(dict.fromkeys([gene] if isinstance(gene, str) else gene))
    if not names:
        rows = stored.rows((starts[:, None] + np.arange(len(stored.genes))).ravel(), None)
        return rows if all else rows.filter(pc.equal(rows["call"], "present"))
    parts, unknown = [], []
    for name, found in zip(names, GeneLookup.of(stored.genes).find(names), strict=True):
        if len(found) > 1:
            note(f"{name!r} can mean {len(found)} genes, and all are shown.")
        if found and starts.size:
            parts.append(stored.rows((np.array(found)[:, None] + starts).ravel(), name))
            continue
        unknown += [] if found else [name]
        answer = {"query": name, "tissue": tissue, "call": "no_data" if found else "unknown_gene"}
        genes = stored.genes.take(found).to_pylist() if found else [{}]
        parts.append(pa.Table.from_pylist([row | answer for row in genes], _SCHEMA))
    if unknown:
        warn(f"{species} has no gene {examples(unknown, 10)}.")
    return pa.concat_tables(parts)
