"""Markers and fractions against the R packages' results and the mixtures' known compositions."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.deconvolution_accuracy import scored
from genefloor.errors import InputError
from genefloor.methods.deconvolution import bisque

from support.mixtures import REAL_REFERENCES, largest_gap, wide
from support.running import read_tsv

MIXTURES = {
    "kang_pbmc.deconv_hoek": "hoek_pbmc_tpm",
    "kang_pbmc.deconv_pseudobulk": "kang_pseudobulk_counts",
    "cellbench_lines.deconv_cellmix": "cellbench_cellmix_counts",
    "cellbench_lines.deconv_rnamix": "cellbench_rnamix_counts",
}
# For some numbers of genes, an optimised build of Bisque's solver (limSolve 1.5.7.1) overwrites one
# gene's row with another's. These results hold that fault, so we must plant it to match them.
OVERWRITTEN = {
    "kang_pbmc.deconv_pseudobulk": ("YBX1", "ZFP36L2"),
    "cellbench_lines.deconv_cellmix": ("ENSG00000169271", "ENSG00000160182"),
}
KANG_SIZES = {"B cells": 1, "CD14+ Monocytes": 3, "CD4 T cells": 1, "NK cells": 1.5}


def expected(data, name):
    return read_tsv(data / "cells" / "expected" / f"{name}.tsv.gz")


def best_markers(data, name):
    rows = expected(data, f"{name}.mean_ratio")
    return rows[rows["MeanRatio.rank"] <= 25]


def beside(theirs, ours):
    keys = {"left_on": ["cellType.target", "gene"], "right_on": ["cell_type", "gene_id"]}
    return theirs.merge(ours, how="left", **keys)


@pytest.mark.parametrize("name", REAL_REFERENCES)
def test_mean_ratios_are_those_of_deconvobuddies(real, data, name):
    theirs, ours = expected(data, f"{name}.mean_ratio"), real.markers(name, top=None)
    both = beside(theirs, ours)

    np.testing.assert_allclose(both.mean_ratio, both.MeanRatio, rtol=1e-9)
    assert list(both["rank"]) == list(both["MeanRatio.rank"])
    has_rival = both["mean.2nd"] > 0
    assert list(both.second_type[has_rival]) == list(both["cellType.2nd"][has_rival])
    assert name in {"cellbench_lines", "darmanis_brain"} or len(ours) == len(theirs)


@pytest.mark.parametrize("adjust_donor", [False, True])
@pytest.mark.parametrize("name", REAL_REFERENCES)
def test_one_versus_all_is_that_of_scran(real, data, name, adjust_donor):
    ours = real.markers(name, top=None, method="one-vs-all", adjust_donor=adjust_donor)
    both = beside(expected(data, f"{name}.1vall{'_donor' * adjust_donor}"), ours)

    columns = {"log_fc": "logFC", "std_log_fc": "std.logFC", "log_p_value": "log.p.value"}
    for own, theirs in (columns | {"log_fdr": "log.FDR"}).items():
        # scran passes p-values through qnorm, which in R 4.2 keeps 8 digits of log p below -1,000.
        allowed = np.where(both[theirs] < -1_000, -2e-8 * both[theirs], 0).clip(1e-6)
        assert (np.abs(both[own] - both[theirs]) <= allowed).all(), own
    best = both[both["std.logFC.rank"] <= 25]
    assert list(best["rank"]) == list(best["std.logFC.rank"])


@pytest.mark.parametrize("mixture", MIXTURES)
def test_fractions_are_those_of_music_and_bisque(real, data, mixture, tmp_path, monkeypatch):
    name, bulk = mixture.split(".")[0], data / "cells" / "bulk" / f"{MIXTURES[mixture]}.csv.gz"
    (markers := tmp_path / "genes.txt").write_text("\n".join(best_markers(data, name).gene))

    for variant, theirs in expected(data, mixture).groupby("method"):
        theirs = theirs.drop(columns="method").set_index("sample")
        options = {"method": variant.split("_")[0], "genes": "all" if "all" in variant else markers}
        if "bisque" in variant:
            options["matched"] = "overlap" in variant
            if "newcpm" not in variant:
                options["matrix"] = data / "cells" / "single_cell" / f"{name}.h5ad"
        if "cell_size" in variant:
            options["rna_content"] = {kind: KANG_SIZES.get(kind, 1) for kind in theirs}

        with monkeypatch.context() as patch:
            if mixture in OVERWRITTEN and "bisque" in variant and "markers" in variant:
                genes = set(best_markers(data, name).gene) & set(pd.read_csv(bulk).gene)
                patch.setattr(bisque, "fit", overwriting(sorted(genes), *OVERWRITTEN[mixture]))
            ours = wide(real.deconvolve(name, bulk, **options))
        assert largest_gap(ours, theirs) < 1e-6, variant


def overwriting(genes, lost, doubled, fit=bisque.fit):
    rows = [genes.index(doubled if gene == lost else gene) for gene in genes]
    return lambda profiles, mapped: fit(profiles[:, rows], mapped[rows])


def test_first_samples_are_those_of_running_the_r_code(real, data):
    """The values are from benchmarks/peers/deconvolve.R; Bisque's with limSolve built at -O0."""
    hoek, kang = (
        data / "cells" / "bulk" / f"{name}.csv.gz"
        for name in ("hoek_pbmc_tpm", "kang_pseudobulk_counts")
    )
    markers = list(best_markers(data, "kang_pbmc").gene)
    cases = [
        (hoek, "scdc", "all", [0.38334014, 0.05574616, 0.34573802, 0.21517568]),
        (kang, "scdc", "all", [0.16627784, 0.40652895, 0.42676914, 0.00042407]),
        (hoek, "dwls", markers, [0.05999191, 0.36064335, 0.44736782, 0.13199692]),
        (kang, "dwls", markers, [0.21728213, 0.34565763, 0.33636329, 0.10069695]),
        (kang, "bisque", markers, [0.11211573, 0.29380340, 0.50537557, 0.08870530]),
    ]
    for bulk, method, genes, theirs in cases:
        ours = real.deconvolve("kang_pbmc", bulk, method=method, genes=genes, matched=False)
        np.testing.assert_allclose(ours.cell_fraction[:4], theirs, atol=1e-8, err_msg=method)


