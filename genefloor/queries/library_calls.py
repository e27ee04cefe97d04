"""Calling one library: its rows of calls, its row of the summary and its flags."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefloor.arrays import Floats, Mask
from genefloor.errors import InputError
from genefloor.formats.abundances import tpm_from
from genefloor.formats.libraries import Library
from genefloor.methods import calling
from genefloor.methods.calling import Signal, Test, Verdict, judge
from genefloor.methods.density import bandwidth, density
from genefloor.methods.protocols import not_captured, protocol_named
from genefloor.queries.targets import NOTABLE_SHARE_UNMATCHED, Aligned, Targets

LEVELS = ("gene", "transcript")
FEW_CODING_READS = 1_000
# Real libraries with DNA lie at 0.06 and 0.13, and clean ones under 0.001.
HIGH_BACKGROUND = 0.01


@dataclass(frozen=True, slots=True)
class Settings:
    """How libraries are called, and what is kept beside the calls."""

    test: Test
    level: str = "gene"
    protocol: str | None = None
    with_densities: bool = False
    with_bgeecall_columns: bool = False

    def __post_init__(self) -> None:
        if self.level not in LEVELS:
            raise InputError(f"There is no level {self.level!r}. Use gene or transcript.")
        if self.protocol is not None:
            protocol_named(self.protocol)

    @property
    def region_set(self) -> str:
        return "reference" if self.test.has_background else "none"

    @classmethod
    def of(cls, level: str = "gene", protocol: str | None = None, **test: Any) -> "Settings":
        return cls(Test(**test), level, protocol)


@dataclass(slots=True)
class LibraryResult:
    """One library's row of the summary, and its calls; None if it failed.

    Attributes:
        densities: A `log2_tpm` grid, and on it the `coding`, `other` and `regions` curves.
        bgeecall_columns: Each row's `length`, and its `abundance` as a TPM over genes alone.
    """

    summary: dict[str, Any]
    calls: pa.Table | None = None
    remark: str | None = None
    reference: str = ""
    fit: dict[str, float] = field(default_factory=dict)
    densities: dict[str, Floats] = field(default_factory=dict)
    bgeecall_columns: dict[str, Floats] = field(default_factory=dict)


def call_library(
    settings: Settings, release: str, targets: Targets, library: Library
) -> LibraryResult:
    summary = {"library": library.name, "method": settings.test.method, "release": release}
    result = LibraryResult(summary)
    try:
        aligned = targets.read(library)
        features, is_measured = targets.features(aligned, settings.level)
        protocol = protocol_of(library) or settings.protocol
        regions = targets.background(aligned)
        add_calls(result, targets, settings, features, is_measured, regions, protocol)
    except InputError as error:
        result.summary |= {"status": "failed", "message": str(error)}
        return result
    if aligned.unmatched_reads > NOTABLE_SHARE_UNMATCHED:
        add_flag(result.summary, "unmatched_reads")
    if settings.with_bgeecall_columns:
        result.bgeecall_columns = _bgeecall_columns(targets, aligned, features, settings.level)
    result.remark, result.reference = _remark(aligned), aligned.reference
    return result


def protocol_of(library: Library) -> str | None:
    """The protocol in the sheet, if it is one whose blind spots are known."""
    with suppress(InputError):
        return protocol_named(library.condition("protocol") or "")
    return None


def add_calls(
    result: LibraryResult,
    targets: Targets,
    settings: Settings,
    features: Signal,
    is_measured: Mask,
    regions: Signal,
    protocol: str | None,
) -> None:
    """Test the features and fill in the result. On InputError, it has the regions' numbers."""
    test, summary = settings.test, result.summary
    if test.has_background:
        summary["n_regions"] = regions.tpm.size
        summary["n_regions_with_reads"] = np.count_nonzero(regions.tpm)
    is_coding = targets.is_coding[
        targets.gene_of if settings.level == "transcript" else slice(None)
    ]
    genes, is_coding = features[is_measured], is_coding[is_measured]
    verdict = judge(test, genes, regions, is_coding)
    summary |= {
        "status": "ok",
        "matt": verdict.matt,
        "coding_present": verdict.is_present[is_coding].mean() if is_coding.any() else None,
        "regions_present": verdict.region_is_present.mean() if test.has_background else None,
        "background": _background_level(genes, regions),
        "reads": genes.counts.sum(),
    }
    summary["flags"] = ";".join(_flags(genes.counts[is_coding], summary["background"]))
    result.fit = verdict.fit
    result.calls = call_rows(
        summary["library"], targets, settings, features, is_measured, verdict, protocol
    )
    if settings.with_densities:
        groups = {
            "coding": genes.tpm[is_coding],
            "other": genes.tpm[~is_coding],
            "regions": regions.tpm,
        }
        logs = {name: np.log2(tpm[tpm > 0]) for name, tpm in groups.items()}
        # Regions of one or two reads would be spikes that flatten the other curves.
        result.densities = densities(logs, least_width=0.4)


