"""Running the real builders and queries on the simulated organism."""

import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa

from genefloor.api.release import Release, publish
from genefloor.builders.candidates import build_candidates
from genefloor.builders.dataset import build_dataset
from genefloor.builders.reference import build_reference
from genefloor.builders.stored_calls import build_calls
from genefloor.demo.cells import MIXTURES, RNA_CONTENT, simulate_brain
from genefloor.demo.organism import TISSUES, Gene, simulate_genome, simulate_library
from genefloor.errors import InputError
from genefloor.formats.results import write_table
from genefloor.notes import note
from genefloor.queries.regions import regions
from genefloor.resource.index import read_index
from genefloor.resource.opening import open_draft
from genefloor.resource.store import Store

SPECIES = "simulated"
DATASET = "simulated-brain"
SEED = 2027
_MARKER = "SIMULATED.txt"


def run_demo(folder: Path) -> str:
    """Simulate inputs in `folder`, publish `folder/store`, and describe what it answers."""
    _claim(folder)
    note("All the data in this demo is simulated.")
    store, rng = folder / "store", np.random.default_rng(SEED)
    genome, annotation = folder / "genome.fa.gz", folder / "annotation.gtf"
    genes = simulate_genome(rng, genome, annotation)
    build_candidates(SPECIES, genome=genome, annotation=annotation, store=store)

    candidates = regions(open_draft(Store.at(store)), SPECIES, "candidates")
    tissues = {f"{tissue}{replicate}": tissue for tissue in TISSUES for replicate in (1, 2)}
    paths = [f"libraries/{name}/abundance.tsv" for name in tissues]
    for path, tissue in zip(paths, tissues.values(), strict=True):
        simulate_library(rng, genes, candidates, tissue, folder / path)
    sheet = {"library": list(tissues), "path": paths, "tissue": list(tissues.values())}
    write_table(pa.table(sheet), folder / "libraries.tsv")
    build_reference(SPECIES, sheet=folder / "libraries.tsv", store=store)
    build_calls(SPECIES, sheet=folder / "libraries.tsv", store=store)

    simulate_brain(rng, genes, folder / "cells.h5ad", folder / "bulk.tsv")
    build_dataset(
        DATASET,
        folder / "cells.h5ad",
        species=SPECIES,
        tissue="brain",
        cell_type="cell_type",
        donor="donor",
        assay="nuclei",
        store=store,
    )
    n_earlier = len(read_index(Store.at(store)).releases)
    name = f"demo.{n_earlier + 1}" if n_earlier else "demo"
    release = publish(name, store=store, description="Simulated data from genefloor demo")
    simulate_library(rng, genes, candidates, "liver", folder / "new_liver" / "abundance.tsv")
    return "\n\n".join(
        [
            f"Published release {name} in {store}. Its data is simulated.",
            _calls(release, genes, folder / "new_liver"),
            _tregs(release),
            _fractions(release, folder / "bulk.tsv"),
            _next_commands(folder),
        ]
    )


def _claim(folder: Path) -> None:
    """Write only where nothing of the user's can be replaced."""
    if folder.is_file() or (
        folder.is_dir() and any(folder.iterdir()) and not (folder / _MARKER).exists()
    ):
        raise InputError(f"{folder} holds other files. Give the demo a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).write_text("Everything that `genefloor demo` wrote here is simulated.\n")


def _calls(release: Release, genes: list[Gene], library: Path) -> str:
    calls = release.call(SPECIES, library).set_index("gene_id")
    liver = TISSUES.index("liver")
    is_on = calls.index.isin([gene.gene_id for gene in genes if gene.levels[liver]])
    is_present = (calls["call"] == "present").to_numpy()
    return (
        f"Which genes are on in a new liver library? {is_present.sum()} of {len(calls)} are "
        f"present:\n{is_present[is_on].mean():.0%} of those simulated as on, and "
        f"{is_present[~is_on].mean():.0%} of the silent ones.\n"
        + calls[["symbol", "tpm", "p_value", "call"]]
        .head()
        .reset_index()
        .to_string(index=False, float_format="{:.4g}".format)
    )


def _tregs(release: Release) -> str:
    best = release.tregs("brain", dataset=DATASET, top=5)
    columns = ["rank", "symbol", "rank_invariance", "max_proportion_zero"]
    table = best[columns].to_string(index=False, float_format="{:.4g}".format)
    return f"Which gene measures total RNA in the brain?\n{table}"


def _fractions(release: Release, bulk: Path) -> str:
    sample, truth = next(iter(MIXTURES.items()))
    rows = release.deconvolve(DATASET, bulk)
    rows = rows[rows["sample"] == sample].copy()
    rows["simulated_as"] = rows["cell_type"].map(dict(zip(RNA_CONTENT, truth, strict=True)))
    columns = ["cell_type", "rna_fraction", "cell_fraction", "simulated_as"]
    table = rows[columns].to_string(index=False, float_format="{:.2f}".format)
    return f"Which cells make up the bulk sample {sample}?\n{table}"


def _next_commands(folder: Path) -> str:
    def inside(name: str) -> str:
        return shlex.quote(str(folder / name))

    commands = [
        "tregs brain --top 10",
        f"call {SPECIES} {inside('new_liver')} --out {inside('calls.tsv')}",
        f"export regions {SPECIES} --set other --out {inside('missing_genes.bed')}",
        f"expressed {SPECIES} --gene sim3",
        f"deconvolve {DATASET} {inside('bulk.tsv')} --report {inside('cells.html')}",
        'sql "SELECT * FROM curation"',
        "release show",
        "serve",
    ]
    lines = [f"export GENEFLOOR_STORE={shlex.quote(str((folder / 'store').absolute()))}"]
    if shutil.which("genefloor") is None:
        lines.append(f'export PATH={shlex.quote(str(Path(sys.executable).parent))}:"$PATH"')
    lines += [f"genefloor {command}" for command in commands]
    return "Try next:\n" + "\n".join(f"  {line}" for line in lines)
