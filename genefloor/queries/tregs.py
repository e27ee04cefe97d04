"""Total RNA expression genes for a tissue."""

from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from genefloor.errors import InputError, examples
from genefloor.formats.tissue_names import tissue_key
from genefloor.notes import note, warn
from genefloor.queries.catalogue import described, find_datasets, regions_named, stored
from genefloor.queries.rankings import BRIEF, SCHEMA, from_rows, is_subset, rankings
from genefloor.resource.manifest import name_key
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables import datasets as tables

_EVIDENCE = {
    "subsets": tables.SUBSETS,
    "cutoffs": tables.TREG_CUTOFFS,
    "groups": tables.TREG_GROUPS,
    "zeros": tables.PROPORTION_ZERO,
    "genes": tables.DATASET_GENES,
    "types": tables.TREG_TYPES,
    "left-out": tables.TREG_LEFT_OUT,
}


def tregs(
    snapshot: Snapshot,
    tissue: str | None = None,
    *,
    species: str | None = None,
    dataset: str | None = None,
    top: int | None = 10,
    all: bool = False,
    gene: str | Sequence[str] = (),
    assay: str | None = None,
    age: str | None = None,
    disease: str | None = None,
    cell_type: str | Sequence[str] = (),
    subset: str | None = None,
    shared: bool = False,
    max_count: float | None = None,
    evidence: bool = False,
) -> pa.Table:
    """The best genes of each ranking of a tissue and its parts, after their consensus.

    Args:
        tissue: A UBERON label, synonym or id, a data set's free text, or a region's name.
        top: Genes from each ranking, unless `all` that are ranked are wanted.
        gene: Instead, say how these ids or symbols fared, in `query`, `status` and `reason`.
        cell_type: Use only data sets that have all these types.
        subset: Only `all`, or only this region or condition.
        shared: Instead, give the genes in the `top` of every region, or of every condition.
        max_count: Skip genes with a higher mean count, or flagged as too abundant.
        evidence: Add the columns on stability, abundance and slope.
    """
    genes, cell_types = ([x] if isinstance(x, str) else list(x or ()) for x in (gene, cell_type))
    if top is not None and top < 1:
        raise InputError(f"top is {top}; ask for at least 1 gene.")
    if shared and (genes or subset or max_count is not None):
        raise InputError("--shared does not go with --gene, --subset or --max-count. Keep one.")
    if max_count is not None and not max_count > 0:
        raise InputError(f"--max-count is {max_count}. Give a mean count above 0.")
    facts = {"species": species, "assay": assay, "age": age, "disease": disease}
    datasets = find_datasets(snapshot, tissue, dataset, facts, cell_types)
    regions = regions_named(snapshot, tissue)
    whole = [name for name in datasets if name not in regions]
    subsets = {
        name: regions.get(name, subset)
        for name in datasets
        if name in whole or is_subset(regions[name], subset)
    }
    top, columns = None if all else top, SCHEMA.names if evidence else BRIEF
    if datasets and not (whole if shared else subsets):
        warn(f"No data: {tissue!r} is itself one region. Leave out --subset and --shared.")
    if genes:
        return _explained(snapshot, subsets, genes, columns)
    if shared:
        from genefloor.queries.agreement import shared_genes

        parts = [shared_genes(snapshot, name, top) for name in whole]
    else:
        parts = _consensuses(snapshot, whole, tissue) if is_subset(tables.WHOLE, subset) else []
        parts += [
            rows for name, own in subsets.items() for rows in rankings(snapshot, name, own).values()
        ]
        if subsets and not parts:
            known = sorted({own for name in datasets for own in rankings(snapshot, name)})
            warn(f"No data for the subset {subset!r}. There are {examples(known, 12)}.")
        if max_count is not None:
            parts = _below(parts, max_count)
        parts = [rows.slice(0, top) for rows in parts]
    return (pa.concat_tables(parts) if parts else SCHEMA.empty_table()).select(columns)


def treg_evidence(snapshot: Snapshot, dataset: str, what: str = "cutoffs") -> pa.Table:
    """A table behind a ranking: subsets, cutoffs, groups, zeros, genes, types or left-out."""
    if what not in _EVIDENCE:
        raise InputError(f"There is no evidence {what!r}. Choose from {', '.join(_EVIDENCE)}.")
    if not len(rows := stored(snapshot, _EVIDENCE[what], dataset)):
        warn(f"{dataset} has no such table: it was imported, or built with --only ranks.")
    return rows


def _consensuses(snapshot: Snapshot, datasets: list[str], tissue: str | None) -> list[pa.Table]:
    """One for each species with several data sets of the tissue."""
    if tissue is None or len(datasets) < 2:
        return []
    from genefloor.queries.consensus import consensus

    by_species = defaultdict(list)
    for name in datasets:
        by_species[name_key(described(snapshot, name)["species"])].append(name)
    label, found = snapshot.cached(_label, datasets[0], tissue_key(tissue)), []
    for species, names in by_species.items():
        if len(names) < 2:
            continue
        rows = consensus(snapshot, tuple(names), label)
        if not len(rows):
            warn(f"The {species} data sets share no gene ids or symbols, so have no consensus.")
        if len(by_species) > 1:
            rows = rows.set_column(0, "dataset", pa.repeat(f"consensus ({species})", len(rows)))
        note(f"The consensus is of {len(names)} {species} data sets: {examples(names, 12)}.")
        found.append(rows)
    return found


def _label(snapshot: Snapshot, dataset: str, name: str) -> str:
    rows = stored(snapshot, tables.TISSUE_NAMES, dataset).to_pylist()
    return next(row["tissue"] for row in rows if row["name"] == name)


def _below(parts: list[pa.Table], max_count: float) -> list[pa.Table]:
    if any(rows["mean_count"].null_count for rows in parts):
        note("A consensus or an import has no counts, so it loses only its flagged genes.")
    is_flagged = pc.match_substring(pc.field("flags"), tables.TOO_ABUNDANT)
    is_high = pc.coalesce(is_flagged | (pc.field("mean_count") > max_count), pc.scalar(False))
    return [rows.filter(~is_high) for rows in parts]


def _explained(
    snapshot: Snapshot, subsets: dict[str, str | None], genes: list[str], columns: list[str]
) -> pa.Table:
    from genefloor.queries.verdicts import VERDICT_COLUMNS, verdicts

    genes = list(dict.fromkeys(genes))
    rows = [row for name, own in subsets.items() for row in verdicts(snapshot, name, genes, own)]
    if subsets and not rows:
        warn(f"No data for the subset {next(iter(subsets.values()))!r}.")
    for status in ("unknown", "ambiguous"):
        if names := dict.fromkeys(row["query"] for row in rows if row["status"] == status):
            where = "the data set" if len(subsets) == 1 else "at least one data set"
            warn(f"{status.capitalize()} in {where} ({len(names):,}): {examples(names, 12)}.")
    fields = [SCHEMA.field(name) for name in dict.fromkeys([*columns, "limiting_group"])]
    return from_rows(rows, pa.schema([*fields, *((name, pa.string()) for name in VERDICT_COLUMNS)]))
