"""Libraries to a reference: the candidate regions that are quiet enough to be background."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from genefloor.arrays import Floats, Mask
from genefloor.builders.curation import Choice, Curator, described, pass_as_silent, tested_regions
from genefloor.errors import InputError, examples, raise_all
from genefloor.formats.files import PathLike
from genefloor.formats.libraries import Library, LibraryPaths, find_libraries
from genefloor.methods.calling import Signal, Test, judge
from genefloor.methods.merging import simes
from genefloor.methods.mixture import Mixture
from genefloor.methods.pooling import Pool, log2_tpm
from genefloor.methods.pvalue import MIN_REGIONS_WITH_READS
from genefloor.notes import note, progress, warn
from genefloor.queries.batches import Batch
from genefloor.queries.targets import Targets, require_one_reference
from genefloor.resource.building import StagedItem, building
from genefloor.resource.manifest import Item
from genefloor.resource.store import StoreLike
from genefloor.resource.tables import species as tables

METHOD_VERSION = 2


def build_reference(
    species: str,
    libraries: LibraryPaths = (),
    *,
    sheet: PathLike | None = None,
    curation: str = "mixture",
    component: int | None = None,
    mitt: float | None = None,
    reason: str | None = None,
    stability: bool = False,
    executor: Executor | None = None,
    store: StoreLike = None,
) -> Item:
    """Choose a species' reference regions from libraries quantified against its candidates.

    Args:
        curation: mixture, crossover, or counts, which also tests each region in each library.
        component: Overrides the mixture's threshold, as does `mitt` (log2 TPM), with a `reason`.
        stability: Repeat the curation without each library, and each `tissue` of the sheet.
    """
    curator, found = Curator(curation, component, mitt, reason), find_libraries(libraries, sheet)
    if stability and len(found) < 2:
        raise InputError("Leaving a library out needs two or more. Add one, or drop --stability.")
    with building(store) as build:
        candidates = build.draft.require("candidates", species)
        rows = build.draft.read(tables.CANDIDATES, candidates)
        if len(rows) < MIN_REGIONS_WITH_READS:
            raise InputError(
                f"{candidates.name} has {len(rows)} candidate regions, and a background needs "
                f"{MIN_REGIONS_WITH_READS}. Its genome has too little intergenic space: try "
                "`build candidates --regions flanking`, or call with --method zfpkm or tpm."
            )
        staged = build.new_item(
            "reference",
            candidates.name,
            asdict(curator),
            method_version=METHOD_VERSION,
            built_on=candidates,
        )
        for library in found:
            staged.add_source("library", library.path, name=library.name)
        batch = Batch(build.draft, species, "candidates", executor)
        targets, pool = batch.targets, _pooled(batch, found, "Pooling")
        region_logs, gene_logs = _logs(targets, pool)
        choice = curator.choose(region_logs, gene_logs[targets.is_coding])
        is_reference, p_values = choice.is_quiet, None
        fates = {"counts": pool.counts[targets.regions], "log2_tpm": region_logs}
        if curation == "counts":
            p_values = _tested(batch, choice.is_quiet, found)
            fates["p_value"], is_reference = simes(p_values), pass_as_silent(p_values)
        n_with_reads = np.count_nonzero(fates["counts"][is_reference])
        if n_with_reads < MIN_REGIONS_WITH_READS:
            raise InputError(
                f"The {curation} curation keeps {n_with_reads} regions with reads, and calls need "
                f"{MIN_REGIONS_WITH_READS}. Add libraries, or use --curation mixture."
            )
        if choice.mixture:
            fates["component"] = _add_mixture(staged, choice.mixture, region_logs)
        columns = dict(zip(rows.column_names, rows.columns, strict=True))
        staged.add_table(tables.REGIONS, columns | fates | {"is_reference": is_reference})
        genes = {"gene_id": targets.genes["gene_id"], "counts": targets.by_gene(pool.counts)}
        staged.add_table(tables.POOLED_GENES, genes | {"log2_tpm": gene_logs})
        sizes = {"n_libraries": len(found), "n_reference": is_reference.sum()}
        staged.add_row(tables.CURATION, curation=curation, reason=reason, **sizes, **choice.row)
        note(f"{candidates.name}: {_outcome(choice, is_reference, region_logs)}")
        _add_effects(staged, list(batch.map(partial(_effect, is_reference), found, "Comparing")))
        if stability:
            _add_stability(staged, _Omissions(batch, curator, pool, found, p_values, is_reference))
    return build.items[0]


def _read(targets: Targets, library: Library) -> tuple[Floats, Floats, str] | str:
    try:
        aligned = targets.read(library)
    except InputError as error:
        return f"library {library.name}: {error}"
    return aligned.counts, aligned.effective_length, aligned.reference


def _pooled(batch: Batch, libraries: Sequence[Library], label: str = "") -> Pool:
    pool, problems, references = Pool(len(batch.targets.ids)), [], {}
    for library, result in zip(libraries, batch.map(_read, libraries, label), strict=True):
        if isinstance(result, str):
            problems.append(result)
        else:
            pool.add(*result[:2])
            references[library.name] = result[2]
    raise_all(problems, f"Pooling for {batch.targets.species}")
    require_one_reference(references)
    return pool


def _logs(targets: Targets, pool: Pool) -> tuple[Floats, Floats]:
    tpm = pool.tpm()
    return log2_tpm(tpm[targets.regions]), log2_tpm(targets.by_gene(tpm))


def _regions(targets: Targets, library: Library) -> Signal:
    # Indexing by position copies; a slice would keep the whole library in memory.
    regions = targets.read(library).signal(targets.regions)
    return regions[np.arange(len(regions.counts))]


def _tested(batch: Batch, is_quiet: Mask, libraries: Sequence[Library]) -> Floats:
    regions = list(batch.map(_regions, libraries, "Reading regions"))
    p_values = tested_regions(regions, is_quiet, batch.executor)
    if shallow := [libraries[i].name for i in np.flatnonzero(np.isnan(p_values[0])).tolist()]:
        warn(f"{examples(shallow)} have no reads in the quiet regions, and test none.")
    return p_values


def _effect(is_reference: Mask, targets: Targets, library: Library) -> dict[str, Any]:
    aligned = targets.read(library)
    genes, is_measured = targets.features(aligned)
    is_coding, row = targets.is_coding & is_measured, dict[str, Any](library=library.name)
    for suffix, chosen in (("_uncurated", targets.is_background), ("", is_reference)):
        row[f"matt{suffix}"] = row[f"coding_present{suffix}"] = None
        # A library can be too shallow to call alone, yet add to the pool.
        with suppress(InputError):
            verdict = judge(Test(), genes, aligned.signal(targets.regions)[chosen], is_coding)
            row[f"matt{suffix}"] = verdict.matt
            if is_coding.any():
                row[f"coding_present{suffix}"] = verdict.is_present[is_coding].mean()
    return row


def _add_effects(staged: StagedItem, rows: list[dict[str, Any]]) -> None:
    staged.add_table(tables.CURATION_EFFECTS, pa.Table.from_pylist(rows))
    if lost := [row["library"] for row in rows if row["matt_uncurated"] and not row["matt"]]:
        warn(
            f"In {len(lost):,} of the {len(rows):,} libraries ({examples(lost)}), too few of the "
            "kept regions have reads for the method pvalue. Call them with --method counts, or "
            "keep more regions with a higher --mitt."
        )


@dataclass(frozen=True, slots=True)
class _Omissions:
    """A finished curation, to be repeated without some of its libraries."""

    batch: Batch
    curator: Curator
    pool: Pool
    libraries: Sequence[Library]
    p_values: Floats | None
    is_reference: Mask

    def groups(self) -> Iterator[tuple[str, str, list[int]]]:
        tissues = defaultdict(list)
        for position, library in enumerate(self.libraries):
            yield "library", library.name, [position]
            if tissue := library.condition("tissue"):
                tissues[tissue.casefold()].append(position)
        if len(tissues) > 1:
            yield from (("tissue", tissue, members) for tissue, members in tissues.items())

    def without(self, members: list[int]) -> dict[str, Any]:
        targets = self.batch.targets
        left_out = _pooled(self.batch, [self.libraries[member] for member in members])
        region_logs, gene_logs = _logs(targets, self.pool.without(left_out))
        try:
            choice = self.curator.choose(region_logs, gene_logs[targets.is_coding])
        except InputError:
            return dict.fromkeys(("mitt_log2", "n_reference", "jaccard"))
        kept = choice.is_quiet
        if self.p_values is not None:
            # The others' nulls are not refitted: that would cost the square of the libraries.
            kept = pass_as_silent(np.delete(self.p_values, members, axis=1))
        jaccard = (kept & self.is_reference).sum() / (kept | self.is_reference).sum()
        return {"mitt_log2": choice.row["mitt_log2"], "n_reference": kept.sum(), "jaccard": jaccard}


def _add_stability(staged: StagedItem, omissions: _Omissions) -> None:
    rows: list[dict[str, Any]] = [
        {"left_out": kind, "name": name, **omissions.without(members)}
        for kind, name, members in progress(list(omissions.groups()), "Leaving out")
    ]
    staged.add_table(tables.CURATION_STABILITY, pa.Table.from_pylist(rows))
    worst = min(rows, key=lambda row: row["jaccard"] or 0)
    change = (
        f"its Jaccard index is {worst['jaccard']:.3f}" if worst["jaccard"] else "the curation fails"
    )
    note(f"The reference changes most without the {worst['left_out']} {worst['name']}: {change}.")


def _add_mixture(staged: StagedItem, mixture: Mixture, region_logs: Floats) -> Floats:
    """Store the components, and return each candidate's."""
    has_reads, size = ~np.isnan(region_logs), len(mixture.means)
    columns = {
        "component": np.arange(1, size + 1),
        "weight": mixture.weights,
        "mean": mixture.means,
        "variance": mixture.variances,
        "n_assigned": np.bincount(mixture.assigned, minlength=size),
        "mitt_log2": mixture.maxima(region_logs[has_reads]),
    }
    staged.add_table(tables.MIXTURE_COMPONENTS, columns)
    components = np.full(len(region_logs), np.nan)
    components[has_reads] = mixture.assigned + 1
    return components


def _outcome(choice: Choice, is_reference: Mask, region_logs: Floats) -> str:
    kept = f"{is_reference.sum():,} of {len(is_reference):,} candidates are the reference"
    mitt = f"a MITT of {choice.row['mitt_log2']:.3f} log2 TPM"
    if choice.row["chosen_by"] == "mode":
        return f"{kept}, after testing each against the background of those under {mitt}."
    if choice.mixture is None:
        return f"{kept}, with {mitt}."
    maxima = choice.mixture.maxima(region_logs[~np.isnan(region_logs)])
    keeps_all = len(maxima) == 1 and choice.row["chosen_by"] != "mitt"
    return (
        f"{kept}, with {mitt} (model {choice.mixture.model}, {described(maxima)})."
        + " With one component every candidate is kept." * keeps_all
    )
