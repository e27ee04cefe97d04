import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import mminfo

import genefloor
from genefloor import InputError
from genefloor.formats.matrices import open_matrix

from support.cells import simulated_cells
from support.running import read_tsv


@pytest.fixture
def library(demo, demo_store):
    return read_tsv(demo / "new_liver/abundance.tsv")


def save(table, path):
    table.to_csv(path, sep="\t", index=False)
    return path


def test_the_demos_files_are_told_apart_and_matched(run, demo, demo_store):
    paths = [demo / name for name in ("libraries.tsv", "new_liver", "bulk.tsv", "cells.h5ad")]
    rows = run("inspect", *paths, "--species", "simulated", "--dataset", "simulated-brain").table
    assert list(rows.kind) == ["library sheet", "quantification", "gene table", "cell matrix"]
    assert list(rows.matched) == [1] * 4
    assert list(rows.commands[1:]) == [
        "call, build reference",
        "deconvolve, call --method zfpkm or tpm",
        "build dataset, call-cells --method zfpkm or tpm",
    ]
    assert rows.labels[3] == "cell_type (4), donor (4)"
    assert genefloor.open_release().inspect(paths[1], species="simulated").matched[0] == 1


def test_real_matrices_and_tables_have_the_sizes_that_other_readers_find(data):
    def size(path):
        if path.is_dir():
            return mminfo(next(path.glob("matrix*")))[:2]
        with h5py.File(path) as file:
            first = file["matrix"] if "matrix" in file else next(iter(file.values()))
            return first.shape if path.suffix == ".loom" else tuple(first["shape"])

    for path in (data / "cells/formats").iterdir():
        found = genefloor.inspect(path).iloc[0]
        assert (found.n_genes, found.n_cells) == size(path), path
    for name in ("featurecounts_fly.txt", "rsem.genes.results", "rsem.isoforms.results"):
        path = data / f"intergenic/formats/{name}.gz"
        found = genefloor.inspect(path)[["n_genes", "n_targets"]].sum(axis=1)[0]
        assert found == len(read_tsv(path, comment="#"))


def test_a_sheets_problems_come_together(run, library, tmp_path):
    save(library, tmp_path / "good.tsv")
    save(library.assign(est_counts=0), tmp_path / "empty.tsv")
    save(library.assign(target_id="x" + library.target_id), tmp_path / "other.tsv")
    sheet = "library,path\na,good.tsv\na,good.tsv\nb,gone\u00a0.tsv\nc,empty.tsv\nd,other.tsv\ne,\n"
    (tmp_path / "sheet.csv").write_text(sheet)
    said = run("inspect", tmp_path / "sheet.csv", "--species", "simulated", status=2).err
    for part in ("5 problems", "named 'a'", "gone\\xa0", "no reads", "library 'd'", "line 7"):
        assert part in said
    rows = run("inspect", tmp_path / "good.tsv", tmp_path / "gone", status=3).table
    assert list(rows.problem.isna()) == [True, False]


def test_mixed_references_are_listed(run, library, tmp_path):
    extra = library[:40].assign(target_id="new" + library.target_id, est_counts=1)
    paths = save(library, tmp_path / "a.tsv"), save(pd.concat([library, extra]), tmp_path / "b.tsv")
    assert "2.4% of the ids" in run("call", "simulated", paths[1]).err
    for command in (["call"], ["build", "reference"]):
        said = run(*command, "simulated", *paths, status=2).err
        assert "own: 'a'" in said and "40 targets that simulated lacks" in said


def test_y_copies_are_added_to_their_x_copy(library, demo, tmp_path):
    halves = library[:9].assign(est_counts=library.est_counts / 2, tpm=library.tpm / 2)
    split = pd.concat([halves, library[9:], halves.assign(target_id=halves.target_id + "_PAR_Y")])
    release = genefloor.open_release()
    found, wanted = (
        release.call("simulated", path).drop(columns="library")
        for path in (save(split, tmp_path / "a.tsv"), demo / "new_liver")
    )
    pd.testing.assert_frame_equal(found, wanted)


def test_coverage_and_tpm_are_not_taken_for_counts(run, demo_store, tmp_path):
    (tmp_path / "a.tsv").write_text("Gene ID\tCoverage\tFPKM\tTPM\nSIMG0002\t90.5\t70\t80\n")
    assert "not reads" in run("call", "simulated", tmp_path / "a.tsv", status=2).err


def test_where_the_counts_are(tmp_path):
    cells, path = simulated_cells(), tmp_path / "a.h5ad"
    counts, cells.X = cells.X, cells.X.log1p()
    cells.write_h5ad(path)
    assert genefloor.inspect(path).units[0].startswith("logged")
    cells.layers["raw"], cells.layers["same"] = counts, counts.tocsc()
    cells.write_h5ad(path)
    assert genefloor.inspect(path).counts[0] == "layers/raw"
    cells.layers["same"] = 2 * counts
    cells.write_h5ad(path)
    assert "Choose one with --layer" in genefloor.inspect(path).counts[0]


def test_a_census_export_loses_its_duplicates_and_keeps_its_ids():
    cells = simulated_cells(n_cells=4, n_genes=2)
    cells.obs = cells.obs.assign(dataset_id=list("aabb"), is_primary_data=[True, True, False, True])
    cells.var = pd.DataFrame({"feature_id": ["E1", "E2"], "feature_name": "s"}, ["0", "1"])
    with open_matrix(cells) as matrix:
        assert list(matrix.labels("cell_type")[0] < 0) == [False, False, True, False]
        assert (matrix.gene_ids, matrix.symbols) == (["E1", "E2"], ["s", "s"])


def test_antibodies_are_not_genes():
    cells = simulated_cells(n_genes=3)
    cells.var["feature_types"] = ["Gene Expression", "Antibody Capture", "Gene Expression"]
    with open_matrix(cells) as matrix:
        assert matrix.gene_ids == ["g0", "g2"]


def test_the_oldest_layout_is_read_and_an_unknown_one_is_named(tmp_path):
    with h5py.File(path := tmp_path / "a.h5ad", "w") as file:
        file["X"], file["raw.X"] = [[0.5], [1.5]], [[1, 2], [3, 4]]
        file["obs"] = np.array([("c", 1), ("d", -1)], [("index", "S1"), ("type", "i1")])
        file["var"] = np.array([("g",)], [("index", "S1")])
        file["raw.var"] = np.array([("g",), ("h",)], [("index", "S1")])
        file["uns/type_categories"] = np.array(["x", "y"], "S")
    with open_matrix(path) as matrix:
        codes, names = matrix.labels("type")
    assert (matrix.gene_ids, list(matrix.cells.index)) == (["g", "h"], ["c", "d"])
    assert (list(codes), names) == ([0, -1], ["y"])
    anndata.AnnData(np.ones((1, 1)), {"type": ["a"]}).write_h5ad(path)
    with h5py.File(path, "r+") as file:
        file["obs/type"].attrs["encoding-type"] = "of-the-future"
    with pytest.raises(InputError, match="of-the-future"), open_matrix(path):
        pass