def call_rows(
    name: str,
    targets: Targets,
    settings: Settings,
    features: Signal,
    is_measured: Mask,
    verdict: Verdict | None,
    protocol: str | None = None,
) -> pa.Table:
    """A row for every feature. Without a verdict, those that were measured are not assessable."""
    about, n_rows = targets.genes, len(is_measured)
    if settings.level == "transcript":
        about = about.take(targets.gene_of).add_column(0, "transcript_id", targets.ids[:n_rows])
    codes = np.full(n_rows, calling.NOT_MEASURED)
    codes[is_measured] = calling.NOT_ASSESSABLE if verdict is None else verdict.is_present
    has_no_length = is_measured & (features.exposure <= 0)
    is_blind = has_no_length.copy()
    if protocol:
        excluded = pc.match_substring_regex(about["biotype"], not_captured(protocol))
        is_blind |= excluded.fill_null(False).to_numpy()
    codes[is_blind & (codes == calling.ABSENT)] = calling.NOT_ASSESSABLE
    scores = dict.fromkeys(("z", "p_value", "q_value"), pa.nulls(n_rows, pa.float64()))
    for column, values in (verdict.scores if verdict else {}).items():
        placed = np.full(n_rows, np.nan)
        placed[is_measured] = values
        scores[column] = pa.array(placed, mask=np.isnan(placed) | has_no_length)
    return pa.table(
        {
            "library": pa.repeat(name, n_rows),
            **dict(zip(about.column_names, about.columns, strict=True)),
            "counts": pa.array(features.counts, mask=~is_measured),
            "tpm": pa.array(features.tpm, mask=~is_measured),
            **scores,
            "call": pa.array(calling.CALLS).take(codes),
            "method": pa.repeat(settings.test.method, n_rows),
        }
    )


def densities(logs: dict[str, Floats], least_width: float = 0) -> dict[str, Floats]:
    """Each group's density on one grid, which is under the key `log2_tpm`."""
    logs = {name: values for name, values in logs.items() if values.size > 1}
    if not logs:
        return {}
    pooled = np.concatenate(list(logs.values()))
    grid = np.linspace(np.quantile(pooled, 0.001) - 2, np.quantile(pooled, 0.999) + 2, 200)
    return {"log2_tpm": grid} | {
        name: density(values, grid, max(bandwidth(values), least_width))
        for name, values in logs.items()
    }


def add_flag(summary: dict[str, Any], flag: str) -> None:
    summary["flags"] = ";".join(filter(None, [summary.get("flags"), flag]))


def _background_level(genes: Signal, regions: Signal) -> float | None:
    """Reads per base in the median region over that in all genes. DNA covers every region."""
    regions = regions[regions.exposure > 0]
    if not regions.counts.size or not genes.counts.any():
        return None
    typical = np.median(regions.counts / regions.exposure)
    return float(typical * genes.exposure.sum() / genes.counts.sum())


def _flags(coding_counts: Floats, background: float | None) -> Iterator[str]:
    if coding_counts.size and coding_counts.sum() < FEW_CODING_READS:
        yield "few_coding_reads"
    if background is not None and background > HIGH_BACKGROUND:
        yield "high_background"


def _bgeecall_columns(
    targets: Targets, library: Aligned, features: Signal, level: str
) -> dict[str, Floats]:
    rows = slice(targets.regions.start)
    length, abundance = (
        library.effective_length[rows],
        tpm_from(library.counts[rows], library.effective_length[rows]),
    )
    if level == "transcript":
        return {"length": length, "abundance": abundance}
    weights = np.where(
        features.tpm[targets.gene_of] > 0, library.tpm[rows], library.is_measured[rows]
    )
    mean_length = targets.by_gene(weights * length) / np.maximum(targets.by_gene(weights), 1e-300)
    return {"length": mean_length, "abundance": targets.by_gene(abundance)}


def _remark(library: Aligned) -> str | None:
    """What was read, unless it is a quantifier's transcripts with every id known."""
    is_plain = library.match.is_exact and library.match.found.all()
    if is_plain and library.source in {"kallisto", "salmon"}:
        return None
    rows = "genes" if library.lists_genes else "transcripts"
    return f"read as {library.source}, with counts of {rows}; {library.agreement}"
