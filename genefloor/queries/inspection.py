"""What each file is, how well it matches a species or a data set, and what can be run on it."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefloor.errors import InputError, examples, raise_all
from genefloor.formats.abundances import read_abundances
from genefloor.formats.descriptions import Description, describe
from genefloor.formats.files import PathLike, existing
from genefloor.formats.gene_lookup import GeneLookup
from genefloor.formats.identifiers import match_ids
from genefloor.formats.libraries import Library
from genefloor.methods.pvalue import MIN_REGIONS_WITH_READS
from genefloor.notes import progress
from genefloor.parallel import ordered_map
from genefloor.queries.markers import MARKERS_PER_TYPE
from genefloor.queries.shared_genes import shared_genes
from genefloor.queries.signatures import load_reference
from genefloor.queries.targets import (
    MAX_SHARE_UNMATCHED,
    MIN_SHARE_OF_REGIONS,
    Targets,
    require_one_reference,
)
from genefloor.queries.verdicts import all_genes
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.datasets import WHOLE

SCHEMA = pa.schema(
    dict.fromkeys(("file", "kind", "format", "units"), pa.string())
    | dict.fromkeys(("n_genes", "n_transcripts", "n_targets", "n_cells", "n_samples"), pa.int64())
    | dict.fromkeys(("counts", "labels", "detail"), pa.string())
    | {"matched": pa.float64()}
    | dict.fromkeys(("match", "commands", "problem"), pa.string())
)
_COMMANDS_BY_SET = {
    "reference": "call",
    "candidates": "build reference",
    "none": "call --method zfpkm or tpm",
}


def inspect(
    snapshot: Snapshot | None,
    files: PathLike | Sequence[PathLike],
    *,
    species: str | None = None,
    dataset: str | None = None,
    layer: str | None = None,
) -> pa.Table:
    """A row for each file. One that cannot be used has only its `problem`.

    Each file is read whole, and so is each that a sheet lists. Nothing is computed or stored.

    Args:
        species: Also say how the ids match this species', and whether there is a background.
        dataset: Also say how the genes match this data set's.
        layer: Which matrix of a file to look at; by default, wherever the counts are.
    """
    for kind, name in (("candidates", species), ("dataset", dataset)):
        if name is not None:
            assert snapshot is not None
            snapshot.require(kind, name)
    rows = []
    for file in [files] if isinstance(files, str | os.PathLike) else files:
        try:
            found = describe(path := existing(file), layer)
            if found.libraries and (species or found.row["kind"] == "library sheet"):
                _try_libraries(found, _target_sets(snapshot, species))
            elif snapshot and species:
                _match_species(found, snapshot, species)
            if snapshot and dataset:
                _match_dataset(found, snapshot, dataset)
            raise_all(found.problems, path)
            rows.append({"file": str(file), **found.row})
        except InputError as error:
            rows.append({"file": str(file), "problem": str(error)})
    return pa.Table.from_pylist(rows, SCHEMA)


def _target_sets(snapshot: Snapshot | None, species: str | None) -> list[Targets]:
    if snapshot is None or species is None:
        return []
    built = snapshot.find("reference", species)
    has_reference = built is not None and not snapshot.is_stale(built)
    names = [name for name in _COMMANDS_BY_SET if has_reference or name != "reference"]
    return [snapshot.cached(Targets, species, name) for name in names]


def _tried(sets: list[Targets], library: Library) -> dict[str, Any]:
    """The sets of regions that serve a library, and why the first that does not fails."""
    try:
        read = read_abundances(library.path, library.column)
    except InputError as error:
        return {"problem": str(error)}
    trial: dict[str, Any] = {"sets": set(), "matched": 0.0, "reference": ""}
    for targets in sets:
        try:
            aligned = targets.align(read)
        except InputError as error:
            if targets is sets[0] or targets.region_set == "none":
                trial["obstacle"] = str(error)
            continue
        trial |= {"matched": aligned.match.found.mean(), "reference": aligned.reference}
        trial["match"] = aligned.agreement
        n_with_reads = np.count_nonzero(targets.background(aligned).counts)
        if targets.region_set == "reference" and n_with_reads < MIN_REGIONS_WITH_READS:
            trial["obstacle"] = f"only {n_with_reads} regions have reads: too little background."
        else:
            trial["sets"].add(targets.region_set)
    return trial


def _try_libraries(found: Description, sets: list[Targets]) -> None:
    results = ordered_map(partial(_tried, sets), found.libraries)
    names = [library.name for library in found.libraries]
    trials = list(zip(names, progress(results, "Reading libraries", len(names)), strict=True))
    is_sheet = found.row["kind"] == "library sheet"
    for name, trial in trials:
        if is_sheet and sets and "problem" not in trial and not trial["sets"]:
            trial["problem"] = trial["obstacle"]
        if "problem" in trial and (is_sheet or found.bulk is None):
            found.problems.append(f"library {name!r}: {trial['problem']}")
    if not sets or not (read := {name: trial for name, trial in trials if "sets" in trial}):
        return
    try:
        require_one_reference({name: t["reference"] for name, t in read.items() if t["sets"]})
    except InputError as error:
        found.problems.append(str(error))
    shared = set.intersection(*(trial["sets"] for trial in read.values()))
    usable = [words for name, words in _COMMANDS_BY_SET.items() if name in shared]
    usable = usable[:2] if "reference" not in shared else [w for w in usable if "--" not in w]
    worst = min(read.values(), key=lambda trial: trial["matched"])
    obstacles: dict[str, list[str]] = {}
    for name, trial in read.items():
        if "obstacle" in trial:
            obstacles.setdefault(trial["obstacle"], []).append(name)
    said = [f"{examples(own, 6)}: {obstacle}" for obstacle, own in obstacles.items()]
    said = [f"{worst['match']}.", *said] if "match" in worst else said
    found.row |= {"matched": worst["matched"], "match": " ".join(said)}
    found.row["commands"] = ", ".join(["deconvolve"] * (found.bulk is not None) + usable) or None


def _match_species(found: Description, snapshot: Snapshot, species: str) -> None:
    targets = _target_sets(snapshot, species)[0]
    if found.sequences is not None:
        match = match_ids(found.sequences, targets.ids)
        said = f"{match.describe()} to the transcripts and regions of {targets.species}."
        found.row |= {"matched": match.found.mean(), "match": said}
    if found.genes is None:
        return
    if found.matrix is None:
        _match_genes(found, GeneLookup.of(targets.genes), targets.species)
        return
    known = targets.genes["gene_id"].combine_chunks()
    match = found.matrix.matched_to(known)
    regions = targets.ids[targets.regions].filter(targets.is_background)
    spelt = (pc.replace_substring(ids, "_", "-") for ids in (regions, found.genes))
    n_regions = pc.is_in(*spelt).true_count
    found.row["matched"] = min(1, match.found.sum() / max(1, len(found.genes) - n_regions))
    found.row["match"] = (
        f"{match.describe()} to the genes of {targets.species}, and {n_regions:,} to its "
        f"{len(regions):,} {targets.region_set} regions."
    )
    has_background = n_regions >= MIN_SHARE_OF_REGIONS * len(regions)
    if match.found.sum() < MAX_SHARE_UNMATCHED * min(len(found.genes) - n_regions, len(known)):
        _reword(found, "call-cells", "")
    elif not has_background or targets.region_set != "reference":
        _reword(found, "call-cells", "call-cells --method zfpkm or tpm")


def _match_dataset(found: Description, snapshot: Snapshot, dataset: str) -> None:
    if found.genes is None or not len(found.genes):
        return
    _match_genes(found, GeneLookup.of(all_genes(snapshot, dataset)[WHOLE]), dataset)
    if found.bulk is not None:
        try:
            reference = load_reference(snapshot, dataset)
            shared = shared_genes(snapshot, reference, found.bulk, None, MARKERS_PER_TYPE, "robust")
            found.row["matched"] = np.count_nonzero(shared.rows >= 0) / len(found.genes)
            found.row["match"] += f" {len(shared.genes):,} markers would be fitted."
        except InputError as error:
            found.row["match"] += f" {error}"
            _reword(found, "deconvolve", "")


def _match_genes(found: Description, known: GeneLookup, owner: str) -> None:
    assert found.genes is not None
    names = found.genes.to_pylist()
    meanings = known.find(names)
    said = f"{sum(map(bool, meanings)):,} of {len(names):,} genes are in {owner}, by id or symbol"
    if unknown := [name for name, own in zip(names, meanings, strict=True) if not own]:
        said += f" (not {examples(unknown)}; it has {examples(known.ids)})"
    if unclear := [name for name, own in zip(names, meanings, strict=True) if len(own) > 1]:
        said += f"; {len(unclear):,} name several ({examples(unclear)})"
    found.row["matched"] = 1 - len(unknown) / max(1, len(names))
    found.row["match"] = f"{found.row.get('match', '')} {said}.".strip()


def _reword(found: Description, command: str, instead: str) -> None:
    commands = (found.row.get("commands") or "").split(", ")
    kept = (
        instead and own.replace(command, instead) if command in own else own for own in commands
    )
    found.row["commands"] = ", ".join(filter(None, kept)) or None
