"""The one step that matches a bulk table to a reference, and picks the genes to fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefloor.arrays import Integers, Mask
from genefloor.errors import InputError, examples
from genefloor.formats.bulk import Bulk
from genefloor.formats.files import PathLike
from genefloor.formats.gene_lists import read_genes
from genefloor.formats.identifiers import are_unique, match_ids
from genefloor.methods.deconvolution.dwls import signature_genes
from genefloor.methods.mean_ratio import mean_ratios
from genefloor.notes import note, warn
from genefloor.queries.signatures import Reference
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.datasets import DATASETS
from genefloor.resource.tables.species import GENES

GeneChoice = PathLike | Sequence[str] | None

GENE_TITLES = ("gene_id", "gene", "symbol", "gene_name", "gene_symbol", "marker")
MIN_SHARED = 0.2
GENES_PER_TYPE = 2
FEW_MARKERS = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class SharedGenes:
    """The genes to fit.

    Attributes:
        genes: Their positions in the reference.
        rows: For every gene of the reference, its row in the bulk table, or -1.
        markers: For each type, those of `genes` that mark it, best first.
        steps: How many genes were left after each filter.
    """

    genes: Integers
    rows: Integers
    markers: list[Integers]
    steps: dict[str, int]


def shared_genes(
    snapshot: Snapshot, reference: Reference, bulk: Bulk, choice: GeneChoice, top: int, method: str
) -> SharedGenes:
    """`choice` is `markers`, `all`, a file or a list; None is the method's own choice."""
    if top < 1:
        raise InputError(f"top is {top}; ask for at least 1 marker a type.")
    rows, signature = bulk_rows(snapshot, reference, bulk), reference.signature
    steps = {"in the bulk table": len(bulk.gene_ids), "in the reference": len(rows)}
    n_possible, steps["in both"] = min(steps.values()), int((rows >= 0).sum())
    is_used = (rows >= 0) & signature.is_expressed
    steps["of these expressed in the reference"] = int(is_used.sum())
    n_found, ratios, markers = steps["in both"], mean_ratios(signature), None
    if choice is None and method == "dwls":
        markers = signature_genes(signature, is_used)
    elif choice is None or (isinstance(choice, str) and choice == "markers"):
        markers = ratios.best(top, reference.name_order, is_used)
    elif not (isinstance(choice, str) and choice == "all"):
        listed = list(dict.fromkeys(read_genes(choice).names))
        is_used &= _among(locate_genes(listed, reference, bulk, rows), len(rows))
        n_possible, n_found = len(listed), int(is_used.sum())
        steps[f"of these among the {len(listed):,} listed (such as {examples(listed)})"] = n_found
    if markers is None:
        markers = ratios.best(len(rows), reference.name_order, is_used)
    else:
        is_used = _among(np.concatenate(markers), len(rows))
        steps["of these chosen as markers"] = int(is_used.sum())
    shared = SharedGenes(genes=np.flatnonzero(is_used), rows=rows, markers=markers, steps=steps)
    _check(shared, reference, bulk, is_too_few=n_found < MIN_SHARED * n_possible)
    return shared


def bulk_rows(snapshot: Snapshot, reference: Reference, bulk: Bulk) -> Integers:
    """Each reference gene's row, or -1. Every rule is one-to-one, and sees only what is left."""
    rows, by_rule = np.full(len(reference.gene_ids), -1), {}
    n_ambiguous = np.count_nonzero(~are_unique(bulk.gene_ids))
    for rule, own, known in _spellings(snapshot, reference, bulk):
        waiting = np.flatnonzero(are_unique(own) & ~_among(rows, len(own)))
        free = np.flatnonzero(are_unique(known) & (rows < 0))
        match = match_ids(own.take(waiting), known.take(free))
        rows[free[match.positions[match.found]]] = waiting[match.found]
        for how, count in match.by_rule.items():
            by_rule[rule if how == "exactly" else f"{rule} {how}"] = count
        if np.count_nonzero(rows >= 0) == min(len(rows), len(own)):
            break
    counts = ", ".join(f"{count:,} {rule}" for rule, count in by_rule.items())
    note(
        f"Matched {np.count_nonzero(rows >= 0):,} of the bulk table's {len(bulk.gene_ids):,} "
        f"genes to {reference.name}'s {len(rows):,}" + (f" ({counts})." if counts else ".")
    )
    if n_ambiguous:
        repeats = dict.fromkeys(bulk.gene_ids.filter(~are_unique(bulk.gene_ids)).to_pylist())
        warn(f"{n_ambiguous:,} rows share an id, which cannot match them: {examples(repeats)}.")
    return rows


