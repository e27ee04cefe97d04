"""The error rates of calls, merges and curations, as Markdown tables.

python -m benchmarks.call_accuracy [methods] [simulated] [merged] [curation] [real] [causes]

The last two read the deep human sets from GENEFLOOR_TEST_DATA.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.known_libraries import MODELS, make_genome, make_library
from genefloor.builders.curation import CURATIONS, Curator, pass_as_silent, tested_regions
from genefloor.errors import InputError
from genefloor.methods import calling
from genefloor.methods import counts as null
from genefloor.methods.calling import Signal, Test, judge
from genefloor.methods.counts import fit_count_null
from genefloor.methods.merging import combined, simes
from genefloor.methods.pooling import Pool, log2_tpm
from genefloor.methods.pvalue import fit_background
from genefloor.methods.qvalue import q_values
from genefloor.queries.targets import OVERLAP_BASES

SEED = 311
METHODS = ("pvalue", "bgeecall", "qvalue", "counts")
Rows = Iterator[dict[str, object]]


def p_values(
    method: str, library: Signal, reference: np.ndarray, is_gene: np.ndarray | None = None
) -> np.ndarray:
    """Every feature's p-value or q-value; NaN if the method refuses the library."""
    # q-values compare the regions with the genes, so no other feature may count as a gene.
    is_gene = np.ones(len(reference), bool) if is_gene is None else is_gene
    try:
        if method == "qvalue":
            return _q_values(library, reference, is_gene)
        return judge(Test(method), library, library[reference], is_gene).scores["p_value"]
    except InputError:
        return np.full(len(reference), np.nan)


def _q_values(library: Signal, reference: np.ndarray, is_gene: np.ndarray) -> np.ndarray:
    """q is a function of TPM, so other features take it from their neighbours in TPM."""
    fit_background(library.tpm[reference])
    genes, regions = library.tpm[is_gene], library.tpm[reference]
    levels, first = np.unique(np.append(genes, regions), return_index=True)
    return np.interp(library.tpm, levels, q_values(genes, regions)[first])


def merged(
    method: str, each: np.ndarray, libraries: list[Signal], reference: np.ndarray
) -> np.ndarray:
    """Each method's default merge, on the scale of alpha; `each` is features by libraries."""
    if method == "qvalue":
        return 1 - (1 - np.fmin.reduce(each, axis=1)) ** (~np.isnan(each)).sum(axis=1)
    if method != "counts":
        return simes(each)
    counts, exposure = sum(library.counts for library in libraries), libraries[0].exposure
    return combined(
        simes(each),
        fit_count_null(counts[reference], exposure[reference]).p_values(counts, exposure),
    )


def simulated() -> Rows:
    for model in MODELS:
        for dna in (0.03, 0):
            found = defaultdict(list)
            for seed in range(SEED, SEED + 3):
                genome = make_genome(rng := np.random.default_rng(seed), model)
                library = Signal(*make_library(rng, genome, 1e7, dna), genome["eff"])
                active, silent = genome["active"][0], genome["genic"] & ~genome["active"][0]
                for method in calling.WITH_P_VALUES:
                    p = p_values(method, library, ~genome["genic"])
                    found[f"FPR {method}"].append((p[silent] <= 0.05).mean())
                    if method != "bgeecall":
                        found[f"Power {method}"].append(
                            (p[active] < np.quantile(p[silent], 0.01)).mean()
                        )
            yield {"Model": model, "DNA": f"{dna:.0%}"} | {
                name: np.mean(found[name]) for name in sorted(found)
            }


def methods() -> Rows:
    """Every method as it calls by default, on the lognormal model."""
    rows: dict[str, dict[str, object]] = {name: {"Method": name} for name in calling.METHODS}
    for dna in (0, 0.03):
        genome = make_genome(rng := np.random.default_rng(SEED))
        library = Signal(*make_library(rng, genome, 1e7, dna), genome["eff"])
        genic = genome["genic"]
        active, is_coding = genome["active"][0][genic], genome["kind"][genic] == "protein_coding"
        for name, row in rows.items():
            is_called = judge(Test(name), library[genic], library[~genic], is_coding).is_present
            row[f"FPR, {dna:.0%} DNA"] = is_called[~active].mean()
            row[f"Active called, {dna:.0%} DNA"] = is_called[active].mean()
    yield from rows.values()


def merged_simulated() -> Rows:
    for model in MODELS[:-1]:
        genome = make_genome(rng := np.random.default_rng(SEED), model)
        libraries = [
            Signal(*make_library(rng, genome, 1e7, 0.03), genome["eff"]) for _ in range(100)
        ]
        active, silent = genome["active"][0], genome["genic"] & ~genome["active"][0]
        row: dict[str, object] = {"Model": model}
        for method, name in (("pvalue", "bh"), ("counts", "combined")):
            each = np.column_stack([p_values(method, one, ~genome["genic"]) for one in libraries])
            is_called = merged(method, each, libraries, ~genome["genic"]) <= 0.05
            row |= {
                f"FPR {name}": is_called[silent].mean(),
                f"Active called {name}": is_called[active].mean(),
            }
        yield row


