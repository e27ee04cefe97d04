"""Each kind of table that users edit: a clean one, and the job that reads it."""

import numpy as np
import pandas as pd

import genefloor
from genefloor.formats.matrices import open_matrix

from support.cells import simulated_cells
from support.running import read_tsv


def table_kinds(demo, folder):
    """{kind: (a clean table, a function from such a file to a result)}. Needs the demo's store."""
    release, rng = genefloor.open_release(), np.random.default_rng(0)
    sheet = read_tsv(demo / "libraries.tsv")[:3]
    sheet["path"] = [str(demo / path) for path in sheet.path]
    bulk, cells = read_tsv(demo / "bulk.tsv"), simulated_cells()
    calls = release.call("simulated", demo / "new_liver")
    ranked = release.tregs("brain", top=None).query("subset == 'all'")
    types = rng.choice(["A", "B"], 300)
    nuclei = pd.DataFrame(
        {
            "Analysis Region": rng.choice(["s1", "s2"], 300),
            "XMax": rng.integers(5_000, size=300),
            "YMax": rng.integers(5_000, size=300),
            "AKT3 Copies": rng.poisson(np.where(types == "A", 9, 3)),
            "GAD1 Copies": 2 * (types == "A"),
            "MBP Copies": 3 * (types == "B"),
            "Nucleus Area (µm²)": rng.uniform(20, 60, 300).round(2),
        }
    )
    nuclei.to_csv(folder / "nuclei.csv", index=False)
    cells.obs.to_csv(folder / "labels.csv")
    counts = bulk.set_axis(["gene_id", "a", "b", "c", "d"], axis=1)
    sets = "".join(f"set{i}\tna\t" + "\t".join(ranked.symbol[i::4]) + "\n" for i in range(4))
    (folder / "sets.gmt").write_text(sets)

    def puncta(export=folder / "nuclei.csv", **options):
        return release.puncta([export], gene="AKT3", marker={"A": "GAD1", "B": "MBP"}, **options)

    def labels(path):
        with open_matrix(cells, cells=path) as matrix:
            codes, names = matrix.labels("fine_type")
        return pd.DataFrame({"label": np.array([*names, ""])[codes]})

    def imported(path):
        genefloor.import_tregs("t", path, species="human", tissue="brain", ontology=False)
        return genefloor.open_release(release="draft").tregs(dataset="t", top=None)

    def deconvolved(path=demo / "bulk.tsv", **options):
        rows = release.deconvolve("simulated-brain", path, method="nnls", **options)
        rows["sample"] = rows["sample"].str.lower().str.replace(" ", "_")
        return rows.sort_values(["sample", "cell_type"], ignore_index=True)

    def called(path):
        rows = release.call("simulated", path, method="tpm").drop(columns="library")
        return rows.sort_values(["gene_id", "counts", "tpm"], ignore_index=True)

    edges = {"x_min": [0.5, 1200], "x_max": [2500.5, 4000], "y_min": 0, "y_max": [3000, 999]}
    brain_types = ["astrocyte", "microglia", "neuron", "oligodendrocyte"]
    return {
        "library sheet": (sheet, lambda path: release.call_summary("simulated", sheet=path)),
        "cell labels": (
            pd.DataFrame({"cell": cells.obs_names, "fine_type": cells.obs.cell_type.to_numpy()}),
            labels,
        ),
        "bulk table": (bulk.assign(grey_matter1=bulk.grey_matter1 + 0.25), deconvolved),
        "count table": (counts, called),
        "quantification": (
            read_tsv(demo / "new_liver/abundance.tsv"),
            lambda path: release.call("simulated", path).drop(columns="library"),
        ),
        "calls": (calls, lambda path: release.merge(path)),
        "truth set": (
            pd.DataFrame({"gene_id": calls.gene_id, "truth": 1 * (calls.tpm > 100)}),
            lambda path: genefloor.evaluate(calls, truth=path),
        ),
        "probe list": (
            ranked[["gene_id", "symbol"]][5:25],
            lambda path: release.panel("simulated-brain", size=1, probes=path),
        ),
        "gene list": (
            ranked[["symbol"]][:120:4],
            lambda path: release.enrich(path, sets=folder / "sets.gmt"),
        ),
        "RNA content": (
            pd.DataFrame({"cell_type": brain_types, "rna_content": [1500.5, 900.25, 4000, 1100]}),
            lambda path: deconvolved(rna_content=path),
        ),
        "HALO export": (nuclei, puncta),
        "rectangles": (
            pd.DataFrame({"sample": ["s1", "s2"], **edges}),
            lambda path: puncta(exclude=path),
        ),
        "TREG table": (
            ranked[["gene_id", "symbol"]].assign(**{"ALL.rank_invar": ranked.rank_invariance}),
            imported,
        ),
    }
