import numpy as np
import pandas as pd
import pytest

import genefloor
from genefloor.builders.imported_tregs import import_tregs
from genefloor.methods.zero_filter import passes
from genefloor.reports.treg_figures import FIGURES

from support.cells import build, simulated_cells

SHARED = "AC016831.7 AKT3 ARID1B FTX JMJD1C KANSL1 KMT2C MACF1 MALAT1 MED13L RERE TNRC6B ZFAND3"
HUMAN_BRAIN = ["--species", "human", "--tissue", "brain"]


def draft():
    return genefloor.open_release(release="draft")


@pytest.fixture(scope="module")
def paper(data, tmp_path_factory):
    tables, store = data / "cells/paper_tables", tmp_path_factory.mktemp("paper")
    import_tregs(
        "tran",
        tables / "tran_gene_metrics_all_regions.csv.gz",
        species="human",
        tissue="brain",
        zeros=tables / "tran_prop_zero_by_group.csv.gz",
        association=tables / "tran_total_rna_limma.csv.gz",
        store=store,
    )
    return genefloor.publish("r1", store=store)


def test_the_papers_zeros_pass_877_genes(data, paper):
    zeros = pd.read_csv(data / "cells/paper_tables/tran_prop_zero_by_group.csv.gz", index_col=0)
    assert passes(zeros.to_numpy().T, 0.75).sum() == 877
    cutoffs = paper.treg_evidence("tran").query("subset == 'all'").set_index("cutoff")
    assert cutoffs.n_passing[[0.7, 0.75, 0.8]].tolist() == [633, 877, 1208]
    worst = (zeros < 0.75).sum().idxmin()
    assert cutoffs.limiting_group[0.75] == worst
    assert cutoffs.n_passing_without[0.75] == (zeros.drop(columns=worst).max(axis=1) < 0.75).sum()


def test_the_papers_ranking_comes_with_its_flag_and_credit(paper):
    best = paper.tregs("brain", subset="all").set_index("symbol")
    assert best["rank"][["MALAT1", "AKT3", "ARID1B"]].tolist() == [1, 5, 9]
    assert best["flags"].dropna().to_dict() == {"MALAT1": "too_abundant"}
    assert sorted(paper.tregs("brain", top=50, shared=True).symbol) == SHARED.split()
    assert paper.snapshot.require("dataset", "tran").sources[0].licence == "CC-BY-NC-4.0"
    assert paper.tregs("brain", top=1, max_count=50).symbol[0] == "JMJD1C"


def test_each_named_gene_gets_a_verdict(paper):
    names = ["gapdh", "ENSG00000117020.19", "GAPDHS", "no such gene"]
    rows = paper.tregs("brain", gene=names, subset="all").set_index("query").loc[names]
    assert rows.status.tolist() == ["too_many_zeros", "ranked", "low_expression", "unknown"]
    assert "87.7% of the cells of Micro_AMY" in rows.reason["gapdh"]


def test_an_import_has_no_panel_and_fewer_figures(paper):
    with pytest.raises(genefloor.InputError, match="imported ranking"):
        paper.panel("tran")
    assert paper.treg_report("tran").count("<img") == 2


def test_an_import_declares_flags(run, tmp_path):
    (table := tmp_path / "t.csv").write_text("gene,X.rank_invar\na,1\nb,2\nc,NA\n")
    assert "'X'" in run("import", "tregs", "t", table, *HUMAN_BRAIN, status=2).err
    run("import", "tregs", "t", table, *HUMAN_BRAIN, "--prefix", "X", "--flag", "B=too_abundant")
    rows = run("tregs", "brain").table
    assert (rows.gene_id.tolist(), rows["flags"][0]) == (["b", "a"], "too_abundant")


def test_an_ambiguous_symbol_gives_every_candidate():
    cells = simulated_cells()
    cells.var["symbol"] = ["TWIN", "TWIN", *cells.var_names[2:]]
    build(cells, only="ranks")
    rows = draft().tregs(gene="twin")
    assert (rows.gene_id.tolist(), set(rows.status)) == (["g0", "g1"], {"ambiguous"})


