"""One gene under the different names that annotations and data sets give it."""

import pandas as pd
import pytest

import genefloor

from support.cells import build, simulated_cells

IDS = [f"ENSG{number:011d}" for number in range(40)]
SYMBOLS = [f"SYM{number}" for number in range(40)]


@pytest.fixture
def release(tmp_path):
    """An annotation without symbols, a data set with versioned ids, and one with only symbols."""
    rows = [(f"t{gene}", gene, "genic") for gene in IDS]
    rows += [(name := f"1_{n}000_{n}900", name, "intergenic") for n in range(1, 20)]
    table = pd.DataFrame(rows, columns=["TXNAME", "GENEID", "type"])
    table[["TXNAME", "GENEID"]].to_csv(tmp_path / "tx2gene.csv", index=False)
    biotypes = {"id": table.GENEID, "biotype": "protein_coding", "type": table.type}
    pd.DataFrame(biotypes).to_csv(tmp_path / "biotypes.csv", index=False)
    genefloor.import_reference(
        "human", tx2gene=tmp_path / "tx2gene.csv", biotypes=tmp_path / "biotypes.csv"
    )
    cells = simulated_cells()
    cells.var.index = pd.Index(SYMBOLS, dtype=object)
    build(cells, "by-symbol", only="ranks")
    cells.var.index = pd.Index([f"{gene}.3" for gene in IDS], dtype=object)
    cells.var["symbol"] = SYMBOLS
    build(cells, "versioned", only="ranks", tissue="prefrontal cortex")
    return genefloor.open_release()


def test_every_spelling_finds_the_one_gene(release):
    rows = release.genes(["sym7", IDS[7], f"{IDS[7]}.9", f"{IDS[7]}|SYM7", "SYM7.1"])

    assert rows.status.tolist() == ["found"] * 4 + ["unknown"]
    assert set(zip(rows.gene_id[:4], rows.symbol[:4], strict=True)) == {(IDS[7], "SYM7")}


def test_a_gene_has_its_ranks_in_every_data_set(release):
    ranked = release.tregs(dataset="by-symbol", top=None)

    for symbol in SYMBOLS:
        rows = release.gene(symbol)

        ranks = ranked["rank"][ranked.gene_id == symbol].tolist()
        assert rows["rank"].dropna().tolist() == ranks * 2
        assert rows.role.tolist() == (["treg"] * 2 if ranks else ["no_data"])
    assert 0 < len(ranked) < len(SYMBOLS) and release.gene("nonesuch").empty


def test_search_puts_whole_names_first(release):
    assert release.search("sym1", top=3).name.tolist() == ["SYM1", "SYM10", "SYM11"]
    assert release.search("UBERON_0000955").name.tolist() == ["brain"]
    assert release.search(f"{IDS[7]}.9").id.tolist() == [IDS[7]]
    assert release.search("%").empty
