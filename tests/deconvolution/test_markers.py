import json

import numpy as np
import pytest

import genefloor
from genefloor.errors import InputError

from support.cells import build
from support.mixtures import CONTENT, SYMBOLS, planted_bulk, planted_cells


@pytest.mark.parametrize(
    "options", [[], ["--method", "one-vs-all"], ["--method", "one-vs-all", "--adjust-donor"]]
)
def test_planted_markers_are_found(release, run, options):
    rows = run("markers", "cells", "--top", 20, *options).table

    assert list(rows.columns[:6]) == [
        "cell_type",
        "rank",
        "gene_id",
        "symbol",
        "mean_ratio",
        "second_type",
    ]
    assert list(rows["rank"]) == [*range(1, 21)] * 3
    assert list(CONTENT.index[SYMBOLS.get_indexer(rows.symbol) // 30]) == list(rows.cell_type)
    assert (rows.second_type != rows.cell_type).all()


def test_a_gene_is_looked_up_in_one_data_set_or_in_all(release, run):
    row = release.markers("cells").iloc[30]

    within = run("markers", "cells", "--gene", row.symbol.upper()).table
    across = run("markers", "--gene", row.gene_id).table

    assert within.set_index("cell_type")["rank"][row.cell_type] == row["rank"]
    assert list(across.dataset) == ["cells", "one-donor"]
    assert set(across["rank"]) == {row["rank"]} and set(across.cell_type) == {row.cell_type}
    assert release.marker_of(row.gene_id, top=2).empty


def test_exclusive_genes_sort_first_by_name_and_survive_json(run, tmp_path):
    cells = planted_cells()
    counts = cells.X.toarray()
    counts[np.ix_(cells.obs.cell_type != "big", [2, 10])] = 0
    cells.X = counts
    cells.write_h5ad(tmp_path / "cells.h5ad")
    build(tmp_path / "cells.h5ad")

    run("markers", "cells", "--out", tmp_path / "markers.json")

    rows = json.loads((tmp_path / "markers.json").read_text())[:2]
    assert [(r["symbol"], r["mean_ratio"]) for r in rows] == [
        ("Sym10", "Infinity"),
        ("Sym2", "Infinity"),
    ]


def test_a_data_set_of_tregs_alone_says_so(release):
    for ask in (release.markers, release.cell_types, release.self_test):
        with pytest.raises(InputError, match="holds only TREGs"):
            ask("only-tregs")
    with pytest.raises(InputError, match="without --only"):
        release.deconvolve("only-tregs", planted_bulk())


def test_designs_without_an_answer_are_refused(tmp_path):
    cells = planted_cells()
    cells.obs["everyone"], cells.obs["sorted"] = "cell", cells.obs.cell_type
    cells.write_h5ad(tmp_path / "cells.h5ad")
    build(tmp_path / "cells.h5ad", "one-type", cell_type="everyone")
    build(tmp_path / "cells.h5ad", "confounded", donor="sorted")
    release = genefloor.open_release()

    with pytest.raises(InputError, match="has one cell type"):
        release.markers("one-type")
    with pytest.raises(InputError, match="confounded"):
        release.markers("confounded", method="one-vs-all", adjust_donor=True)
    with pytest.raises(InputError, match="No donor of confounded can be held out"):
        release.self_test("confounded")


def test_cell_types_give_the_planted_content(release):
    types = release.cell_types("cells")
    np.testing.assert_allclose(types.mean_total, 1_000 * CONTENT, rtol=0.05)
    assert types.n_cells.sum() == 600 and set(types.n_donors) == {4}
