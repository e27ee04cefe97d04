"""A published table of total RNA expression genes to a stored data set.

The layout is that of Huuki-Myers et al. (2022): a row for each gene, and for each subset the
columns PREFIX.top50, PREFIX.max_PropZero and PREFIX.rank_invar.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from genefloor.arrays import Floats, Integers, Mask
from genefloor.builders.dataset_facts import (
    Facts,
    Parts,
    add_subset_tables,
    checked_facts,
    filter_parts,
    zero_columns,
)
from genefloor.errors import InputError, examples
from genefloor.formats.files import PathLike
from genefloor.formats.gene_lookup import GeneLookup
from genefloor.formats.identifiers import match_ids, repeated
from genefloor.formats.pairs import pairs
from genefloor.formats.tables import MISSING, TextTable, read_table
from genefloor.methods.ranks import best_first
from genefloor.methods.zero_filter import passes
from genefloor.notes import note
from genefloor.resource.building import building
from genefloor.resource.manifest import Item, name_key
from genefloor.resource.store import StoreLike
from genefloor.resource.tables import datasets as tables

METHOD_VERSION = 1

_ID_COLUMN = {"gene_id": ("ensembl_id", "ensembl", "gene")}
_SCORE_COLUMN = re.compile(r"(.*?)[._ ]?rank[._ ]invar(?:iance)?", re.IGNORECASE)
_PAPER_GENES = {"all": 877, "AMY": 1134, "DLPFC": 702, "HPC": 1063, "NAc": 1500, "sACC": 1614}
_PAPER = {
    "licence": "CC-BY-NC-4.0",
    "citation": "Huuki-Myers et al. 2022, doi:10.1101/2022.04.28.489923; nuclei from Tran, "
    "Maynard et al. 2021",
}


@dataclass(frozen=True, slots=True)
class _Published:
    """One subset's columns, over all the table's genes."""

    scores: Floats
    max_zeros: Floats
    is_top_half: Mask

    @property
    def ranked(self) -> Integers:
        return np.flatnonzero(~np.isnan(self.scores))


def import_tregs(
    name: str,
    table: PathLike,
    *,
    species: str,
    tissue: str,
    prefix: str = "ALL",
    flag: Mapping[str, str] | Sequence[str] | None = None,
    licence: str | None = None,
    citation: str | None = None,
    assay: str | None = None,
    age: str | None = None,
    disease: str | None = None,
    max_zero: float = 0.75,
    zeros: PathLike | None = None,
    association: PathLike | None = None,
    ontology: bool = True,
    store: StoreLike = None,
) -> Item:
    """Add a published ranking to the draft. The paper's own table brings its credit and flag.

    Args:
        prefix: That of the whole data set's columns. Every other prefix is a region.
        flag: A caution for each gene, by id or symbol: `{"MALAT1": "too_abundant"}`.
        max_zero: The cutoff that the table was made with.
        zeros: A table of proportion zero, genes by groups, for the whole data set.
        association: limma's table of each gene against total RNA, with `t` and `logFC`.
        ontology: Whether to look the tissue up in UBERON.
    """
    given: dict[str, Any] = {"species": species, "tissue": tissue, "assay": assay, "age": age}
    given |= {"disease": disease, "max_zero": max_zero, "ontology": ontology}
    facts, rows = checked_facts(name, **given), read_table(table, _ID_COLUMN)
    genes, subsets = _genes(rows), _subsets(rows, prefix, max_zero)
    credit, flags = {"licence": licence, "citation": citation}, pairs("--flag", flag, "GENE=FLAG")
    if {subset: len(own.ranked) for subset, own in subsets.items()} == _PAPER_GENES:
        note("This is the table of Huuki-Myers et al. (2022), which is for non-commercial use.")
        credit = {field: value or _PAPER[field] for field, value in credit.items()}
        flags = {"MALAT1": tables.TOO_ABUNDANT, **flags}
    flagged = _flags(genes, flags)
    with building(store) as build:
        parameters = {**given, "prefix": prefix, "flags": flags}
        staged = build.new_item("dataset", name, parameters, method_version=METHOD_VERSION)
        staged.add_source("tregs", rows.path, **credit)
        whole = subsets[tables.WHOLE]
        evidence = _association(rows, genes)
        if association is not None:
            fits = read_table(association, {**_ID_COLUMN, "t": ()})
            staged.add_source("association", fits.path, **credit)
            evidence = _association(fits, genes)
        by_group: Parts = {}
        if zeros is not None:
            shares = read_table(zeros, _ID_COLUMN)
            staged.add_source("zeros", shares.path, **credit)
            groups, values = _zeros(shares, genes, whole, max_zero)
            top_ids = genes.ids.filter(whole.is_top_half)
            staged.add_table(tables.PROPORTION_ZERO, zero_columns(values, groups, top_ids))
            by_group = filter_parts(values, groups, None, max_zero)
            evidence["limiting_group"] = np.full(len(genes.ids), None)
            evidence["limiting_group"][whole.is_top_half] = np.array(groups)[values.argmax(axis=0)]
        parts = {
            subset: _parts(own, genes, flagged, facts, evidence if own is whole else None)
            for subset, own in subsets.items()
        }
        parts[tables.WHOLE] |= by_group
        add_subset_tables(staged, parts)
        facts.add_tables(staged, n_genes=len(genes.ids), n_ranked=len(whole.ranked))
        sizes = ", ".join(f"{subset} {len(own.ranked):,}" for subset, own in subsets.items())
        note(f"{staged.name}: imported the rankings (genes: {sizes}).")
    return build.items[0]


def _genes(rows: TextTable) -> GeneLookup:
    ids = rows.text("gene_id")
    if twice := repeated(pa.array(ids, pa.string())):
        raise InputError(f"{rows.path} lists {examples(twice)} twice. Keep one row for each gene.")
    symbols = rows.text(title) if (title := rows.find("symbol", "gene_name")) else ids
    return GeneLookup(
        pa.array(ids, pa.string()),
        pa.array([None if symbol in {"", "NA"} else symbol for symbol in symbols], pa.string()),
    )


def _subsets(rows: TextTable, prefix: str, max_zero: float) -> dict[str, _Published]:
    titles = {found[1]: title for title in rows.header if (found := _SCORE_COLUMN.fullmatch(title))}
    keys = {name_key(own): own for own in titles}
    whole = keys.get(name_key(prefix), keys.get("") if prefix == "ALL" else None)
    if whole is None:
        raise InputError(
            f"{rows.path} has no column {prefix}.rank_invar. Its rankings have the prefixes "
            f"{examples(titles, 12)}; name the whole data set's with --prefix."
        )
    subsets = {tables.WHOLE: _published(rows, whole, titles.pop(whole), max_zero)}
    regions = {own: title for own, title in titles.items() if name_key(own) not in {"", "all"}}
    return subsets | {own: _published(rows, own, title, max_zero) for own, title in regions.items()}


def _published(rows: TextTable, prefix: str, score_title: str, max_zero: float) -> _Published:
    def column(*names: str) -> str | None:
        starts = [prefix + mark for mark in "._"] if prefix else [""]
        return rows.find(*(start + name for start in starts for name in names))

    scores, zeros_title = rows.numbers(score_title), column("max_PropZero", "max_proportion_zero")
    if np.isnan(scores).all():
        raise InputError(f"{rows.path}: {score_title} has no values. Remove that column.")
    max_zeros = rows.numbers(zeros_title) if zeros_title else np.full(len(scores), np.nan)
    if (is_over := ~np.isnan(scores) & (max_zeros >= max_zero)).any():
        raise InputError(
            f"{rows.path}, line {rows.lines[is_over.argmax()]:,}: a ranked gene has {zeros_title} "
            f"{max_zeros[is_over][0]:.4g}. Give the table's own cutoff with --max-zero."
        )
    is_top_half = np.ones(len(scores), bool)
    if title := column("top50", "top_half"):
        noes = {"false", "f", "no", "0", *MISSING}
        is_top_half = np.array([cell.casefold() not in noes for cell in rows.text(title)])
    return _Published(scores, max_zeros, is_top_half)


def _flags(genes: GeneLookup, flags: Mapping[str, str]) -> pa.Array:
    flagged: list[str | None] = [None] * len(genes.ids)
    for gene, found in zip(flags, genes.find(list(flags)), strict=True):
        if len(found) != 1:
            raise InputError(
                f"The flagged gene {gene!r} matches {len(found)} of the table's. Give its id."
            )
        flagged[found[0]] = flags[gene]
    return pa.array(flagged, pa.string())


def _aligned(rows: TextTable, titles: list[str], genes: GeneLookup) -> Floats:
    """Columns of another table, as rows over the ranking's genes."""
    match = match_ids(genes.ids, pa.array(rows.text("gene_id"), pa.string()))
    if not match.found.any():
        raise InputError(f"{rows.path} has none of the ranking's gene ids. Check the file.")
    return np.where(match.found, [rows.numbers(title)[match.positions] for title in titles], np.nan)