def curation() -> Rows:
    for model in MODELS[:4]:
        for dna in (0, 0.03):
            found = defaultdict(list)
            for seed in range(SEED, SEED + 3):
                for name, share in curated(np.random.default_rng(seed), model, dna):
                    found[name].append(share)
            means = {name: np.mean(shares) for name, shares in found.items()}
            yield {"Model": model, "DNA": f"{dna:.0%}"} | means


def curated(
    rng: np.random.Generator, model: str, dna: float, curations: Iterable[str] = CURATIONS
) -> Iterator[tuple[str, float]]:
    """The shares of hidden genes found and of clean regions lost, then the last one's calls."""
    genome = make_genome(rng, model, unannotated=0.25, tissues=8)
    is_region, pool = ~genome["genic"], Pool(len(genome["eff"]))
    *libraries, fresh = (
        Signal(*make_library(rng, genome, 1e7, dna, tissue=n % 8), genome["eff"]) for n in range(25)
    )
    for library in libraries:
        pool.add(library.counts, genome["eff"])
    logs = log2_tpm(pool.tpm())
    hidden = (genome["hidden"] & genome["active"].any(axis=0))[is_region]
    for name in curations:
        curator = Curator(name, None, None, None)
        kept = curator.choose(logs[is_region], logs[genome["kind"] == "protein_coding"]).is_quiet
        if name == "counts":
            kept = pass_as_silent(tested_regions([one[is_region] for one in libraries], kept))
        yield f"Found {name}", (~kept)[hidden].mean()
        yield f"Lost {name}", (~kept)[~hidden].mean()
    reference = is_region.copy()
    reference[is_region] = kept
    silent = genome["genic"] & ~genome["active"][0]
    yield f"FPR after {name}", (p_values("counts", fresh, reference)[silent] <= 0.05).mean()