def test_marker_scores_are_those_of_bisque(real, data, tmp_path):
    theirs = expected(data, "cellbench_lines.bisque_marker_based_cellmix").set_index("sample")
    markers = best_markers(data, "cellbench_lines").rename(columns={"cellType.target": "cluster"})
    markers[markers.cluster.isin(theirs.columns)].to_csv(tmp_path / "markers.csv", index=False)
    bulk = data / "cells" / "bulk" / "cellbench_cellmix_counts.csv.gz"

    ours = real.marker_scores("cellbench_lines", bulk, genes=tmp_path / "markers.csv")

    assert largest_gap(wide(ours, "relative_score"), theirs) < 1e-6
    assert list(ours.n_markers[:3]) == [8, 25, 23]


@pytest.mark.parametrize(("name", "most"), [("Hoek", 0.035), ("Cell mixes", 0.06)])
def test_the_default_is_accurate_on_real_mixtures(real, data, name, most):
    assert scored(real, data, name).rmse <= most


def test_logged_real_tables_are_refused(real, data):
    for bulk in MIXTURES.values():
        table = pd.read_csv(data / "cells" / "bulk" / f"{bulk}.csv.gz", index_col=0).iloc[:, :3]
        for logged in (
            np.log2(table + 1),
            np.log1p(1e6 * table / table.sum()),
            np.log10(table + 1),
        ):
            with pytest.raises(InputError, match="looks logged"):
                real.deconvolve("kang_pbmc", logged)