def locate_genes(names: list[str], reference: Reference, bulk: Bulk, rows: Integers) -> Integers:
    """Each name's gene in the reference, or -1. It may be spelt as on either side."""
    listed, found = pa.array(names, pa.string()), np.full(len(names), -1)
    as_in_bulk = bulk.gene_ids.take(pa.array(rows, mask=rows < 0))
    for known in (reference.gene_ids, reference.listed_ids, reference.symbols, as_in_bulk):
        free = np.flatnonzero(are_unique(known))
        positions = np.append(free, -1)[match_ids(listed, known.take(free)).positions]
        found = np.where(found < 0, positions, found)
    return found


def _spellings(
    snapshot: Snapshot, reference: Reference, bulk: Bulk
) -> Iterator[tuple[str, pa.Array, pa.Array]]:
    ids = bulk.gene_ids
    yield "by id", ids, reference.gene_ids
    yield "by the ids beside the data set's names", ids, reference.listed_ids
    yield "by the data set's symbols", ids, reference.symbols
    if bulk.symbols is not None:
        yield "by the table's symbols", bulk.symbols, reference.gene_names
    if pc.match_substring(ids, "|").true_count:
        after = pc.replace_substring_regex(ids, r"^[^|]*\|?([^|]*).*$", r"\1")
        yield "by the symbol after |", after, reference.gene_names
    facts = snapshot.read(DATASETS, snapshot.require("dataset", reference.name))
    if species := snapshot.find("candidates", facts["species"][0].as_py()):
        annotated = snapshot.read(GENES, species, ["gene_id", "symbol"])

        def symbols_of(gene_ids: pa.Array) -> pa.Array:
            found = match_ids(gene_ids, annotated["gene_id"].combine_chunks()).positions
            return annotated["symbol"].take(pa.array(found, mask=found < 0)).combine_chunks()

        # Only id against symbol: two different ids with one symbol are different genes.
        rule = f"through the annotation of {species.name}"
        yield rule, symbols_of(ids), reference.gene_ids
        yield f"{rule}, by symbol", ids, symbols_of(reference.gene_ids)


def _among(positions: Integers, size: int) -> Mask:
    return np.bincount(positions[positions >= 0], minlength=size) > 0


def _check(shared: SharedGenes, reference: Reference, bulk: Bulk, is_too_few: bool) -> None:
    counts = dict(zip(reference.types, map(len, shared.markers), strict=True))
    by_type = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    n_needed = GENES_PER_TYPE * len(counts)
    if is_too_few or len(shared.genes) < n_needed:
        steps = "; ".join(f"{count:,} {step}" for step, count in shared.steps.items())
        own = bulk.gene_ids.filter(~_among(shared.rows, len(bulk.gene_ids)))
        known = reference.gene_ids.filter(shared.rows < 0)
        own, known = own if len(own) else bulk.gene_ids, known if len(known) else reference.gene_ids
        raise InputError(
            f"{bulk.source} shares too few genes with {reference.name}: {steps}. At least "
            f"{n_needed} are needed, and {MIN_SHARED:.0%} of the shorter list. Markers left: "
            f"{by_type}. The bulk table has ids such as {examples(own[:4])}; the reference, "
            f"{examples(known[:4])}. Check the species and that genes are in rows. If one has ids "
            "and the other symbols, add a `symbol` column to the table."
        )
    note(f"Fitting {len(shared.genes):,} genes. Markers among them: {by_type}.")
    if few := [name for name, count in counts.items() if count < FEW_MARKERS]:
        warn(f"Under {FEW_MARKERS} markers are left for {examples(few, 20)}: trust these least.")