def test_a_tissue_finds_its_parts_and_nothing_else():
    build(simulated_cells(), "pfc", tissue="Prefrontal association cortex", only="ranks")
    build(simulated_cells(), "plant", species="maize", tissue="Tassel primordium", only="ranks")
    release = draft()
    for name in ("brain", "UBERON:0000451", "uberon_0000955", "prefrontal_cortex", "PFC"):
        assert set(release.tregs(name).tissue) == {"prefrontal cortex"}
    assert set(release.tregs("tassel primordium").dataset) == {"plant"}
    for name in ("cerebellum", "dorsolateral prefrontal cortex", "liver"):
        assert (rows := release.tregs(name)).empty
        assert "No data" in rows.attrs["notes"][0]
    with pytest.raises(genefloor.InputError, match="not a current UBERON term"):
        build(simulated_cells(), tissue="UBERON:99999999")


def test_data_sets_are_filtered_by_their_facts():
    facts = {"assay": "nuclei", "age": "Adult", "disease": "normal || autism"}
    build(simulated_cells(), "described", **facts, only="ranks")
    build(simulated_cells(), "bare", exclude_type=["c"], only="ranks")
    for wanted in (
        {"assay": "nuclei"},
        {"age": "adult"},
        {"disease": "autism"},
        {"cell_type": "C"},
    ):
        assert set(draft().tregs("brain", **wanted).dataset) == {"described"}
    assert draft().tregs("brain", assay="cells").empty


def test_the_consensus_averages_relative_ranks_where_a_gene_is_measured(tmp_path):
    tables = {
        "by_symbol": "gene,rank_invar\nA,1\nB,2\nC,NA\n",
        "by_both": "gene,symbol,rank_invar\nENSG1,A,4\nENSG2,B,3\nENSG3,C,2\nENSG4,D,1\n",
        "by_id": "gene,rank_invar\nENSG1.5,1\nENSG3.2,2\n",
    }
    for name, text in tables.items():
        (tmp_path / "t.csv").write_text(text)
        import_tregs(name, tmp_path / "t.csv", species="human", tissue="neocortex")
    import_tregs("other", tmp_path / "t.csv", species="mouse", tissue="brain")
    rows = draft().tregs("brain", species="human").query("dataset == 'consensus'")
    assert rows.symbol.tolist() == ["B", "A", "C"]
    assert rows.relative_rank.tolist() == pytest.approx([1.75 / 2, 2 / 3, 1.5 / 3])
    assert "consensus (human)" in set(draft().tregs("brain").dataset)


def test_malat1_keeps_its_rank_and_is_flagged_and_drawn(data, run, tmp_path):
    build(data / "cells/single_cell/darmanis_brain.h5ad", "<b>$a$", donor="donor", only="tregs")
    best = run("tregs", "brain", "--evidence", "--report", tmp_path / "r.html").table.iloc[0]
    assert (best.symbol, best["rank"], best["flags"]) == ("MALAT1", 1, "too_abundant")
    page = (tmp_path / "r.html").read_text()
    assert page.count("<img") == len(FIGURES)
    assert "<b>$a$" not in page
    titles = [axes.get_title() for axes in draft().treg_figure("<b>$a$", "ranks").axes]
    assert (titles[0], titles[3].split()[0]) == ("MALAT1 (rank 1)", "POLR2A")
    assert "MALAT1" not in set(draft().panel("<b>$a$").symbol)


@pytest.mark.parametrize("name", ["tran_brain_nuclei", "kang_pbmc"])
def test_three_genes_beat_both_baselines_on_held_out_donors(data, name):
    build(data / f"cells/single_cell/{name}.h5ad", donor="donor", only="tregs")
    last = draft().panel("cells").iloc[-1]
    assert (last.step, last.held_out) == (3, "donors")
    assert last.r2 > max(last.r2_top_gene, last.r2_top_three)


