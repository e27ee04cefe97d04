"""Every method on the mixtures of known composition, and on held-out donors.

Usage: python -m benchmarks.deconvolution_accuracy DATA, the folder of GENEFLOOR_TEST_DATA.
"""

import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import genefloor
from genefloor.methods.deconvolution.cohorts import METHODS

# Each set's reference, bulk table and truth, and the fraction that the truth gives.
SETS = {
    "Hoek": ("kang_pbmc", "hoek_pbmc_tpm", "hoek_pbmc_truth_facs", "cell"),
    "Cell mixes": (
        "cellbench_lines",
        "cellbench_cellmix_counts",
        "cellbench_cellmix_truth_cells",
        "cell",
    ),
    "RNA mixes": (
        "cellbench_lines",
        "cellbench_rnamix_counts",
        "cellbench_rnamix_truth_as_published",
        "rna",
    ),
    "Kang": ("kang_pbmc", "kang_pseudobulk_counts", "kang_pseudobulk_truth_cells", "cell"),
}
HELD_OUT = ("kang_pbmc", "cellbench_lines", "darmanis_brain")
_KANG_NAMES = {"T": "CD4 T cells", "Mono": "CD14+ Monocytes", "B": "B cells", "NK": "NK cells"}


def scored(release: genefloor.Release, data: Path, name: str, **options: object) -> pd.Series:
    """The RMSE over all samples and types, and the intervals' coverage and mean width."""
    reference, bulk, truth_name, kind = SETS[name]
    folder = data / "cells" / "bulk"
    rows = release.deconvolve(reference, folder / f"{bulk}.csv.gz", matched=False, **options)
    truth = pd.read_csv(folder / f"{truth_name}.csv", index_col=0).rename(columns=_KANG_NAMES)
    if kind == "rna":  # The published table has these two lines exchanged.
        truth = truth.rename(columns={"H2228": "HCC827", "HCC827": "H2228"})
    truth = truth.reindex(columns=rows.cell_type.unique(), fill_value=0)
    true = truth.div(truth.sum(axis=1), axis=0).stack()
    rows = rows.dropna(subset="cell_fraction").set_index(["sample", "cell_type"])
    true = true[rows.index]
    measures = {"rmse": np.sqrt(((rows[f"{kind}_fraction"] - true) ** 2).mean())}
    if kind == "cell" and rows.lower.notna().all():
        measures["coverage"] = true.between(rows.lower, rows.upper).mean()
        measures["width"] = (rows.upper - rows.lower).mean()
    return pd.Series(measures)


def main(data: Path) -> None:
    logging.disable()
    with tempfile.TemporaryDirectory() as store:
        for name in HELD_OUT:
            matrix = data / "cells" / "single_cell" / f"{name}.h5ad"
            labels = {"species": "human", "tissue": name, "cell_type": "cell_type"}
            genefloor.build_dataset(name, matrix, donor="donor", store=store, **labels)
        release = genefloor.open_release(store)
        scores = {
            (method, genes or "default"): pd.concat(
                {name: scored(release, data, name, method=method, genes=genes) for name in SETS}
            )
            for method in METHODS
            for genes in (None, "all")
        }
        print(pd.DataFrame(scores).T.round(3).to_string())
        tests = pd.concat({name: release.self_test(name, mixtures=10) for name in HELD_OUT})
        tests = tests.rename_axis(["reference", None]).reset_index()
        overall = tests[(tests.scenario == "all") | (tests.method == "robust")]
        table = overall.pivot(index=["method", "scenario"], columns="reference")
        print(table[["rmse", "coverage", "mean_width"]].round(3).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
