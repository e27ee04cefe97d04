"""Libraries to a reference: the candidate regions that are quiet enough to be background."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from genefloor.arrays import Floats
from genefloor.errors import InputError, raise_all
from genefloor.formats.abundances import read_abundances
from genefloor.formats.files import PathLike
from genefloor.formats.libraries import Library, LibraryPaths, find_libraries
from genefloor.methods.mixture import Mixture, fit_mixture
from genefloor.methods.overlap import last_quiet_component
from genefloor.methods.pooling import Pool, log2_tpm
from genefloor.methods.pvalue import MIN_REGIONS_WITH_READS
from genefloor.notes import note, progress
from genefloor.parallel import ordered_map
from genefloor.queries.targets import Aligned, Targets
from genefloor.resource.building import building
from genefloor.resource.manifest import Item
from genefloor.resource.store import StoreLike
from genefloor.resource.tables.species import (
    CANDIDATES,
    CURATION,
    MIXTURE_COMPONENTS,
    POOLED_GENES,
    REGIONS,
)

METHOD_VERSION = 1
CURATIONS = ("mixture",)


def build_reference(
    species: str,
    libraries: LibraryPaths = (),
    *,
    sheet: PathLike | None = None,
    curation: str = "mixture",
    component: int | None = None,
    mitt: float | None = None,
    reason: str | None = None,
    store: StoreLike = None,
) -> Item:
    """Choose a species' reference regions from libraries quantified against its candidates.

    The reference is every candidate whose pooled TPM is at most the MITT, those without reads
    included. The overlap rule sets the MITT, unless `component` or `mitt` (in log2 TPM) does;
    either needs a `reason`.
    """
    _check_choice(curation, component, mitt, reason)
    found = find_libraries(libraries, sheet)
    with building(store) as build:
        candidates = build.draft.require("candidates", species)
        parameters = {"curation": curation, "component": component, "mitt": mitt, "reason": reason}
        staged = build.new_item(
            "reference",
            candidates.name,
            parameters,
            method_version=METHOD_VERSION,
            built_on=candidates,
        )
        for library in found:
            staged.add_source("library", library.path, name=library.name)
        targets = Targets(build.draft, species, "candidates")
        pool = _pooled(targets, found)
        tpm = pool.tpm()
        region_logs, gene_logs = log2_tpm(tpm[targets.regions]), log2_tpm(targets.by_gene(tpm))
        has_reads = ~np.isnan(region_logs)
        mixture = _fitted(region_logs[has_reads], len(region_logs))
        maxima = mixture.maxima(region_logs[has_reads])
        choice = _choose(maxima, gene_logs[targets.is_coding], component, mitt)
        is_reference = ~(region_logs > choice["mitt_log2"])
        _check_enough(int((is_reference & has_reads).sum()), choice["mitt_log2"], maxima)

        components = np.full(len(region_logs), np.nan)
        components[has_reads] = mixture.assigned + 1
        rows = build.draft.read(CANDIDATES, candidates)
        fates = {"counts": pool.counts[targets.regions], "log2_tpm": region_logs}
        fates |= {"component": components, "is_reference": is_reference}
        staged.add_table(REGIONS, dict(zip(rows.column_names, rows.columns, strict=True)) | fates)
        genes = {"gene_id": targets.genes["gene_id"], "counts": targets.by_gene(pool.counts)}
        staged.add_table(POOLED_GENES, genes | {"log2_tpm": gene_logs})
        staged.add_table(MIXTURE_COMPONENTS, _component_columns(mixture, maxima))
        staged.add_row(
            CURATION,
            curation=curation,
            reason=reason,
            model=mixture.model,
            n_components=len(maxima),
            n_libraries=len(found),
            n_reference=is_reference.sum(),
            **choice,
        )
        note(
            f"{candidates.name}: {is_reference.sum():,} of {len(is_reference):,} candidates are "
            f"the reference, with a MITT of {choice['mitt_log2']:.3f} log2 TPM (model "
            f"{mixture.model}, {_described(maxima)})."
            + (" With one component every candidate is kept." * (len(maxima) == 1 and mitt is None))
        )
    return build.items[0]


def _check_choice(
    curation: str, component: int | None, mitt: float | None, reason: str | None
) -> None:
    if curation not in CURATIONS:
        raise InputError(f"There is no curation {curation!r}. Use {', '.join(CURATIONS)}.")
    if component is not None and mitt is not None:
        raise InputError("Give --component or --mitt, not both.")
    if mitt is not None and not math.isfinite(mitt):
        raise InputError(f"--mitt is {mitt}. Give a log2 TPM, such as -1.5.")
    if (component is not None or mitt is not None) and not (reason or "").strip():
        raise InputError("A manual choice is stored with its reason. Add --reason TEXT.")


def _pooled(targets: Targets, libraries: Sequence[Library]) -> Pool:
    def read(library: Library) -> Aligned | str:
        try:
            return targets.align(read_abundances(library.path))
        except InputError as error:
            return f"library {library.name}: {error}"

    pool, problems = Pool(len(targets.ids)), []
    for result in progress(ordered_map(read, libraries), "Pooling", len(libraries)):
        if isinstance(result, str):
            problems.append(result)
        else:
            pool.add(result.counts, result.effective_length)
    raise_all(problems, f"Pooling for {targets.species}")
    return pool


def _fitted(logs: Floats, n_candidates: int) -> Mixture:
    if logs.size < MIN_REGIONS_WITH_READS or np.ptp(logs) < 1e-9:
        raise InputError(
            f"{logs.size} of {n_candidates:,} candidates have reads in the pooled libraries; "
            f"{MIN_REGIONS_WITH_READS} that differ in TPM are needed. Add more or deeper libraries."
        )
    return fit_mixture(logs)


def _choose(
    maxima: Floats, coding_logs: Floats, component: int | None, mitt: float | None
) -> dict[str, Any]:
    if mitt is not None:
        return {"chosen_by": "mitt", "mitt_log2": mitt}
    coding_logs = coding_logs[~np.isnan(coding_logs)]
    chosen_by = "overlap" if component is None else "component"
    if component is None:
        if len(maxima) > 1 and not coding_logs.size:
            raise InputError(
                "The overlap rule needs protein_coding genes with reads, and there are none. "
                f"Choose with --component or --mitt; the mixture has {_described(maxima)}."
            )
        component = 1 if len(maxima) == 1 else last_quiet_component(maxima, coding_logs) + 1
    if not 1 <= component <= len(maxima) or np.isnan(maxima[component - 1]):
        raise InputError(
            f"No region belongs to component {component}: the mixture has {_described(maxima)}."
        )
    return {"chosen_by": chosen_by, "component": component, "mitt_log2": maxima[component - 1]}


def _check_enough(n_with_reads: int, mitt: float, maxima: Floats) -> None:
    if n_with_reads < MIN_REGIONS_WITH_READS:
        raise InputError(
            f"A MITT of {mitt:.3f} log2 TPM keeps {n_with_reads} regions with reads, and calls "
            f"need {MIN_REGIONS_WITH_READS}. Choose a higher --mitt or --component; the mixture "
            f"has {_described(maxima)}."
        )


def _described(maxima: Floats) -> str:
    reaches = ", ".join(f"{value:.2f}" for value in maxima)
    return f"{len(maxima)} component{'s' * (len(maxima) > 1)} reaching {reaches}"


def _component_columns(mixture: Mixture, maxima: Floats) -> dict[str, Any]:
    return {
        "component": np.arange(1, len(maxima) + 1),
        "weight": mixture.weights,
        "mean": mixture.means,
        "variance": mixture.variances,
        "n_assigned": np.bincount(mixture.assigned, minlength=len(maxima)),
        "mitt_log2": maxima,
    }
