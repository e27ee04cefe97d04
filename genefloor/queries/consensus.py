"""The consensus of several data sets' rankings.

Any choice of filters gives another consensus, so each data set's genes are read once a release
and kept as numbers, which makes matching them a matter of indexing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from threading import Lock

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefloor.arrays import Floats, Integers
from genefloor.formats.identifiers import match_ids, positions_in
from genefloor.methods.ranks import best_first
from genefloor.queries.catalogue import described
from genefloor.queries.rankings import SCHEMA, rankings
from genefloor.resource.manifest import name_key
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.datasets import CONSENSUS, DATASET_GENES, WHOLE

KEPT_CONSENSUSES = 128
_NO_NAME = 0


class _Names:
    """A number for each of a species' ids and symbols seen so far."""

    def __init__(self, _snapshot: Snapshot, _species: str) -> None:
        self.text, self._adding = pa.array([None], pa.string()), Lock()

    def codes(self, names: pa.ChunkedArray) -> Integers:
        with self._adding:
            codes = positions_in(names, self.text)
            new = names.take(np.flatnonzero(codes < 0)).combine_chunks().dictionary_encode()
            codes[codes < 0] = len(self.text) + np.array(new.indices)
            self.text = pa.concat_arrays([self.text, new.dictionary])
        return codes.astype(np.int32)

    def positions(self, codes: Integers, known: Integers) -> Integers:
        """Each code's position in `known`, or -1."""
        places = np.full(len(self.text), -1, np.int32)
        places[known] = np.arange(len(known), dtype=np.int32)
        places[_NO_NAME] = -1
        return places[codes]


@dataclass(frozen=True, slots=True)
class _Genes:
    """Ids and symbols as codes. `lone_symbols` has no name where genes share their symbol."""

    ids: Integers
    symbols: Integers
    lone_symbols: Integers
    is_versioned: bool

    @classmethod
    def of(cls, ids: Integers, symbols: Integers, texts: pa.ChunkedArray) -> "_Genes":
        is_versioned = pc.any(pc.match_substring_regex(texts[:50], r"\.\d|\|")).as_py()
        lone = np.where(np.bincount(symbols)[symbols] == 1, symbols, _NO_NAME)
        return cls(ids, symbols, lone, bool(is_versioned))


@dataclass(frozen=True, slots=True, kw_only=True)
class _Dataset:
    """`places` is each measured gene's row among the ranked, or -1; `flags` is by that row."""

    measured: _Genes
    ranked: _Genes
    places: Integers
    relative_ranks: Floats
    flags: dict[int, list[str]]


class _Union:
    """The genes that any of the data sets ranks."""

    def __init__(self, names: _Names) -> None:
        self.names, self.is_versioned = names, False
        self.ids = self.symbols = np.empty(0, np.int32)

    def among(self, genes: _Genes) -> Integers:
        """Each one's row in a data set's genes, or -1: by id, else by a symbol that is unique."""
        rows = self.names.positions(self.ids, genes.ids)
        waiting = np.flatnonzero(rows < 0)
        found = self.names.positions(self.symbols[waiting], genes.lone_symbols)
        if (found >= 0).any():
            is_free = (np.bincount(found + 1)[found + 1] == 1) & ~np.isin(found, rows)
            rows[waiting[is_free]] = found[is_free]
        if (self.is_versioned or genes.is_versioned) and (rows < 0).any():
            loose = match_ids(*map(self.names.text.take, (self.ids, genes.ids))).positions
            rows = np.where((rows < 0) & ~np.isin(loose, rows), loose, rows)
        return rows

    def add(self, ranked: _Genes) -> None:
        rows, is_new = self.among(ranked), np.ones(len(ranked.ids), bool)
        is_new[rows[rows >= 0]] = False
        self.ids = np.append(self.ids, ranked.ids[is_new])
        self.symbols = np.append(self.symbols, ranked.symbols[is_new])
        self.is_versioned |= ranked.is_versioned


