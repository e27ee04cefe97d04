"""Gene sets that hold more of a list's genes than chance would put there."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from genefloor.errors import InputError, examples
from genefloor.formats.files import PathLike
from genefloor.formats.gene_lists import GeneList, GenesLike, read_genes, read_gmt
from genefloor.formats.gene_lookup import GeneLookup
from genefloor.methods.correction import corrected
from genefloor.notes import note, warn
from genefloor.queries.verdicts import all_genes
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.datasets import WHOLE


def enrich(
    snapshot: Snapshot,
    genes: GenesLike,
    *,
    sets: PathLike | Sequence[PathLike],
    universe: GenesLike | None = None,
    dataset: str | None = None,
    min_size: int = 10,
    max_size: int = 500,
) -> pa.Table:
    """The hypergeometric test of each set of each GMT file, most significant first.

    Args:
        genes: Names, a file of them, or a table written by `tregs`.
        universe: The genes that could have been listed.
        dataset: Use its top-half genes as the universe, as the paper does. A table written by
            `tregs` names its data set itself.
        min_size: Sets are tested if they have from this many to `max_size` genes of the universe.
    """
    paths = [sets] if isinstance(sets, str | os.PathLike) else sets
    if not paths or not 1 <= min_size <= max_size:
        raise InputError("Give --sets, and a --min-size from 1 to --max-size.")
    listed = read_genes(genes)
    known = _universe(snapshot, listed, universe, dataset)
    parts = [_tested(Path(path), listed, known, range(min_size, max_size + 1)) for path in paths]
    return pa.concat_tables(parts).sort_by([("p_value", "ascending"), ("set", "ascending")])


def _universe(
    snapshot: Snapshot, listed: GeneList, universe: GenesLike | None, dataset: str | None
) -> GeneLookup | None:
    if universe is not None and dataset is not None:
        raise InputError("--universe and --dataset both give the universe. Keep one.")
    if len(listed.datasets) > 1:
        raise InputError(
            f"{listed.source} has the rankings {examples(sorted(listed.datasets), 9)}. Write one, "
            "with `genefloor tregs --dataset`."
        )
    if universe is not None:
        return read_genes(universe).lookup
    if (dataset := dataset or next(iter(listed.datasets), None)) is None:
        warn(
            "The universe is every gene in the sets, which favours sets of highly expressed genes. "
            "For the paper's, the top half of a data set, give --dataset."
        )
        return None
    genes = all_genes(snapshot, dataset)[WHOLE]
    note(f"The universe is the top-half genes of {dataset}.")
    return GeneLookup.of(genes.filter(genes["top_half"]))


def _tested(path: Path, listed: GeneList, known: GeneLookup | None, sizes: range) -> pa.Table:
    from scipy.stats import hypergeom

    sets = read_gmt(path)
    names = list(dict.fromkeys(gene for _, genes in sets.values() for gene in genes))
    known = known or GeneLookup(*[pa.array(names, pa.string())] * 2)
    meanings = dict(zip(names, known.find(names), strict=True))
    members = {s: {at for g in genes for at in meanings[g]} for s, (_, genes) in sets.items()}
    annotated = set().union(*members.values())
    chosen = _chosen(listed, known, annotated, path)
    if not chosen:
        raise InputError(
            f"No listed gene is in both the universe and {path} (the list: {examples(listed.names)}"
            f"; the sets: {examples(names)}). Use one kind of id, such as symbols, in all three."
        )
    members = {name: genes for name, genes in members.items() if len(genes) in sizes}
    if not members:
        raise InputError(
            f"No set of {path} has {sizes.start} to {sizes.stop - 1} genes of the universe. "
            "Change --min-size or --max-size."
        )
    note(
        f"{path}: testing {len(members):,} of {len(sets):,} sets on {len(chosen):,} genes, among "
        f"the {len(annotated):,} of the universe that are in a set."
    )
    labels = [s or i for s, i in zip(known.symbols.to_pylist(), known.ids.to_pylist(), strict=True)]
    hits = [sorted(labels[at] for at in genes & chosen) for genes in members.values()]
    overlap, size = (np.array([len(genes) for genes in each]) for each in (hits, members.values()))
    p_values = hypergeom.sf(overlap - 1, len(annotated), size, len(chosen))
    columns: dict[str, Any] = {
        "collection": [path.name] * len(members),
        "set": list(members),
        "description": [sets[name][0] for name in members],
        "overlap": overlap,
        "set_size": size,
        "n_genes": [len(chosen)] * len(members),
        "n_universe": [len(annotated)] * len(members),
        "fold_enrichment": overlap / len(chosen) / (size / len(annotated)),
        "p_value": p_values,
        "q_value": corrected(p_values, "bh"),
        "genes": [";".join(genes) for genes in hits],
    }
    return pa.table(columns)


def _chosen(listed: GeneList, known: GeneLookup, annotated: set[int], path: Path) -> set[int]:
    found = listed.find_in(known)
    single = {name: at[0] for name, at in found.items() if len(at) == 1}
    left_out = {
        "are not in the universe": [name for name, at in found.items() if not at],
        "name several genes": [name for name, at in found.items() if len(at) > 1],
        f"are in no set of {path.name}": [n for n, at in single.items() if at not in annotated],
    }
    for reason, names in left_out.items():
        if names:
            warn(f"Left out {len(names):,} of {len(found):,} that {reason}: {examples(names, 12)}.")
    return set(single.values()) & annotated