def test_a_panel_equals_the_obvious_search():
    cells = simulated_cells(n_cells=150)
    build(cells, donor="donor", only="tregs")
    eligible = draft().tregs(top=None, max_count=1e9).gene_id.tolist()
    counts, donors = cells.to_df(), cells.obs.donor

    def scores(genes, rows):
        own = counts.loc[rows, genes].sum(axis=1)
        rest = counts[rows].sum(axis=1) - own
        shares = own.groupby(cells.obs.cell_type).sum() / rest.groupby(cells.obs.cell_type).sum()
        return np.corrcoef(np.log1p(own), np.log(rest))[0, 1] ** 2, np.log2(shares).std()

    def search(rows):
        genes = []
        for _ in range(2):
            others = [gene for gene in eligible if gene not in genes]
            genes.append(max(others, key=lambda gene: scores([*genes, gene], rows)[0]))
        return genes

    found = draft().panel("cells", size=2)

    assert found.gene_id.tolist() == search(donors.notna())
    held_out = np.mean([scores(search(donors != d), donors == d) for d in set(donors)], axis=0)
    assert [found.r2[1], found.bias[1]] == pytest.approx(held_out)
    baseline = np.mean([scores(eligible[:3], donors == d) for d in set(donors)], axis=0)
    assert [found.r2_top_three[0], found.bias_top_three[0]] == pytest.approx(baseline)


def test_a_panel_keeps_to_the_probes(run, tmp_path):
    build(simulated_cells(), only="tregs")
    offered = draft().tregs(top=None).gene_id.tolist()[-3:]
    (probes := tmp_path / "probes.txt").write_text("\n".join([*offered, "nonesuch"]))
    result = run("panel", "cells", "--probes", probes)
    assert (set(result.table.gene_id), result.table.held_out[0]) == (set(offered), "cells")
    assert "1 of 4 probes are not in the data set" in result.err
    assert "Only 3" in run("panel", "cells", "--probes", probes, "--size", 4, status=2).err


def test_enrichment_uses_the_top_half_and_equals_fishers_test(paper, run, tmp_path):
    from scipy.stats import false_discovery_control, fisher_exact

    genes = paper.treg_evidence("tran", "genes").query("subset == 'all'")
    genes = genes[~genes.symbol.str.lower().duplicated(keep=False)]
    universe, top = set(genes.symbol[genes.top_half]), paper.tregs(top=50, subset="all").symbol
    rng = np.random.default_rng(0)
    sets = {f"random {i}": set(rng.choice(genes.symbol, 600)) for i in range(20)}
    sets |= {"planted": {*top[:12], *rng.choice(genes.symbol, 80)}, "tiny": set(top[:3])}
    lines = ["\t".join([name, "simulated", *members]) for name, members in sets.items()]
    (tmp_path / "sets.gmt").write_text("\n".join(lines))
    store = ["--store", paper.snapshot.store]
    run("tregs", "brain", "--top", 50, "--out", tmp_path / "top.tsv", *store)

    rows = run("enrich", tmp_path / "top.tsv", "--sets", tmp_path / "sets.gmt", *store).table

    universe &= set().union(*sets.values())
    listed = set(top) & universe
    assert (rows.set[0], len(rows), rows.n_universe[0]) == ("planted", 21, len(universe))
    for row in rows.itertuples():
        own = sets[row.set] & universe
        table = [[len(a & b) for a in (own, universe - own)] for b in (listed, universe - listed)]
        assert row.p_value == pytest.approx(fisher_exact(table, "greater").pvalue, rel=1e-9, abs=0)
    np.testing.assert_allclose(rows.q_value, false_discovery_control(rows.p_value))


def test_sets_of_other_ids_are_refused(paper, tmp_path):
    (tmp_path / "entrez.gmt").write_text("set\t\t10000\t57492\n")
    with pytest.raises(genefloor.InputError, match="one kind of id"):
        paper.enrich(["AKT3"], sets=tmp_path / "entrez.gmt", dataset="tran")


def test_tissues_list_their_regions_and_a_species_once(paper):
    assert paper.list("tissues").regions.tolist() == ["AMY;DLPFC;HPC;NAc;sACC"]
    build(simulated_cells(), "one", species="Human", only="ranks")
    build(simulated_cells(), "two", species="human", only="ranks")
    assert draft().list("tissues").n_datasets.tolist() == [2]


def test_a_regions_name_finds_its_ranking_and_no_other(paper):
    rows = paper.tregs("dlpfc", all=True)
    assert set(rows.subset) == {"DLPFC"} and len(rows) == 702
    assert paper.tregs("DLPFC", dataset="tran", gene="AKT3").subset.tolist() == ["DLPFC"]
    for other in ({"subset": "all"}, {"shared": True}, {"species": "mouse"}):
        rows = paper.tregs("DLPFC", **other)
        assert rows.empty and "No data" in rows.attrs["notes"][-1]
    assert "--dataset tran" in paper.tregs("tran").attrs["notes"][-1]
