import gzip
import shutil

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import mmread, mmwrite
from scipy.sparse import csr_array

from genefloor import InputError
from genefloor.formats.cells import as_counts
from genefloor.formats.matrices import open_matrix

from support.cells import rank_invariance_of, simulated_cells


def dense(source, scratch, block_values=500, **options):
    with open_matrix(source, **options) as matrix:
        rows = []
        for block in matrix.blocks(block_values, scratch):
            assert block.first_cell == len(rows)
            block = as_counts(block, matrix)
            shape = (len(block.indptr) - 1, len(matrix.gene_ids))
            rows += list(csr_array((block.counts, block.genes, block.indptr), shape).toarray())
        return pd.DataFrame(rows, matrix.cells.index, matrix.gene_ids)


def write_tenx(cells, folder):
    """With an antibody in the middle, a prefix, and the entries in the order of the genes."""
    folder.mkdir()
    counts = np.insert(cells.X.toarray(), 5, 9_999, axis=1)
    mmwrite(folder / "GSM1_matrix.mtx", csr_array(counts.T))
    features = [f"{gene}\t{gene}\tGene Expression" for gene in cells.var_names]
    features.insert(5, "CD3\tCD3\tAntibody Capture")
    (folder / "GSM1_features.tsv").write_text("\n".join(features))
    (folder / "GSM1_barcodes.tsv").write_text("".join(f"{c}-1\n" for c in cells.obs_names))


def write_loom(cells, path):
    with h5py.File(path, "w") as file:
        file.create_dataset("matrix", data=cells.X.toarray().T.astype(float), chunks=(8, 8))
        file["row_attrs/Gene"] = cells.var_names.to_numpy().astype("S")
        file["col_attrs/CellID"] = cells.obs_names.to_numpy().astype("S")


WRITERS = {
    "tenx": write_tenx,
    "cells.loom": write_loom,
    "genes_by_cells.tsv.gz": lambda cells, path: cells.to_df().T.to_csv(path, sep="\t"),
    "cells_by_genes.csv": lambda cells, path: cells.to_df().to_csv(path, sep=";"),
    "from_r.txt": lambda cells, path: cells.to_df().T.to_csv(
        path, sep=" ", index_label=False, quoting=2
    ),
    "titled.csv": lambda cells, path: path.write_text(
        "\ufeffCounts,,\n\n" + cells.to_df().T.to_csv(lineterminator="\r\n") + ",,,\nTotal,7,7\n"
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_ranks_like_the_anndata_object(tmp_path, name):
    cells = simulated_cells()
    WRITERS[name](cells, tmp_path / name)
    cells.obs.sample(frac=1, random_state=0).to_csv(tmp_path / "labels.csv")
    options = {"only": "ranks", "block_values": 100}
    found = rank_invariance_of(tmp_path / name, cells=tmp_path / "labels.csv", **options)
    assert found.to_dict() == rank_invariance_of(cells, **options).to_dict()


@pytest.mark.parametrize("storage", ["tocsr", "tocsc", "toarray"])
@pytest.mark.parametrize("backed", [None, "r"])
def test_an_anndata_object_is_read_and_left_as_it_was(tmp_path, storage, backed):
    cells = simulated_cells()
    wanted = cells.to_df().to_numpy()
    cells.X = getattr(cells.X, storage)()
    cells.write_h5ad(tmp_path / "cells.h5ad")
    cells = anndata.read_h5ad(tmp_path / "cells.h5ad", backed=backed)
    for _ in range(2):
        assert np.array_equal(dense(cells, tmp_path), wanted)


@pytest.mark.parametrize("version", ["v2", "v3"])
def test_real_10x_files_agree_with_scipy(data, tmp_path, version):
    folder = data / f"cells/formats/10x_{version}_mtx"
    wanted = mmread(next(folder.glob("matrix*"))).toarray().T
    from_text = dense(folder, tmp_path)
    assert np.array_equal(from_text, wanted)
    assert from_text.equals(dense(data / f"cells/formats/10x_{version}.h5", tmp_path))


def test_one_of_two_genomes_must_be_chosen(data, tmp_path):
    path = data / "cells/formats/10x_v2_two_genomes.h5"
    with pytest.raises(InputError, match="--layer"):
        dense(path, tmp_path)
    assert dense(path, tmp_path, layer="hg19_chr21").columns[0] == "DSCAM"


def test_a_real_loom_file_has_its_labels(data):
    with open_matrix(data / "cells/formats/mpfc-starmap.loom") as matrix:
        codes, names = matrix.labels("clusters")
    assert (len(matrix.gene_ids), len(codes), len(names), codes[1]) == (158, 3704, 15, -1)


@pytest.mark.parametrize(
    ("name", "message"), [("matrix.mtx.gz", "truncated"), ("barcodes.tsv.gz", "three files")]
)
def test_a_shortened_10x_file_is_refused(data, tmp_path, name, message):
    folder = tmp_path / "tenx"
    shutil.copytree(data / "cells/formats/10x_v3_mtx", folder, copy_function=shutil.copyfile)
    lines = gzip.decompress((folder / name).read_bytes()).splitlines(keepends=True)
    (folder / name).write_bytes(gzip.compress(b"".join(lines[:-1])))
    with pytest.raises(InputError, match=message):
        dense(folder, tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene,a,b\ng1,1,2\ng2,1,x\n", "line 3"),
        ("gene,a,b\ng1,1,2\ng2,1\n", "1 values under 2"),
        ("gene,a,b\ng1,1\ng2,1,2\n", "1 values under 2"),
        ("gene,a,b\ng1,1,2\ng1,1,2\n", "several genes"),
        ("gene,a,b\ng1,1,2.5\n", "raw counts"),
        ("", "is empty"),
        ("some words\n", "not a count matrix"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, text, message):
    (tmp_path / "counts.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        dense(tmp_path / "counts.csv", tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [("cell,t\nx,a\n", "names none"), ("cell,t\nc1,a\nc1,b\n", "several cells named 'c1'")],
)
def test_labels_that_cannot_be_joined_are_refused(tmp_path, text, message):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        dense(simulated_cells(), tmp_path, cells=tmp_path / "labels.csv")


def test_labels_replace_the_matrixs_own_and_unlisted_cells_have_none(tmp_path):
    (tmp_path / "labels.csv").write_text("Cell Type,name\nx,c2\ny,c0\n")
    with open_matrix(simulated_cells(), cells=tmp_path / "labels.csv") as matrix:
        codes, names = matrix.labels("cell_type")
    assert (codes[:4].tolist(), names) == ([1, -1, 0, -1], ["x", "y"])
