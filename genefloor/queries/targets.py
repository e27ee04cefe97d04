"""A species' transcripts and regions, and checking a library against them."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefloor.arrays import Floats, Integers, Mask
from genefloor.errors import InputError, examples
from genefloor.formats.abundances import Abundances, read_abundances, tpm_from
from genefloor.formats.identifiers import IdMatch, match_ids, positions_in, repeated, y_copies
from genefloor.formats.libraries import Library
from genefloor.methods.calling import Signal
from genefloor.methods.pvalue import MIN_REGIONS_WITH_READS
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.species import CANDIDATES, GENES, REGIONS, TRANSCRIPTS

# salmon drops targets whose sequence repeats another's, so a few regions may be missing.
MIN_SHARE_OF_REGIONS = 0.9
MAX_SHARE_UNMATCHED = 0.5
NOTABLE_SHARE_UNMATCHED = 0.05
SHARE_OF_ANOTHER_REFERENCE = 0.01
# A counter takes any fragment that overlaps a feature, so a feature draws on more than its length.
OVERLAP_BASES = 300


@dataclass(frozen=True, slots=True, kw_only=True)
class Aligned:
    """A library in the order of a species' targets: its transcripts, then its candidate regions.

    Targets that the library lacks are zero, and False in `is_measured`. Where the library
    lists genes, each gene's values stand in the place of its first transcript.

    Attributes:
        agreement: How its ids matched, in words.
        reference: What tells its index from the species'; empty if next to nothing does.
    """

    counts: Floats
    tpm: Floats
    effective_length: Floats
    exposure: Floats
    lists_genes: bool
    source: str
    is_measured: Mask
    match: IdMatch
    unmatched_reads: float
    agreement: str
    reference: str

    def signal(self, rows: slice) -> Signal:
        return Signal(self.counts[rows], self.tpm[rows], self.exposure[rows])


def require_one_reference(references: Mapping[str, str]) -> None:
    """Refuse a batch whose libraries, given with their `Aligned.reference`, differ in it."""
    groups: dict[str, list[str]] = {}
    for name, reference in references.items():
        groups.setdefault(reference or "the species' own", []).append(name)
    if len(groups) > 1:
        listed = "".join(f"\n  - {own}: {examples(names, 20)}" for own, names in groups.items())
        raise InputError(
            f"The libraries were quantified against {len(groups)} different references, so they "
            f"do not compare. Requantify against one, or run each group by itself:{listed}"
        )


def _with_y_copies(library: Abundances, match: IdMatch) -> tuple[Abundances, IdMatch]:
    """Add each `_PAR_Y` row that the species does not list to its X copy."""
    copies, originals = y_copies(library.ids)
    is_added = ~match.found[copies] & match.found[originals]
    if not is_added.any():
        return library, match
    is_kept, copies, originals = (
        np.ones(len(library.ids), bool),
        copies[is_added],
        originals[is_added],
    )
    is_kept[copies] = False

    def summed(values: Floats) -> Floats:
        return (values + np.bincount(originals, values[copies], len(values)))[is_kept]

    library = replace(
        library,
        ids=library.ids.filter(is_kept),
        length=library.length[is_kept],
        effective_length=library.effective_length[is_kept],
        counts=summed(library.counts),
        tpm=None if library.tpm is None else summed(library.tpm),
    )
    by_rule = match.by_rule | {"with a _PAR_Y copy added": len(copies)}
    return library, IdMatch(match.positions[is_kept], by_rule)


class Targets:
    """What libraries of one species are quantified against.

    Attributes:
        genes: `gene_id`, `symbol` and `biotype`, sorted by id.
        ids: The transcripts' ids and then the candidate regions'; `regions` slices the latter.
        gene_of: Each transcript's row in `genes`.
        is_background: Which candidates a library must hold: the `reference`, all the
            `candidates`, or `none`.
    """

    def __init__(self, snapshot: Snapshot, species: str, region_set: str) -> None:
        item = snapshot.require("candidates", species)
        self.species, self.region_set = item.name, region_set
        self._has_sequences = {"transcripts", "regions"} <= item.files.keys()
        self.genes = snapshot.read(GENES, item, ["gene_id", "symbol", "biotype"])
        transcripts = snapshot.read(TRANSCRIPTS, item, ["transcript_id", "gene_id", "length"])
        candidates = snapshot.read(CANDIDATES, item, ["region_id", "length"])
        self.ids = pa.concat_arrays(
            [
                transcripts["transcript_id"].combine_chunks(),
                candidates["region_id"].combine_chunks(),
            ]
        )
        self.regions = slice(len(transcripts), len(self.ids))
        self.gene_of = positions_in(transcripts["gene_id"], self.genes["gene_id"].combine_chunks())
        self._has_transcripts = np.bincount(self.gene_of, minlength=len(self.genes)) > 0
        self.is_coding: Mask = (
            positions_in(self.genes["biotype"], pa.array(["protein_coding"])) == 0
        )
        self.lengths: Floats = np.concatenate(
            [rows["length"].cast(pa.float64()).to_numpy() for rows in (transcripts, candidates)]
        )
        self.is_background: Mask = np.full(len(candidates), region_set == "candidates")
        if region_set == "reference":
            fates = snapshot.read(REGIONS, snapshot.require("reference", species), ["is_reference"])
            self.is_background = fates["is_reference"].to_numpy()
        self._last_match: tuple[pa.Array, IdMatch, bool] | None = None

    def by_gene(self, values: Floats | Mask) -> Floats:
        """Sum the transcripts' values within each gene."""
        sums = np.bincount(self.gene_of, values[: self.regions.start], len(self.genes))
        return sums.astype(float, copy=False)

    def longest(self, lengths: Floats) -> Floats:
        """The greatest of the transcripts' lengths within each gene."""
        longest = np.zeros(len(self.genes))
        np.maximum.at(longest, self.gene_of, np.fmax(lengths[: self.regions.start], 0))
        return longest

    def features(self, library: Aligned, level: str = "gene") -> tuple[Signal, Mask]:
        """The library's genes or transcripts, and which of them it measured."""
        if level == "gene":
            # Background falls on all of a gene's exons, and the longest transcript has most.
            counts, tpm = self.by_gene(library.counts), self.by_gene(library.tpm)
            signal = Signal(counts, tpm, self.longest(library.exposure))
            is_whole = library.is_measured[: self.regions.start].all()
            return signal, self._has_transcripts if is_whole else self.by_gene(
                library.is_measured
            ) > 0
        if library.lists_genes:
            raise InputError(
                "it lists genes, so its transcripts cannot be called. Use --level gene."
            )
        rows = slice(self.regions.start)
        return library.signal(rows), library.is_measured[rows]

    def background(self, library: Aligned) -> Signal:
        """The library's values for the background regions."""
        return library.signal(self.regions)[self.is_background & library.is_measured[self.regions]]

    def read(self, library: Library) -> Aligned:
        return self.align(read_abundances(library.path, library.column))

    def align(self, library: Abundances) -> Aligned:
        """Join a library to the targets by id.

        Raises:
            InputError: It was quantified against something else.
        """
        match, lists_genes = self._match(library.ids)
        if not match.found.all():
            library, match = _with_y_copies(library, match)
        # Unmatched rows have position -1, so they fall into a spare last slot.
        counts, effective_length, length, is_measured = (
            self._scatter(match.positions, values)
            for values in (library.counts, library.effective_length, library.length, match.found)
        )
        unmatched_reads = float(library.counts[~match.found].sum() / library.counts.sum())
        self._check_regions(is_measured, counts, length)
        self._check_transcripts(is_measured, match, unmatched_reads, library.ids)
        if library.tpm is None:
            effective_length = self._completed(length, lists_genes)
            tpm = tpm_from(counts, effective_length)
        else:
            tpm = self._scatter(match.positions, library.tpm)
        by_overlap = np.array_equal(library.length, library.effective_length, equal_nan=True)
        by_overlap = by_overlap and not (library.counts % 1).any()
        return Aligned(
            counts=counts,
            tpm=tpm,
            effective_length=effective_length,
            exposure=effective_length + by_overlap * OVERLAP_BASES * (effective_length > 0),
            lists_genes=lists_genes,
            source=library.source,
            is_measured=is_measured,
            match=match,
            unmatched_reads=unmatched_reads,
            agreement=self._agreement(library.ids, match, unmatched_reads, is_measured),
            reference=self._reference(library.ids, match),
        )

    def _agreement(self, ids: pa.Array, match: IdMatch, reads: float, is_measured: Mask) -> str:
        if match.found.all():
            return match.describe()
        is_lacking = (self.by_gene(is_measured) == 0) & self._has_transcripts
        return (
            f"{match.describe()}; {1 - match.found.mean():.1%} of the ids, with {reads:.1%} of the "
            f"reads, are unknown (only in the library: {examples(ids.filter(~match.found))}; genes "
            f"only in {self.species}: {examples(self.genes['gene_id'].filter(is_lacking))})"
        )

    def _reference(self, ids: pa.Array, match: IdMatch) -> str:
        if (n_unknown := np.count_nonzero(~match.found)) < SHARE_OF_ANOTHER_REFERENCE * len(ids):
            return ""
        first = pc.min(ids.filter(~match.found)).as_py()
        return f"one with {n_unknown:,} targets that {self.species} lacks, such as {first!r}"

    def _completed(self, length: Floats, lists_genes: bool) -> Floats:
        """Where a table of counts gives no length, the stored one: a gene's longest transcript."""
        stored = self.lengths
        if lists_genes:
            stored = np.append(self.longest(stored)[self.gene_of], stored[self.regions])
        if (is_unknown := np.isnan(length) & ~(stored > 0)).any() and not stored[stored > 0].size:
            raise InputError(
                f"TPM needs lengths, and neither the table nor {self.species} has them for "
                f"{is_unknown.sum():,} targets. Add a column named length, or add the species "
                "from its annotation, with `build candidates` or `import reference --annotation`."
            )
        return np.where(np.isnan(length), np.nan_to_num(stored), length)

    def _scatter(self, positions: Integers, values: Floats | Mask) -> np.ndarray:
        placed = np.zeros(len(self.ids) + 1, values.dtype)
        placed[positions] = values
        return placed[:-1]

    @cached_property
    def _genes_and_regions(self) -> tuple[pa.Array, Integers]:
        """The ids of a library that lists genes, and the place of each among the targets."""
        genes, first_transcripts = np.unique(self.gene_of, return_index=True)
        ids = [self.genes["gene_id"].take(genes).combine_chunks(), self.ids[self.regions]]
        regions = np.arange(self.regions.start, self.regions.stop)
        return pa.concat_arrays(ids), np.concatenate([first_transcripts, regions, [-1]])

    def _match(self, ids: pa.Array) -> tuple[IdMatch, bool]:
        # A batch shares one index, and comparing ids costs far less than looking them up.
        if (last := self._last_match) is not None and last[0].equals(ids):
            return last[1:]
        match, lists_genes = match_ids(ids, self.ids), False
        if not match.found.all():
            known, places = self._genes_and_regions
            as_genes = match_ids(ids, known)
            if lists_genes := bool(as_genes.found.sum() > match.found.sum()):
                match = IdMatch(places[as_genes.positions], as_genes.by_rule)
        if (np.bincount(match.positions + 1)[1:] > 1).any():
            raise InputError(
                f"it lists {examples(repeated(ids))} more than once. "
                "Give one library's quantification, with one row for each target."
            )
        self._last_match = ids, match, lists_genes
        return match, lists_genes

    def _check_regions(self, is_measured: Mask, counts: Floats, length: Floats) -> None:
        if self.region_set == "none":
            return
        ids, is_found = self.ids[self.regions], is_measured[self.regions]
        command = f"genefloor export targets {shlex.quote(self.species)} --set {self.region_set}"
        fix = f"the FASTA from `{command}`, which `genefloor quantify` does"
        if not self._has_sequences:
            fix = f"the transcripts and regions that {self.species} was imported from"
        n_found, n_wanted = (is_found & self.is_background).sum(), self.is_background.sum()
        if n_found < MIN_SHARE_OF_REGIONS * n_wanted:
            kind = "candidate" if self.region_set == "candidates" else "reference"
            n_with_reads = np.count_nonzero(counts[self.regions][self.is_background])
            scarce = f"; {n_with_reads} have reads, which is too little background" * int(
                n_found and n_with_reads < MIN_REGIONS_WITH_READS
            )
            raise InputError(
                f"{n_found:,} of {n_wanted:,} {kind} regions of {self.species} found{scarce} "
                "(missing: "
                f"{examples(ids.filter(self.is_background & ~is_found))}). Requantify against "
                f"{fix}, or choose a method without background (--method zfpkm or tpm)."
            )
        differs = is_found & (np.abs(length[self.regions] - self.lengths[self.regions]) > 0)
        if differs.any():
            first = int(differs.argmax())
            raise InputError(
                f"{differs.sum():,} regions differ in length from those of {self.species}: "
                f"{ids[first]} has {length[self.regions][first]:,.0f} bases, not "
                f"{self.lengths[self.regions][first]:,.0f}. Requantify against {fix}."
            )

    def _check_transcripts(
        self, is_measured: Mask, match: IdMatch, unmatched_reads: float, ids: pa.Array
    ) -> None:
        n_matched = is_measured[: self.regions.start].sum()
        n_unmatched = (~match.found).sum()
        unmatched_ids = n_unmatched / max(1, n_matched + n_unmatched)
        if not n_matched or max(unmatched_ids, unmatched_reads) > MAX_SHARE_UNMATCHED:
            raise InputError(
                f"{n_matched:,} of its transcripts or genes are known in {self.species}; "
                f"{n_unmatched:,}, "
                f"with {unmatched_reads:.0%} of the reads, are not (library: "
                f"{examples(ids.filter(~match.found))}; {self.species}: "
                f"{examples(self.ids)}). Check the species and the annotation's version."
            )