def consensus(snapshot: Snapshot, datasets: tuple[str, ...], tissue: str) -> pa.Table:
    """Genes by their mean relative rank in the data sets that measure them, which must be most.

    A gene that a data set measures but filters out counts as 0 there.
    """
    return snapshot.cached(_recent)(datasets, tissue)


def _recent(snapshot: Snapshot) -> Callable[[tuple[str, ...], str], pa.Table]:
    return lru_cache(KEPT_CONSENSUSES)(partial(_consensus, snapshot))


def _consensus(snapshot: Snapshot, datasets: tuple[str, ...], tissue: str) -> pa.Table:
    names = snapshot.cached(_Names, name_key(described(snapshot, datasets[0])["species"]))
    parts, genes = [snapshot.cached(_dataset, name, names) for name in datasets], _Union(names)
    # Data sets with both ids and symbols go first: they link those that have only one of the two.
    for part in sorted(parts, key=lambda part: part.ranked.ids[0] == part.ranked.symbols[0]):
        genes.add(part.ranked)
    sums, n_ranking, n_measuring = np.zeros((3, len(genes.ids)))
    flags: dict[int, set[str]] = {}
    for part in parts:
        rows = genes.among(part.measured)
        places = np.where(rows >= 0, part.places[rows], -1)
        sums += np.where(places >= 0, part.relative_ranks[places], 0)
        n_ranking += places >= 0
        n_measuring += rows >= 0
        is_flagged = np.zeros(len(part.relative_ranks) + 1, bool)
        is_flagged[list(part.flags)] = True
        for gene in np.flatnonzero(is_flagged[places]).tolist():
            flags.setdefault(gene, set()).update(part.flags[places[gene]])
    kept = np.flatnonzero(n_measuring > len(datasets) / 2)
    means, joined = sums[kept] / n_measuring[kept], np.full(len(sums), None)
    joined[list(flags)] = [";".join(sorted(own)) for own in flags.values()]
    same = {"dataset": CONSENSUS, "subset": WHOLE, "tissue": tissue, "n_ranked": len(kept)}
    columns = {name: pa.repeat(value, len(kept)) for name, value in same.items()} | {
        "rank": best_first(means),
        "gene_id": names.text.take(genes.ids[kept]),
        "symbol": names.text.take(genes.symbols[kept]),
        "flags": pa.array(joined[kept], pa.string()),
        "relative_rank": means,
        "n_rankings": n_ranking[kept].astype(int),
    }
    rows = pa.table(columns).sort_by([("rank", "ascending"), ("gene_id", "ascending")])
    blank = {kind: pa.nulls(len(kept), kind) for kind in set(SCHEMA.types)}
    return pa.table(
        [rows[field.name] if field.name in columns else blank[field.type] for field in SCHEMA],
        schema=SCHEMA,
    )


def _dataset(snapshot: Snapshot, dataset: str, names: _Names) -> _Dataset:
    ranked = rankings(snapshot, dataset, WHOLE)[WHOLE]
    item = snapshot.require("dataset", dataset)
    # Every subset lists the same genes, so the first one's will do.
    rows = snapshot.read(DATASET_GENES, item, ["gene_id", "symbol"])
    rows = rows.slice(0, described(snapshot, dataset)["n_genes"])
    both = pa.chunked_array([*rows["gene_id"].chunks, *rows["symbol"].chunks])
    ids, symbols = np.split(names.codes(both), 2)
    places = positions_in(rows["gene_id"], ranked["gene_id"].combine_chunks()).astype(np.int32)
    by_rank = np.flatnonzero(places >= 0)[np.argsort(places[places >= 0])]
    return _Dataset(
        measured=_Genes.of(ids, symbols, rows["gene_id"]),
        ranked=_Genes.of(ids[by_rank], symbols[by_rank], ranked["gene_id"]),
        places=places,
        relative_ranks=ranked["relative_rank"].to_numpy(),
        flags={
            row: text.split(";") for row, text in enumerate(ranked["flags"].to_pylist()) if text
        },
    )
