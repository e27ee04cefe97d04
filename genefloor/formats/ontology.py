"""Tissue terms from UBERON, as cellxgene-ontology-guide ships it. Only builders read it."""

import re
from collections import defaultdict
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from typing import Any

from genefloor.errors import InputError, examples
from genefloor.formats.tissue_names import tissue_key
from genefloor.notes import note, warn

# Everyday names that UBERON does not list as exact synonyms, by the label of their term.
_EVERYDAY_NAMES = {
    "adipose tissue": ("adipose",),
    "blood": ("PBMC", "PBMCs", "peripheral blood", "whole blood"),
    "dorsal plus ventral thalamus": ("thalamus",),
    "dorsolateral prefrontal cortex": ("DLPFC",),
    "hippocampal formation": ("hippocampus",),
    "islet of Langerhans": ("islet", "islets", "pancreatic islets"),
    "muscle tissue": ("muscle",),
    "prefrontal cortex": ("PFC",),
    "skeletal muscle tissue": ("skeletal muscle",),
    "urinary bladder": ("bladder",),
}


@dataclass(frozen=True, slots=True)
class Tissue:
    """A term, or free text without an id. `names` are rows of (name, label, id, distance)."""

    label: str
    term_id: str | None
    names: list[tuple[str, str, str | None, int]]


def free_text(text: str) -> Tissue:
    label = " ".join(text.split())
    return Tissue(label, None, [(tissue_key(label), label, None, 0)])


def find_tissue(text: str) -> Tissue:
    """The term with this id, label or synonym; free text if there is none."""
    terms, meanings = _uberon()
    key = tissue_key(text)
    found = meanings.get(key, [])
    if len(found) > 1:
        choices = examples((f"{terms[term]['label']} ({term})" for term in found), 9)
        raise InputError(f"The tissue {text!r} can mean {choices}. Give one of these ids.")
    if not found and re.fullmatch(r"uberon:\d+", key):
        raise InputError(f"{text} is not a current UBERON term. Check the id, or give a name.")
    if not found:
        alike = get_close_matches(key, [name for name in meanings if name[:1] == key[:1]], 3, 0.8)
        warn(
            f"The tissue {text!r} is not in UBERON, so only that text will find the data set."
            + (f" Terms spelt like it: {examples(alike)}." if alike else "")
        )
        return free_text(text)
    own = terms[found[0]]
    names = [
        (name, terms[term]["label"], term, distance)
        for term, distance in {**own["ancestors"], found[0]: 0}.items()
        if term in terms
        for name in _names(term, terms[term])
        # A name with another meaning would offer this data set in place of that tissue.
        if meanings[name] == [term]
    ]
    if key == "cortex":
        warn("`cortex` is the outer layer of any organ. For the brain, say `cerebral cortex`.")
    if key != tissue_key(own["label"]):
        note(f"The tissue {text!r} is {own['label']} ({found[0]}).")
    return Tissue(own["label"], found[0], names)


def _names(term_id: str, term: dict[str, Any]) -> set[str]:
    synonyms = (*term.get("synonyms", ()), *_EVERYDAY_NAMES.get(term["label"], ()))
    return {tissue_key(name) for name in (term_id, term["label"], *synonyms)}


@cache
def _uberon() -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The current terms, and those that each name can mean. A label outranks a synonym."""
    from cellxgene_ontology_guide.supported_versions import CXGSchema  # type: ignore[import-untyped]

    terms = {
        term_id: term
        for term_id, term in CXGSchema().ontology("UBERON").items()
        if term_id.startswith("UBERON:") and not term["deprecated"]
    }
    meanings: dict[str, list[str]] = defaultdict(list)
    for term_id, term in terms.items():
        for name in _names(term_id, term):
            meanings[name].append(term_id)
    return terms, {**meanings, **{tissue_key(t["label"]): [i] for i, t in terms.items()}}
