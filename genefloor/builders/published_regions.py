"""Reading a published region FASTA, and checking that it fits the user's annotation."""

from collections import defaultdict
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from genefloor.errors import InputError, examples
from genefloor.formats.fasta import read_fasta, write_record
from genefloor.formats.identifiers import match_ids
from genefloor.formats.loci import Locus
from genefloor.formats.regions import coordinates_of
from genefloor.methods.regions import base_shares, overlaps_any
from genefloor.notes import note, warn

# A newer annotation puts genes on some regions. On another assembly, regions fall at random.
MAX_SHARE_ON_GENES = 0.25
MAX_SHARE_UNPLACED = 0.5
_FLANKS = ("upstream_", "downstream_")


def copy_fitting_regions(
    path: Path, loci: list[Locus], annotation: Path, stream: BinaryIO
) -> dict[str, list[Any]]:
    """Write the regions that lie on no annotated gene, and return their columns."""
    names = [name for name, _ in read_fasta(path)]
    places = {name: coordinates_of(name) for name in names if not name.startswith(_FLANKS)}
    on_genes, unplaced = _against_genes(places, loci)
    flanks = [name for name in names if name.startswith(_FLANKS)]
    owners = pa.array([name.partition("_")[2] for name in flanks], pa.string()).dictionary_encode()
    genes = pa.array(list({locus.gene_id for locus in loci}), pa.string())
    is_known = match_ids(owners.dictionary, genes).found[owners.indices.to_numpy()]
    unplaced += [name for name, known in zip(flanks, is_known, strict=True) if not known]
    fix = "Give the annotation of the assembly that the regions were made on."
    if len(unplaced) > MAX_SHARE_UNPLACED * len(names):
        raise InputError(
            f"{len(unplaced):,} of {len(names):,} regions name no sequence or gene of {annotation} "
            f"(regions: {examples(unplaced)}; its sequences: "
            f"{examples(dict.fromkeys(locus.sequence for locus in loci))}). A region's id is "
            f"SEQUENCE_START_END. {fix}"
        )
    overlap = f"{len(on_genes):,} of {len(names):,} regions lie on genes of {annotation}"
    if len(on_genes) > MAX_SHARE_ON_GENES * len(names):
        raise InputError(f"{overlap} ({examples(sorted(on_genes))}). {fix}")
    if on_genes:
        warn(f"{overlap}, and are left out ({examples(sorted(on_genes))}).")
    if unplaced:
        warn(
            f"{len(unplaced):,} regions name no annotated sequence or gene ({examples(unplaced)}), "
            "and are kept unchecked."
        )
    if flanks:
        note(f"{len(flanks):,} flanks have no coordinates, so only their genes' ids were checked.")
    columns: dict[str, list[Any]] = defaultdict(list)
    for name, text in read_fasta(path):
        if name not in on_genes:
            write_record(stream, name, bases := text.encode().upper())
            row = (name, *places.get(name, (None,) * 3), len(bases), *base_shares(bases or b"N"))
            for column, value in zip(_COLUMNS, row, strict=True):
                columns[column].append(value)
    return columns


_COLUMNS = ("region_id", "sequence", "start", "end", "length", "gc", "n_fraction")


def _against_genes(places: dict[str, Any], loci: list[Locus]) -> tuple[set[str], list[str]]:
    """The regions that overlap a gene, and those on no annotated sequence. `chr1` is `1`."""
    genes, regions = defaultdict(list), defaultdict(list)
    for locus in loci:
        genes[locus.sequence.removeprefix("chr")].append(locus.span)
    for name, (sequence, _, _) in places.items():
        regions[(sequence or "").removeprefix("chr")].append(name)
    on_genes, unplaced = set(), []
    for sequence, names in regions.items():
        if sequence in genes:
            hits = overlaps_any(
                np.array([places[name][1:] for name in names]), np.array(genes[sequence])
            )
            on_genes |= {names[position] for position in np.flatnonzero(hits)}
        else:
            unplaced += names
    return on_genes, unplaced