def _read_set(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    libraries = pd.read_csv(folder / "libraries.tsv", sep="\t", index_col=0)
    tables = {
        name: pd.read_csv(folder / f"{name}.abundance.tsv.gz", sep="\t", index_col=0)
        for name in libraries.index
    }
    counts = pd.DataFrame({name: table.est_counts for name, table in tables.items()})
    return libraries, counts, tables[libraries.index[0]].length.astype(float)


def _quietest(rate: pd.Series, candidates: np.ndarray) -> np.ndarray:
    return candidates & (rate <= rate[candidates].quantile(0.75)).to_numpy()


def _scored(
    label: str,
    counts: pd.DataFrame,
    lengths: pd.Series,
    offset: int,
    names: list[str],
    setting: dict,
    is_gene: np.ndarray,
) -> Rows:
    """Shares called in `names`. `setting` gives the masks for each library, and for "all"."""

    def signal(name: str) -> Signal:
        k = counts[name].to_numpy(float)
        return Signal(
            k, 1e6 * (k / lengths / (k / lengths).sum()).to_numpy(), lengths.to_numpy() + offset
        )

    found = defaultdict(list)
    for method in METHODS:
        for fold in (0, 1):
            for name in [*names, "all"] if len(names) > 1 else names:
                reference, groups = setting[name](fold)
                if name == "all":
                    each = np.column_stack(
                        [p_values(method, signal(one), reference, is_gene) for one in names]
                    )
                    p = merged(method, each, [signal(one) for one in names], reference)
                else:
                    p = p_values(method, signal(name), reference, is_gene)
                for group, mask in groups.items():
                    key = "merged" if name == "all" else "alone", group
                    found[*key, method].append(p[mask][~np.isnan(p[mask])])
    for how, group in dict.fromkeys(key[:2] for key in found):
        yield {"Libraries": f"{label}, {how}", "Features": group} | {
            method: _shares(np.concatenate(found[how, group, method])) for method in METHODS
        }


def _shares(p: np.ndarray) -> str:
    return f"{(p <= 0.05).mean():.3f} / {(p <= 0.001).mean():.4f}"


def _brain(folder: Path) -> Rows:
    libraries, counts, lengths = _read_set(folder)
    windows = pd.read_csv(folder / "windows.tsv.gz", sep="\t")
    symbols = pd.read_csv(folder / "genes.tsv.gz", sep="\t", index_col=0).symbol
    owners = pd.Index([*counts.index, *windows.region])
    is_window = np.arange(len(owners)) >= len(counts)
    is_region = ~owners.str.startswith("ENSG") & ~is_window
    counts = pd.concat([counts, windows[libraries.index]], ignore_index=True)
    lengths = pd.concat([lengths, windows.length], ignore_index=True)
    half = np.random.default_rng(SEED).integers(2, size=len(owners))

    def masks(name: str, fold: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        others = counts.drop(columns=name, errors="ignore")
        quiet = _quietest(others.sum(axis=1) / lengths, is_region)
        held_out = owners.isin(owners[quiet & (half != fold)])
        return quiet & (half == fold), {
            "held-out regions": held_out & is_region,
            "held-out 300 bp windows": held_out & is_window & (lengths == 300),
            "held-out 1 kb windows": held_out & is_window & (lengths == 1000),
            "silent (KRTAP) genes": owners.map(symbols).str.startswith("KRTAP", na=False),
            "active genes": owners.str.startswith("ENSG") & (others.min(axis=1) / lengths >= 0.02),
        }

    names = list(libraries.index)
    setting = {name: partial(masks, name) for name in [*names, "all"]}
    yield from _scored(
        "24 brain", counts, lengths, 0, names, setting, owners.str.startswith("ENSG")
    )


def chr1(folder: Path, overlap: int = OVERLAP_BASES) -> Rows:
    libraries, counts, lengths = _read_set(folder)
    salmon = pd.read_csv(folder / "salmon_gene_counts.tsv.gz", sep="\t", index_col=0).reindex(
        counts.index
    )
    is_gene, has_dna = counts.index.str.startswith("ENSG"), libraries.dna_contaminated
    half = np.random.default_rng(SEED).integers(2, size=len(counts))

    def masks(name: str, fold: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        # The authors dropped rows without reads, so a row must pass without the tested library.
        passes = counts.drop(columns=name, errors="ignore").sum(axis=1) > 0
        passes &= ~is_gene | (salmon.drop(columns=name, errors="ignore").sum(axis=1) > 0)
        clean = counts[has_dna.index[~has_dna]].drop(columns=name, errors="ignore")
        quiet = _quietest(
            clean.sum(axis=1) / lengths,
            (passes & ~is_gene & lengths.between(1000, 20000)).to_numpy(),
        )
        silent = passes & is_gene & (clean.sum(axis=1) <= 1)
        return quiet & (half == fold), {
            "held-out regions": quiet & (half != fold),
            "silent genes": silent,
            "silent genes under 500 bp": silent & (lengths < 500),
            "active genes": is_gene & (clean.min(axis=1) / lengths >= 0.02),
        }

    setting = {name: partial(masks, name) for name in [*libraries.index, "all"]}
    groups = {"m2_1, DNA": ["CD1Aneg_m2_1"], "m3_1, DNA": ["CD1Aneg_m3_1"]}
    groups |= {"2 with DNA": list(has_dna.index[has_dna]), "6 clean": list(has_dna.index[~has_dna])}
    for label, names in groups.items():
        # Merged, the clean libraries would be tested on the genes that they chose.
        left_out = "6 clean, merged", "2 with DNA, alone"
        rows = _scored(label, counts, lengths, overlap, names, setting, is_gene)
        yield from (row for row in rows if row["Libraries"] not in left_out)


def causes() -> Rows:
    """The counts null on the libraries with DNA, without each of its three corrections."""
    folder = Path(os.environ["GENEFLOOR_TEST_DATA"], "intergenic/human_dna_chr1")
    steep = (*null._BOUNDS[:2], (0, 1.5), *null._BOUNDS[3:])
    for label, overlap, bounds, censored in [
        ("No correction", 0, steep, 0),
        ("Without the overlap", 0, null._BOUNDS, null.CENSORED_SHARE),
        ("Without the cap on the slope", OVERLAP_BASES, steep, null.CENSORED_SHARE),
        ("Without censoring", OVERLAP_BASES, null._BOUNDS, 0),
        ("All three", OVERLAP_BASES, null._BOUNDS, null.CENSORED_SHARE),
    ]:
        with patch.multiple(null, _BOUNDS=bounds, CENSORED_SHARE=censored):
            rows = list(islice(chr1(folder, overlap), 8))
        yield {"Null": label} | {
            row["Features"]: f"{row['counts']:.5} / {other['counts']:.5}"
            for row, other in zip(rows[:4], rows[4:], strict=True)
        }


def real() -> Rows:
    data = Path(os.environ["GENEFLOOR_TEST_DATA"], "intergenic")
    yield from _brain(data / "human_brain_chr21")
    yield from chr1(data / "human_dna_chr1")


def markdown(rows: Iterable[dict[str, object]]) -> str:
    table = list(rows)
    lines = [list(table[0]), ["---"] * len(table[0])]
    lines += [
        [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row.values()]
        for row in table
    ]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


TABLES = {
    "methods": methods,
    "simulated": simulated,
    "merged": merged_simulated,
    "curation": curation,
    "real": real,
    "causes": causes,
}

if __name__ == "__main__":
    for wanted in sys.argv[1:] or TABLES:
        print(f"## {wanted}\n\n{markdown(TABLES[wanted]())}", flush=True)
