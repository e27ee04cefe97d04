import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import genefloor
from genefloor.queries import cell_calls

from support.references import expected, import_simulated_reference
from support.running import read_tsv


@pytest.fixture
def cells(data, tmp_path):
    """The simulated population, a cell of a shallow type and one without a label."""
    import_simulated_reference(data, tmp_path)
    umis = read_tsv(data / "intergenic/simulated_A/droplet_umi.tsv.gz", index_col=0).filter(
        like="cell"
    )
    umis = umis.assign(shallow=umis.cell01 // 100, unlabelled=umis.cell01)
    obs = pd.DataFrame({"type": ["a"] * 20 + ["b", None], "donor": "d"}, umis.columns)
    return anndata.AnnData(
        umis.T.to_numpy(), obs, pd.DataFrame(index=umis.index.str.replace("_", "-"))
    )


@pytest.mark.parametrize("layout", [sparse.csr_matrix, sparse.csc_matrix, np.array])
def test_droplet_calls(cells, data, run, tmp_path, monkeypatch, layout):
    monkeypatch.setattr("genefloor.formats.called_h5ad.BLOCK_VALUES", 20_000)
    monkeypatch.setattr(cell_calls, "_SUMS_IN_MEMORY", 0 if layout is np.array else 10**9)
    counts, cells.X = cells.X, layout(cells.X)
    cells.write_h5ad(tmp_path / "c.h5ad")
    options = ["--cell-type", "type", "--sample", "donor", "--h5ad", tmp_path / "copy.h5ad"]
    calls = run("call-cells", "sim", tmp_path / "c.h5ad", *options).table

    deep = calls.query("cell_type == 'a'")
    in_r = expected(data, "droplet.simA").set_index("id").loc[deep.gene_id]
    np.testing.assert_allclose(deep.p_value, in_r.p.fillna(1), rtol=0, atol=1e-9)
    assert deep.call.tolist() == in_r.call.tolist()
    assert (set(deep.n_cells), set(deep.n_umis)) == ({20}, {counts[:20].sum()})
    assert set(calls.query("cell_type == 'b'").call) == {"not_assessable"}
    assert set(
        genefloor.open_release().merge(calls, by="cell_type").query("cell_type == 'b'").call
    ) == {"not_assessable"}

    copy = anndata.read_h5ad(tmp_path / "copy.h5ad")
    is_present = copy.var_names.isin(deep.gene_id[deep.call == "present"])
    per_cell = (counts > 0) & is_present & (np.arange(22) < 20)[:, None]
    np.testing.assert_array_equal(copy.layers["genefloor_present"].toarray(), per_cell)
    np.testing.assert_array_equal(copy.varm["genefloor_call"][:, 0] == 1, is_present)
    assert copy.obs.genefloor_population.iloc[0] == "d / a"


def test_a_matrix_without_regions_is_refused(cells):
    with pytest.raises(genefloor.InputError, match="0 of 2,261 reference regions"):
        genefloor.open_release().call_cells("sim", cells[:, :2000].copy(), cell_type="type")
