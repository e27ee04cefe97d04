"""A species' transcripts and regions, and checking a library against them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from genefloor.arrays import Floats, Integers, Mask
from genefloor.errors import InputError, examples
from genefloor.formats.abundances import Abundances
from genefloor.formats.identifiers import IdMatch, match_ids, positions_in, repeated
from genefloor.methods.pvalue import MIN_REGIONS_WITH_READS
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.species import CANDIDATES, GENES, REGIONS, TRANSCRIPTS

# salmon drops targets whose sequence repeats another's, so a few regions may be missing.
MIN_SHARE_OF_REGIONS = 0.9
MAX_SHARE_UNMATCHED = 0.5
NOTABLE_SHARE_UNMATCHED = 0.05


@dataclass(frozen=True, slots=True, kw_only=True)
class Aligned:
    """A library in the order of a species' targets: its transcripts, then its candidate regions.

    Targets that the library lacks are zero, and False in `is_measured`.
    """

    counts: Floats
    tpm: Floats
    effective_length: Floats
    is_measured: Mask
    match: IdMatch
    unmatched_reads: float


class Targets:
    """What libraries of one species are quantified against.

    Attributes:
        genes: `gene_id`, `symbol` and `biotype`, sorted by id.
        ids: The transcripts' ids and then the candidate regions'; `regions` slices the latter.
        gene_of: Each transcript's row in `genes`.
        is_background: Which candidates a library must hold: the reference, or all of them.
    """

    def __init__(self, snapshot: Snapshot, species: str, region_set: str) -> None:
        item = snapshot.require("candidates", species)
        self.species, self.region_set = item.name, region_set
        self.genes = snapshot.read(GENES, item, ["gene_id", "symbol", "biotype"])
        transcripts = snapshot.read(TRANSCRIPTS, item, ["transcript_id", "gene_id"])
        candidates = snapshot.read(CANDIDATES, item, ["region_id", "length"])
        self.ids = pa.concat_arrays(
            [
                transcripts["transcript_id"].combine_chunks(),
                candidates["region_id"].combine_chunks(),
            ]
        )
        self.regions = slice(len(transcripts), len(self.ids))
        self.gene_of = positions_in(transcripts["gene_id"], self.genes["gene_id"].combine_chunks())
        self.is_coding: Mask = (
            positions_in(self.genes["biotype"], pa.array(["protein_coding"])) == 0
        )
        self.region_lengths: Floats = candidates["length"].cast(pa.float64()).to_numpy()
        self.is_background: Mask = np.ones(len(candidates), bool)
        if region_set == "reference":
            fates = snapshot.read(REGIONS, snapshot.require("reference", species), ["is_reference"])
            self.is_background = fates["is_reference"].to_numpy()
        self._last_match: tuple[pa.Array, IdMatch] | None = None

    def by_gene(self, values: Floats | Mask) -> Floats:
        """Sum the transcripts' values within each gene."""
        sums = np.bincount(self.gene_of, values[: self.regions.start], len(self.genes))
        return sums.astype(float, copy=False)

    def align(self, library: Abundances) -> Aligned:
        """Join a library to the targets by id.

        Raises:
            InputError: It was quantified against something else.
        """
        match = self._match(library.ids)
        # Unmatched rows have position -1, so they fall into a spare last slot.
        counts, tpm, effective_length, length = (
            self._scatter(match.positions, values)
            for values in (library.counts, library.tpm, library.effective_length, library.length)
        )
        aligned = Aligned(
            counts=counts,
            tpm=tpm,
            effective_length=effective_length,
            is_measured=self._scatter(match.positions, match.found),
            match=match,
            unmatched_reads=float(library.counts[~match.found].sum() / library.counts.sum()),
        )
        self._check_regions(aligned, length)
        self._check_transcripts(aligned, library)
        return aligned

    def _scatter(self, positions: Integers, values: Floats | Mask) -> np.ndarray:
        placed = np.zeros(len(self.ids) + 1, values.dtype)
        placed[positions] = values
        return placed[:-1]

    def _match(self, ids: pa.Array) -> IdMatch:
        # A batch shares one index, and comparing ids costs far less than looking them up.
        if (last := self._last_match) is not None and last[0].equals(ids):
            return last[1]
        match = match_ids(ids, self.ids)
        if (np.bincount(match.positions + 1)[1:] > 1).any():
            raise InputError(
                f"it lists {examples(repeated(ids))} more than once. "
                "Give one library's quantification, with one row for each target."
            )
        self._last_match = ids, match
        return match

    def _check_regions(self, library: Aligned, length: Floats) -> None:
        ids, is_found = self.ids[self.regions], library.is_measured[self.regions]
        fix = f"the FASTA from `genefloor export targets --set {self.region_set}`"
        n_found, n_wanted = (is_found & self.is_background).sum(), self.is_background.sum()
        if n_found < MIN_SHARE_OF_REGIONS * n_wanted:
            kind = "candidate" if self.region_set == "candidates" else "reference"
            n_with_reads = np.count_nonzero(library.counts[self.regions][self.is_background])
            scarce = f"; {n_with_reads} have reads, which is too little background" * int(
                n_found and n_with_reads < MIN_REGIONS_WITH_READS
            )
            raise InputError(
                f"{n_found:,} of {n_wanted:,} {kind} regions of {self.species} found{scarce} "
                "(missing: "
                f"{examples(ids.filter(self.is_background & ~is_found))}). Requantify against "
                f"{fix}, or choose a method without background."
            )
        differs = is_found & (np.abs(length[self.regions] - self.region_lengths) > 0)
        if differs.any():
            first = int(differs.argmax())
            raise InputError(
                f"{differs.sum():,} regions differ in length from those of {self.species}: "
                f"{ids[first]} has {length[self.regions][first]:,.0f} bases, not "
                f"{self.region_lengths[first]:,.0f}. Requantify against {fix}."
            )

    def _check_transcripts(self, library: Aligned, given: Abundances) -> None:
        n_matched = library.is_measured[: self.regions.start].sum()
        n_unmatched = (~library.match.found).sum()
        unmatched_ids = n_unmatched / max(1, n_matched + n_unmatched)
        if not n_matched or max(unmatched_ids, library.unmatched_reads) > MAX_SHARE_UNMATCHED:
            raise InputError(
                f"{n_matched:,} of its transcripts are known in {self.species}; {n_unmatched:,}, "
                f"with {library.unmatched_reads:.0%} of the reads, are not (library: "
                f"{examples(given.ids.filter(~library.match.found))}; {self.species}: "
                f"{examples(self.ids)}). Check the species and the annotation's version."
            )