def _association(rows: TextTable, genes: GeneLookup) -> dict[str, Any]:
    names = {"t": "t", "slope": "logFC", "p": "P.Value", "q": "adj.P.Val"}
    titles = {f"total_rna_{part}": title for part, title in names.items() if rows.find(title)}
    if not titles:
        return {}
    return dict(zip(titles, _aligned(rows, list(titles.values()), genes), strict=True))


def _zeros(
    rows: TextTable, genes: GeneLookup, whole: _Published, max_zero: float
) -> tuple[list[str], Floats]:
    groups = [title for title in rows.header if title not in {"", "gene_id"}]
    if not groups:
        raise InputError(f"{rows.path} has no columns of proportion zero. Check the file.")
    values = _aligned(rows, groups, genes)[:, whole.is_top_half]
    passing = np.flatnonzero(whole.is_top_half)[passes(values, max_zero)]
    if np.isnan(values).any() or not np.array_equal(passing, whole.ranked):
        raise InputError(
            f"{rows.path} does not belong to this ranking: it lacks "
            f"{np.isnan(values).any(axis=0).sum():,} top-half genes, and {len(passing):,} pass at "
            f"{max_zero} where {len(whole.ranked):,} are ranked. Check the file and --max-zero."
        )
    return groups, values


def _parts(
    own: _Published,
    genes: GeneLookup,
    flags: pa.Array,
    facts: Facts,
    evidence: dict[str, Any] | None,
) -> Parts:
    """One subset's rows. Only the whole data set has `evidence`."""
    columns = {"gene_id": genes.ids, "symbol": genes.symbols, "max_proportion_zero": own.max_zeros}
    columns |= evidence or {}
    ranked, scores = own.ranked, own.scores[own.ranked]
    kept = set(tables.TREGS.arrow_schema.names)
    parts: Parts = {
        tables.DATASET_GENES: {**columns, "top_half": own.is_top_half},
        tables.TREGS: {
            **{title: values.take(ranked) for title, values in columns.items() if title in kept},
            "tissue": [facts.tissue.label] * len(ranked),
            "rank": best_first(scores),
            "rank_invariance": scores,
            "n_ranked": [len(ranked)] * len(ranked),
            "flags": flags.take(ranked),
        },
        tables.SUBSETS: {
            "kind": ["region" if evidence is None else tables.WHOLE],
            "n_top_half": [own.is_top_half.sum()],
            "n_ranked": [len(ranked)],
        },
    }
    worst = own.max_zeros[None, own.is_top_half]
    return (
        parts if np.isnan(worst).any() else parts | filter_parts(worst, None, None, facts.max_zero)
    )
