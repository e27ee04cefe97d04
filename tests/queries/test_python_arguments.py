"""Queries take pandas' objects where the commands take files and repeated options."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import genefloor
from genefloor.errors import InputError

BRAIN = "simulated-brain"


@pytest.fixture
def release(demo, monkeypatch):
    monkeypatch.chdir(demo)
    return genefloor.open_release(demo / "store")


@pytest.fixture
def bulk(release):
    means = "SELECT gene_id, sum(100 * mean_counts) AS even FROM type_expression GROUP BY gene_id"
    return release.sql(means).set_index("gene_id")


@pytest.mark.parametrize("kind", [pd.Series, pd.Index, np.array, pd.array, iter, set])
def test_any_collection_of_genes_is_a_list(release, kind):
    genes = sorted(release.tregs("brain", top=2, subset="all").gene_id)

    assert_frame_equal(release.tregs("brain", gene=kind(genes)), release.tregs("brain", gene=genes))


def test_a_table_of_genes_gives_its_genes_and_not_its_titles(release, bulk):
    best = release.tregs(dataset=BRAIN, top=8, subset="all")
    markers = release.markers(BRAIN, top=9)

    assert_frame_equal(release.panel(BRAIN, probes=best), release.panel(BRAIN, probes=best.gene_id))
    assert_frame_equal(
        release.deconvolve(BRAIN, bulk, genes=markers), release.deconvolve(BRAIN, bulk, top=9)
    )


def test_one_sample_and_rna_content_can_be_series(release, bulk):
    content = release.cell_types(BRAIN).set_index("cell_type").mean_total ** 2
    expected = release.deconvolve(BRAIN, bulk, rna_content=content.to_dict())

    for given in (content, content.to_frame(), content.reset_index()):
        assert_frame_equal(release.deconvolve(BRAIN, bulk.even, rna_content=given), expected)


def test_a_sheet_and_a_truth_can_be_frames(release):
    sheet = pd.read_csv("libraries.tsv", sep="\t")

    calls = release.call("simulated", sheet=sheet)

    assert_frame_equal(calls, release.call("simulated", sheet="libraries.tsv"))
    assert_frame_equal(
        genefloor.merge(calls, sheet=sheet.set_index("library"), by="tissue"),
        genefloor.merge(calls, sheet="libraries.tsv", by="tissue"),
    )
    truth = calls[["library", "gene_id", "call"]].rename(columns={"call": "truth"})
    scores = genefloor.evaluate(calls, truth=truth)
    assert set(scores.tpr) == {1} and set(scores.fpr) == {0}


def test_what_needs_a_file_says_so(release):
    sheet = pd.read_csv("libraries.tsv", sep="\t")

    with pytest.raises(InputError, match="`libraries` is a table, but names files"):
        release.call("simulated", sheet)
    with pytest.raises(InputError, match="Found a ndarray where a file is needed"):
        release.deconvolve(BRAIN, np.ones((3, 3)))
    with pytest.raises(AttributeError, match=r"open_release\(\).tregs"):
        genefloor.tregs("brain")


def test_options_have_the_commands_names(release):
    assert not release.regions("simulated", set="other").is_reference.any()
    assert_frame_equal(release.diff("draft"), release.diff(release))
