"""The cell types that make up bulk samples, from a data set's stored signature."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from genefloor.arrays import Floats
from genefloor.errors import InputError, examples
from genefloor.formats.bulk import Bulk, BulkLike, read_bulk
from genefloor.formats.files import PathLike
from genefloor.methods.deconvolution.cohorts import (
    ANCHORED,
    METHODS,
    Cohort,
    Estimate,
    combine_references,
    estimate_cohort,
    failure,
)
from genefloor.notes import note, warn
from genefloor.queries.fractions import Deconvolution
from genefloor.queries.markers import MARKERS_PER_TYPE
from genefloor.queries.rna_content import given_content
from genefloor.queries.shared_genes import GeneChoice, SharedGenes, shared_genes
from genefloor.queries.signatures import Reference, load_reference
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.datasets import DATASETS


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """How to deconvolve; `deconvolve` describes each."""

    method: str = "robust"
    genes: GeneChoice = None
    top: int = MARKERS_PER_TYPE
    rna_content: PathLike | Mapping[str, float] | None = None
    content_column: str | None = None
    fill_content: bool = False
    matrix: PathLike | None = None
    cells: PathLike | None = None
    matched: bool | None = None
    also: Sequence[str] = ()
    linear: bool = False

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(
                f"There is no method {self.method!r}. Choose from {examples(METHODS, 9)}."
            )
        needs = {
            "--matrix needs --method bisque": self.matrix and self.method != "bisque",
            "--matched needs --method bisque": self.matched and self.method != "bisque",
            "--also needs --method scdc": self.also and self.method != "scdc",
            "--cells needs --matrix": self.cells and not self.matrix,
            "--content-column and --fill-content need --rna-content": self.rna_content is None
            and (self.content_column or self.fill_content),
        }
        if unmet := next((text for text, is_unmet in needs.items() if is_unmet), None):
            raise InputError(f"{unmet}. Add that, or leave the option out.")


def deconvolution(
    snapshot: Snapshot, /, dataset: str, bulk: BulkLike, **options: Any
) -> Deconvolution:
    """The whole result of `deconvolve`, with the same options, for several of its tables."""
    chosen = Options(**options)
    references = _references(snapshot, dataset, chosen.also)
    _note_protocol(snapshot, references[0])
    return fit_bulk(snapshot, references, read_bulk(bulk, linear=chosen.linear), chosen)


def deconvolve(snapshot: Snapshot, /, dataset: str, bulk: BulkLike, **options: Any) -> pa.Table:
    """Each sample's cell and RNA fractions, with a 95% interval for the cell fraction.

    Args:
        bulk: Counts or TPM, genes by samples: a file, or a table with the gene ids first or as
            its index.
        method: `robust` (the default), `music`, `bisque`, `dwls`, `scdc` or `nnls`.
        genes: `markers`, `all`, a file or a list. By default markers; for `dwls`, its own choice.
        top: Markers for each type; 25.
        rna_content: A table or a mapping of each type's RNA content, in place of its UMIs.
        content_column: The column of that table, if it is not `rna_content`.
        fill_content: Use the UMIs, rescaled, for the types that it lacks.
        matrix: The data set's matrix, for Bisque's original scaling; `cells` holds its labels.
        matched: Whether Bisque learns from samples named as donors. By default, if it can.
        also: More data sets, for SCDC to combine.
        linear: Vouches that values which look logged are not.
    """
    return deconvolution(snapshot, dataset, bulk, **options).fractions()


def deconvolve_summary(
    snapshot: Snapshot, /, dataset: str, bulk: BulkLike, **options: Any
) -> pa.Table:
    """One row for each sample, with its status and fit. It takes the options of `deconvolve`."""
    return deconvolution(snapshot, dataset, bulk, **options).summary()


def fit_bulk(
    snapshot: Snapshot, references: list[Reference], bulk: Bulk, options: Options
) -> Deconvolution:
    method, all_types = METHODS[options.method], references[0].types
    references = _usable_types(references, options.method)
    reference, source, content = references[0], f"the counts of {references[0].name}'s cells", None
    if options.rna_content is not None:
        source, content = given_content(
            reference, options.rna_content, options.content_column, options.fill_content
        )
    matches = [
        shared_genes(snapshot, each, bulk, options.genes, options.top, options.method)
        for each in references
    ]
    if len(references) > 1:
        estimates = _ensemble(references, matches, bulk, content)
    elif options.method == "bisque":
        estimates = _bisque(snapshot, reference, matches[0], bulk, content, options)
    else:
        cohort = Cohort(bulk.values(matches[0].rows[matches[0].genes]), bulk.totals)
        signature = reference.signature.of_genes(matches[0].genes)
        estimates = estimate_cohort(options.method, signature, cohort, content)
    for row in np.flatnonzero(bulk.looks_logged):
        estimates[row] = Estimate(status="looks_logged")
    if options.method == "bisque":
        note(f"Bisque estimates cell fractions; RNA content, from {source}, gives rna_fraction.")
    else:
        note(f"cell_fraction is corrected for RNA content, from {source}. Do not correct it again.")
    _warn_of_samples(bulk, estimates)
    return Deconvolution(
        method=options.method,
        release=snapshot.name,
        reference=reference,
        all_types=all_types,
        bulk=bulk,
        shared=matches[0],
        content=method.content(reference.signature) if content is None else content,
        content_source=source,
        estimates=estimates,
    )


def _references(snapshot: Snapshot, dataset: str, also: Sequence[str]) -> list[Reference]:
    names = [dataset, *([also] if isinstance(also, str) else also)]
    references = [load_reference(snapshot, name) for name in names]
    if len({reference.name for reference in references}) < len(references):
        raise InputError("--also repeats a data set. Name each once.")
    return references


def _note_protocol(snapshot: Snapshot, reference: Reference) -> None:
    facts = snapshot.read(DATASETS, snapshot.require("dataset", reference.name))
    if facts["assay"][0].as_py() == "nuclei":
        note(f"{reference.name} is of nuclei, which lack the cytoplasm that most bulk RNA is from.")


def _usable_types(references: list[Reference], method: str) -> list[Reference]:
    """The references, cut to the types that the method can estimate."""
    first, min_donors = references[0], METHODS[method].min_donors
    if len(first.donors) < min_donors:
        others = ", ".join(name for name, each in METHODS.items() if each.min_donors == 1)
        raise InputError(
            f"{method} needs at least {min_donors} donors, and {first.name} has 1. Build it with "
            f"--donor, or choose from {others}."
        )
    types = [name for name in first.types if all(name in each.types for each in references)]
    problem = "are not in every reference"
    if method == "music":
        types = [name for name in types if name not in first.one_donor_types]
        problem = "are in one donor only, and music needs at least 2 for each type"
    elif len(first.donors) > 1 and first.one_donor_types:
        warn(f"Types found in one donor only: {examples(first.one_donor_types, 20)}.")
    if not (lost := sorted({name for each in references for name in each.types} - set(types))):
        return references
    if len(types) < 2:
        raise InputError(f"Under 2 types are left, since {examples(lost, 20)} {problem}.")
    warn(f"{examples(lost, 20)} {problem}. They get no estimate: their RNA goes to the others.")
    return [each.of_types(types) for each in references]


def _ensemble(
    references: list[Reference], matches: list[SharedGenes], bulk: Bulk, content: Floats | None
) -> list[Estimate]:
    """SCDC on each reference, over the genes chosen for any that all of them have."""
    rows = np.unique(np.concatenate([match.rows[match.genes] for match in matches]))
    for match in matches:
        rows = np.intersect1d(rows, match.rows)
    if len(rows) < 2 * len(references[0].types):
        raise InputError(
            f"The references have only {len(rows)} of the chosen genes in common. Add --genes all."
        )
    cohort, signatures = Cohort(bulk.values(rows), bulk.totals), []
    for reference, match in zip(references, matches, strict=True):
        genes = np.intersect1d(rows, match.rows, return_indices=True)[2]
        signatures.append(reference.signature.of_genes(genes))
    each = [estimate_cohort("scdc", signature, cohort, content) for signature in signatures]
    estimates, weights = combine_references(signatures, each, np.nan_to_num(cohort.samples))
    named = (f"{r.name} {weight:.3f}" for r, weight in zip(references, weights, strict=True))
    note(f"Weights of the references, fitted to this cohort: {', '.join(named)}.")
    return estimates


def _bisque(
    snapshot: Snapshot,
    reference: Reference,
    shared: SharedGenes,
    bulk: Bulk,
    content: Floats | None,
    options: Options,
) -> list[Estimate]:
    samples = bulk.values(shared.rows[shared.genes])
    usable = [row for row, own in enumerate(samples) if not failure(own, len(reference.types))]
    if len(usable) < 2:
        raise InputError(
            f"bisque needs at least 2 usable bulk samples, and {bulk.source} has {len(usable)}. "
            "The other methods take one."
        )
    if len(reference.donors) == 2:
        warn("bisque is unreliable with only 2 donors.")
    signature, totals = reference.signature.of_genes(shared.genes), bulk.totals
    if options.matrix is None:
        note(
            "Cells are scaled over all genes, as by Bisque's old.cpm=FALSE. Its default scales "
            "them over the chosen genes, which a release cannot hold: give --matrix for that."
        )
    else:
        from genefloor.queries.marker_shares import shares_within

        item = snapshot.require("dataset", reference.name)
        shares = shares_within(shared.genes, reference, item, options.matrix, options.cells)
        signature, totals = replace(signature, mean_cell_share=shares), np.nansum(samples, axis=1)
    matched = _matched_donors(reference, bulk, usable, options.matched)
    return estimate_cohort("bisque", signature, Cohort(samples, totals, matched), content)


def _matched_donors(
    reference: Reference, bulk: Bulk, usable: list[int], wanted: bool | None
) -> dict[int, int]:
    donors = {name: donor for donor, name in enumerate(reference.donors)}
    matched = {row: donors[bulk.samples[row]] for row in usable if bulk.samples[row] in donors}
    if wanted is not False and 2 <= len(matched) < len(usable):
        note(
            f"{len(matched)} samples are named as donors, so Bisque learns its transformation "
            "from them; their rows hold the counted cells. --no-matched turns this off."
        )
        return matched
    if wanted:
        raise InputError(
            f"--matched needs at least 2 samples named as donors ({examples(donors)}) and 1 other. "
            f"{bulk.source} has {len(matched)} and {len(usable) - len(matched)}."
        )
    warn(
        "Without matched donors, bisque is anchored to the reference's composition: it pulls the "
        "cohort's mean there, and each sample's answer depends on the others."
    )
    return {}


def _warn_of_samples(bulk: Bulk, estimates: list[Estimate]) -> None:
    by_flag: dict[str, list[str]] = {}
    for sample, estimate in zip(bulk.samples, estimates, strict=True):
        for flag in set(estimate.status.split(";")) - {"ok", ANCHORED, "matched_donor"}:
            by_flag.setdefault(flag, []).append(sample)
    for flag, samples in sorted(by_flag.items()):
        warn(f"Status {flag} for {len(samples):,} of {len(estimates):,}: {examples(samples, 5)}.")
