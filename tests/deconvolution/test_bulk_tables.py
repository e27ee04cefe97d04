"""Reading bulk tables as people save them, and matching their genes."""

import gzip

import numpy as np
import pandas as pd
import pytest

import genefloor
from genefloor.errors import InputError

from support.cells import build
from support.mixtures import (
    GENE_IDS,
    SYMBOLS,
    TRUTH,
    largest_gap,
    planted_bulk,
    planted_cells,
    wide,
)

BULK = planted_bulk() + 0.25
TEXT = BULK.to_csv()
SAVED = {
    "tabs": BULK.to_csv(sep="\t"),
    "european": BULK.to_csv(sep=";", decimal=","),
    "bom and crlf": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "title": "My cohort,,,,\n\n" + TEXT,
    "bare title": "My cohort\n" + TEXT,
    "blank rows": TEXT.replace("\n", "\n,,,,\n", 3),
    "padded": TEXT.replace(",", " , "),
    "write.table": BULK.to_csv(sep="\t", index_label=False, quoting=2),
    "write.csv": BULK.to_csv(index_label="", quoting=2),
    "featureCounts": "# Program:featureCounts\n"
    + BULK.assign(Chr="1;1", Length=900).to_csv(sep="\t"),
    "row numbers": BULK.reset_index().to_csv(),
    "ids last": BULK.assign(gene_id=GENE_IDS).to_csv(index=False),
    "HTSeq": TEXT + "__no_feature,9e9,9e9,9e9,9e9\n",
    "versions": BULK.set_axis(GENE_IDS + ".12").to_csv(),
    "symbols": BULK.set_axis(SYMBOLS).to_csv(),
    "other ids with symbols": BULK.assign(symbol=SYMBOLS).set_axis("x" + GENE_IDS).to_csv(),
    "piped": BULK.set_axis("x" + GENE_IDS + "|" + SYMBOLS).to_csv(),
}


@pytest.mark.parametrize("form", [*SAVED, "gz", "xlsx", "parquet", "ids in a column"])
def test_every_form_gives_the_same_result(release, tmp_path, form):
    bulk = tmp_path / f"bulk.{'txt' if form in SAVED else form}"
    if form in SAVED:
        bulk.write_bytes(SAVED[form].encode())
    elif form == "gz":
        bulk.write_bytes(gzip.compress(TEXT.encode()))
    elif form == "ids in a column":
        bulk = BULK.reset_index()
    else:
        {"xlsx": BULK.to_excel, "parquet": BULK.to_parquet}[form](bulk)

    pd.testing.assert_frame_equal(*(release.deconvolve("cells", b) for b in (bulk, BULK)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (np.log2(BULK + 1).to_csv(), "looks logged"),
        ((BULK - 5_000).to_csv(), "sample 's1' has -.*Negative"),
        (BULK.to_csv(header=False), "Add a header row"),
        (TEXT.replace("s2", "s1", 1), "several samples named 's1'"),
        (TEXT + "g,1,2,many,4\n", "line 242: s3 is 'many'"),
        ('gene,s1\na,"1,234"\nb,12\n', "thousands or decimals"),
        ("gene,s1\n", "no genes"),
        ("gene\na\nb\n", "no sample columns"),
        ("", "is empty"),
        (BULK.T.to_csv(), "genes are in rows"),
    ],
    ids=range(10),
)
def test_bad_tables_are_refused(release, tmp_path, text, message):
    (tmp_path / "bulk.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        release.deconvolve("cells", tmp_path / "bulk.csv")


def test_a_truncated_file_is_refused(release, tmp_path):
    (tmp_path / "bulk.csv.gz").write_bytes(gzip.compress((TEXT * 30).encode(), 0)[:-2_000])
    with pytest.raises(InputError, match="truncated"):
        release.deconvolve("cells", tmp_path / "bulk.csv.gz")


def test_linear_vouches_for_small_values(release):
    rows = release.deconvolve("cells", 20 * BULK / BULK.max(), linear=True)
    assert largest_gap(wide(rows), TRUTH) < 0.04


def test_too_few_genes_gives_each_count_and_ids_from_both_sides(release):
    bulk = BULK.set_axis([*GENE_IDS[:10], *(f"FBgn{i}" for i in range(230))])
    with pytest.raises(InputError) as error:
        release.deconvolve("cells", bulk)
    for part in (
        "240 in the bulk table; 240 in the reference; 10 in both; 10 of these expressed",
        "big 10, middle 0, small 0",
        "'FBgn0'",
        "'ENSG00000000010'",
    ):
        assert part in str(error.value)


def test_each_rule_is_counted_and_repeats_match_nothing(release):
    names = [
        *GENE_IDS[:100],
        *GENE_IDS[100:150] + ".3",
        *SYMBOLS[150:237],
        "Sym237",
        "Sym237",
        "1-Mar",
    ]
    notes = " ".join(release.deconvolve("cells", BULK.set_axis(names)).attrs["notes"])

    assert "(100 by id, 50 by id without the version, 87 by the data set's symbols)" in notes
    assert "2 rows share an id" in notes and "into dates ('1-Mar')" in notes


def test_markers_are_chosen_among_the_shared_genes(release):
    best = release.markers("cells", top=4).gene_id
    assert set(release.deconvolve("cells", BULK.drop(best)).n_markers) == {25}
    marks_small = release.markers("cells", top=None).query(
        "cell_type == 'small' and mean_ratio > 1"
    )
    rows = release.deconvolve("cells", BULK.drop(marks_small.gene_id))
    assert list(rows.status[:3]) == ["ok", "ok", "no_markers"]


def test_gene_files_may_be_lists_of_symbols_or_marker_tables(release, run, tmp_path):
    run("markers", "cells", "--out", tmp_path / "markers.tsv")
    (tmp_path / "list.txt").write_text("Gene\n" + "\n".join(release.markers("cells").symbol))
    for name in ("markers.tsv", "list.txt"):
        rows = release.deconvolve("cells", BULK, genes=tmp_path / name)
        assert largest_gap(wide(rows), wide(release.deconvolve("cells", BULK))) == 0


def test_ids_reach_a_data_set_of_symbols_through_the_species(demo_store, tmp_path):
    genes = genefloor.open_release().sql("SELECT gene_id, symbol FROM genes LIMIT 240")
    cells = planted_cells()
    cells.var = pd.DataFrame(index=pd.Index(genes.symbol, dtype=object).rename(None))
    cells.write_h5ad(tmp_path / "cells.h5ad")
    build(tmp_path / "cells.h5ad", species="simulated")

    rows = genefloor.open_release(release="draft").deconvolve("cells", BULK.set_axis(genes.gene_id))

    assert largest_gap(wide(rows), TRUTH) < 0.04


def test_ids_in_the_bulk_match_a_matrix_that_goes_by_symbols():
    cells = planted_cells()
    cells.var = pd.DataFrame({"gene_ids": list(GENE_IDS)}, SYMBOLS, dtype=object)
    build(cells, "as-scanpy-reads-10x", donor="donor")
    bulk = planted_bulk().set_axis([f"{gene}.3" for gene in GENE_IDS])

    rows = genefloor.open_release().deconvolve("as-scanpy-reads-10x", bulk)

    assert largest_gap(wide(rows), TRUTH) < 0.03
