"""What a paper that uses a release should say and cite."""

from dataclasses import dataclass

from genefloor.errors import InputError
from genefloor.resource.manifest import Item, Manifest
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.species import CURATION

_INTERGENIC_PAPER = """@article{fonsecacosta2022,
  author = {Fonseca Costa, Sara S. and others},
  title = {Robust inference of expression state in bulk and single-cell {RNA-Seq} using curated
           intergenic regions},
  journal = {bioRxiv},
  year = {2022},
  doi = {10.1101/2022.03.31.486555}
}"""
_TREG_PAPER = """@article{huukimyers2022,
  author = {Huuki-Myers, Louise A. and Montgomery, Kelsey D. and Kwon, Sang Ho and Page,
            Stephanie C. and Hicks, Stephanie C. and Maynard, Kristen R. and Collado-Torres,
            Leonardo},
  title = {Data Driven Identification of Total {RNA} Expression Genes ``{TREGs}'' for estimation
           of {RNA} abundance in heterogeneous cell types},
  journal = {bioRxiv},
  year = {2022},
  doi = {10.1101/2022.04.28.489923}
}"""
_TEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)


@dataclass(frozen=True, slots=True)
class Citation:
    """A methods paragraph, BibTeX entries, and one line for each licence and credit of the data."""

    methods: str
    bibtex: str
    licences: list[str]

    def __str__(self) -> str:
        licences = "\n".join(f"- {line}" for line in self.licences)
        return f"Methods\n\n{self.methods}\n\nData\n\n{licences}\n\nBibTeX\n\n{self.bibtex}"


def cite(snapshot: Snapshot, *, species: str | None = None, dataset: str | None = None) -> Citation:
    """How to cite the release: all of it, or only the species or data set that was used."""
    if (manifest := snapshot.manifest) is None:
        raise InputError("The draft can change, so it cannot be cited. Publish it first.")
    items = list(snapshot.items.values())
    if species or dataset:
        items = [snapshot.require("dataset", dataset)] if dataset else []
        if species:
            name = snapshot.require("candidates", species).name
            kinds = ("candidates", "reference", "calls")
            items += filter(None, (snapshot.find(kind, name) for kind in kinds))
    sentences = [
        f"We used genefloor {manifest.published_with} with data release {snapshot.name} "
        f"(manifest SHA-256 {snapshot.sha256}).",
        *filter(None, (_sentence(snapshot, item) for item in items)),
    ]
    if snapshot.retracted:
        sentences.append(f"That release has been retracted: {snapshot.retracted.reason}")
    credits = sorted({s.citation for item in items for s in item.sources if s.citation})
    kinds_used = {item.kind for item in items}
    entries = [_release_entry(snapshot, manifest)]
    entries += [_INTERGENIC_PAPER] * ("candidates" in kinds_used)
    entries += [_TREG_PAPER] * ("dataset" in kinds_used)
    entries += [
        f"@misc{{data{number},\n  note = {{{credit.translate(_TEX_ESCAPES)}}}\n}}"
        for number, credit in enumerate(credits, 1)
    ]
    lines = [line for item in items for line in _licence_lines(item)]
    return Citation(" ".join(sentences), "\n\n".join(entries), lines)


def _sentence(snapshot: Snapshot, item: Item) -> str | None:
    if item.kind == "reference":
        (row,) = snapshot.read(CURATION, item).to_pylist()
        regions = f"The {row['n_reference']:,} reference intergenic regions of {item.name}"
        if row["curation"] == "imported":
            return f"{regions} were imported as published (Fonseca Costa et al. 2022)."
        threshold = "" if row["mitt_log2"] is None else f", at {row['mitt_log2']:.3g} log2 TPM"
        why = f", set manually ({row['reason']})" if row["reason"] else ""
        return (
            f"{regions} were chosen from {row['n_libraries']:,} libraries by {row['curation']} "
            f"curation{threshold}{why}, following Fonseca Costa et al. (2022)."
        )
    if item.kind == "calls":
        method, alpha = item.parameters.get("method"), item.parameters.get("alpha")
        return f"Stored calls for {item.name} use the method {method} at alpha {alpha}."
    if item.kind == "dataset":
        genes = f"Total RNA expression genes of {item.name} ({item.parameters.get('tissue')})"
        if "cell_type" not in item.parameters:
            return f"{genes} are a published ranking (method of Huuki-Myers et al. 2022)."
        return (
            f"{genes} were ranked by rank invariance (Huuki-Myers et al. 2022) among the top half "
            f"of genes with a proportion zero below {item.parameters['max_zero']} in every group."
        )
    return None


def _release_entry(snapshot: Snapshot, manifest: Manifest) -> str:
    return (
        f"@misc{{genefloor-{snapshot.name},\n"
        f"  title = {{genefloor data release {snapshot.name.translate(_TEX_ESCAPES)}}},\n"
        f"  year = {{{manifest.created[:4].translate(_TEX_ESCAPES)}}},\n"
        f"  note = {{Manifest SHA-256 {snapshot.sha256}}}\n}}"
    )


def _licence_lines(item: Item) -> list[str]:
    names: dict[str, list[str]] = {}
    for source in item.sources:
        terms = "; ".join(filter(None, [source.licence or "no licence declared", source.citation]))
        names.setdefault(terms, []).append(source.name)
    return [
        f"{item.kind} {item.name} ({', '.join(files[:3])}{', ...' * (len(files) > 3)}): {terms}"
        for terms, files in names.items()
    ]
