"""The few genes whose sum best tracks total RNA."""

from typing import Any

import numpy as np
import pyarrow as pa

from genefloor.arrays import Mask
from genefloor.errors import InputError, examples
from genefloor.formats.gene_lists import GeneList, GenesLike, read_genes
from genefloor.formats.gene_lookup import GeneLookup
from genefloor.formats.identifiers import positions_in
from genefloor.methods.panels import greedy_panels, held_out
from genefloor.notes import note, warn
from genefloor.queries.rankings import rankings
from genefloor.queries.samples import Sample, load_sample
from genefloor.queries.verdicts import all_genes
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.datasets import TOO_ABUNDANT, WHOLE

MAX_SIZE = 20
MAX_FOLDS = 10
FEWEST_HELD_OUT = 5
_BASELINES = {"top_gene": 1, "top_three": 3}
_SCHEMA = pa.schema(
    {"step": pa.int64(), "gene_id": pa.string(), "symbol": pa.string()}
    | {"r2": pa.float64(), "bias": pa.float64(), "rank": pa.int64()}
    | {f"{score}_{name}": pa.float64() for name in _BASELINES for score in ("r2", "bias")}
    | {"held_out": pa.string()}
)


def panel(
    snapshot: Snapshot,
    dataset: str,
    *,
    size: int = 3,
    probes: GenesLike | None = None,
    max_count: float | None = None,
    split: str | None = None,
) -> pa.Table:
    """Choose genes one at a time, and score the choosing on cells that it did not see.

    Beside each step are the scores of the best-ranked eligible gene, and of the best three summed.

    Args:
        probes: The genes to choose from: names, or a file of them.
        max_count: Skip genes with a higher mean count. Those flagged too abundant always are.
        split: Hold out `donors`, or random halves of the `cells`. Default: donors, if there are.
    """
    if not 1 <= size <= MAX_SIZE:
        raise InputError(f"--size is {size}, but a panel has 1 to {MAX_SIZE} genes.")
    if split not in {None, "donors", "cells"}:
        raise InputError(f"--split is {split!r}. Choose donors or cells.")
    sample, dataset = load_sample(snapshot, dataset), snapshot.require("dataset", dataset).name
    genes = _eligible(snapshot, dataset, None if probes is None else read_genes(probes), max_count)
    if len(genes) < size:
        raise InputError(
            f"Only {len(genes)} genes are eligible for a panel of {size}. Lower --size or offer "
            "more; `genefloor tregs --gene G` says why a gene is not ranked."
        )
    ids = pa.array([gene["gene_id"] for gene in genes])
    counts = sample.counts[positions_in(ids, sample.genes["gene_id"].combine_chunks())]
    split, tests = _test_cells(sample, split)
    cells = (counts, sample.totals, sample.types.codes)
    training = np.vstack([np.ones(len(sample.totals), bool), ~tests])
    chosen, *trials = greedy_panels(*cells, training, size, penalise_bias=size == 1)
    common: dict[str, Any] = {"held_out": split}
    for name, n_genes in _BASELINES.items():
        if n_genes <= len(genes):
            scores = held_out(*cells, tests, [range(n_genes)] * len(tests))
            common[f"r2_{name}"], common[f"bias_{name}"] = scores
    rows = []
    for step, gene in enumerate(chosen, 1):
        r2, bias = held_out(*cells, tests, [trial[:step] for trial in trials])
        rows.append(genes[gene] | common | {"step": step, "r2": r2, "bias": bias})
    best = [gene["symbol"] or gene["gene_id"] for gene in genes[:3]]
    note(f"The baselines are the best-ranked eligible genes: {examples(best)}.")
    if size >= 3 and common["r2_top_three"] > rows[-1]["r2"]:
        warn(f"On held-out {split}, those three summed track total RNA better than this panel.")
    return pa.Table.from_pylist(rows, _SCHEMA)


def _eligible(
    snapshot: Snapshot, dataset: str, probes: GeneList | None, max_count: float | None
) -> list[dict[str, Any]]:
    """The ranked genes that may be chosen, best first."""
    genes = rankings(snapshot, dataset)[WHOLE].to_pylist()
    if probes is not None:
        known = GeneLookup.of(all_genes(snapshot, dataset)[WHOLE])
        found, ranked = probes.find_in(known), {gene["gene_id"] for gene in genes}
        ids = {name: known.ids[at[0]].as_py() for name, at in found.items() if len(at) == 1}
        left_out = {
            "are not in the data set": [name for name, at in found.items() if not at],
            "name several genes": [name for name, at in found.items() if len(at) > 1],
            "failed the filters": [name for name, own in ids.items() if own not in ranked],
        }
        for reason, names in left_out.items():
            if names:
                warn(f"{len(names):,} of {len(found):,} probes {reason}: {examples(names, 12)}.")
        offered = set(ids.values())
        genes = [gene for gene in genes if gene["gene_id"] in offered]
    ceiling = np.inf if max_count is None else max_count
    is_high = [
        TOO_ABUNDANT in (gene["flags"] or "") or gene["mean_count"] > ceiling for gene in genes
    ]
    if high := [g["symbol"] or g["gene_id"] for g, no in zip(genes, is_high, strict=True) if no]:
        note(f"Left out as too abundant ({len(high):,}): {examples(high, 6)}.")
    return [gene for gene, no in zip(genes, is_high, strict=True) if not no]


def _test_cells(sample: Sample, split: str | None) -> tuple[str, Mask]:
    """What is held out, and each fold's test cells."""
    from sklearn.model_selection import GroupKFold, RepeatedKFold

    cells, donors = np.arange(len(sample.totals)), sample.donors
    if donors and len(donors.names) > 1 and split != "cells":
        split, n_folds = "donors", min(len(donors.names), MAX_FOLDS)
        folds = GroupKFold(n_folds).split(cells, groups=donors.codes)
    elif split == "donors":
        raise InputError("The data set has under two donors. Use --split cells.")
    else:
        if split is None:
            warn("The data set has under two donors; held-out cells give more hopeful scores.")
        split = "cells"
        folds = RepeatedKFold(n_splits=2, n_repeats=MAX_FOLDS // 2, random_state=0).split(cells)
    tests = np.array([np.isin(cells, test) for _, test in folds])
    if not (is_large := tests.sum(axis=1) >= FEWEST_HELD_OUT).any():
        raise InputError(f"No fold has {FEWEST_HELD_OUT} cells to hold out. Use a larger data set.")
    if not is_large.all():
        warn(f"{(~is_large).sum()} folds of under {FEWEST_HELD_OUT} cells are not scored.")
    note(f"R² and bias are means over {is_large.sum()} folds of held-out {split}.")
    return split, tests[is_large]
