import numpy as np
import pytest

import genefloor
from benchmarks.call_accuracy import curated

from support.references import HUMAN_LIBRARIES, expected, import_tables


def simulated_libraries(data, kind="candidates"):
    return sorted((data / "intergenic/simulated_A").glob(f"lib?.{kind}.abundance.tsv.gz"))


@pytest.fixture
def simulated(data):
    import_tables("sim", data / "intergenic/simulated_A", candidates=True)
    return simulated_libraries(data)


def test_pooling_and_mixture_are_the_pipelines(data, simulated):
    genefloor.build_reference("sim", simulated)
    release = genefloor.open_release()
    pooled = release.sql(
        "SELECT region_id AS id, counts, log2_tpm FROM regions "
        "UNION ALL SELECT gene_id, counts, log2_tpm FROM pooled_genes"
    ).set_index("id")
    summed = expected(data, "summed.simA").set_index("gene_id").loc[pooled.index]
    mclust = expected(data, "mixture.simA").query("fit == 'no_subset'")
    curation = release.sql("SELECT * FROM curation").iloc[0]

    np.testing.assert_allclose(pooled.counts, summed.est_counts, rtol=1e-9)
    np.testing.assert_allclose((2**pooled.log2_tpm).fillna(0), summed.tpm, rtol=1e-9)
    assert (curation.model, curation.n_components, curation.component) == ("E", 2, 1)
    assert curation.mitt_log2 == pytest.approx(mclust.mitt_log2.iloc[0], abs=0.02)
    assert release.regions("sim", "reference").log2_tpm.max() == curation.mitt_log2
    assert release.regions("sim", "other").log2_tpm.min() > curation.mitt_log2


def test_one_component_keeps_every_candidate(data, run):
    folder = data / "intergenic/human_chr1"
    import_tables("human", folder, candidates=True)
    libraries = [folder / f"{name}.abundance.tsv.gz" for name in HUMAN_LIBRARIES]

    assert "every candidate is kept" in run("build", "reference", "human", *libraries).err

    row = run("sql", "SELECT * FROM curation").table.iloc[0]
    assert (row.model, row.n_components, row.n_reference) == ("X", 1, 115)
    assert row.mitt_log2 == pytest.approx(expected(data, "mixture.human_chr1").mitt_log2[0])


def test_a_manual_threshold_is_stored_with_its_reason(run, simulated):
    assert "--reason" in run("build", "reference", "sim", *simulated, "--mitt", 3, status=2).err
    run("build", "reference", "sim", *simulated, "--mitt", 3, "--reason", "the valley")

    row = run("sql", "SELECT * FROM curation").table.iloc[0]
    assert (row.chosen_by, row.mitt_log2, row.reason) == ("mitt", 3, "the valley")
    regions = run("export", "regions", "sim", "--set", "candidates").table
    assert regions.is_reference.equals(~(regions.log2_tpm > 3))


def test_a_component_that_does_not_exist_is_refused(simulated):
    with pytest.raises(genefloor.InputError, match="2 components reaching"):
        genefloor.build_reference("sim", simulated, component=3, reason="why not")


def test_pooling_needs_every_candidate(data, simulated):
    with pytest.raises(genefloor.InputError, match=r"(?s)4 problems.*2,261 of 2,800 candidate"):
        genefloor.build_reference("sim", simulated_libraries(data, "reference"))


def test_crossover_is_the_peers(data, simulated):
    genefloor.build_reference("sim", simulated, curation="crossover")
    row, in_r = (
        genefloor.open_release().sql("FROM curation").iloc[0],
        expected(data, "kde_crossover.simA").iloc[0],
    )
    assert (row.mitt_log2, row.n_reference) == pytest.approx(
        (in_r.crossover_log2, in_r.n_reference), abs=1e-9
    )


def test_stability_is_the_curation_without_the_library(simulated, run, tmp_path):
    options = ["--curation", "crossover", "--stability", "--report", tmp_path / "r.html"]
    run("build", "reference", "sim", *simulated, *options)
    row = run("sql", "FROM curation_stability WHERE name = 'lib1'").table.iloc[0]
    assert f"{row.jaccard:.4g}" in (tmp_path / "r.html").read_text()
    genefloor.build_reference("sim", simulated[1:], curation="crossover")
    without = run("sql", "FROM curation").table.iloc[0]
    assert (row.mitt_log2, row.n_reference) == (without.mitt_log2, without.n_reference)


def test_counts_curation_rejects_transcribed_regions(demo, demo_store):
    by_mixture = set(genefloor.open_release().regions("simulated", "other").region_id)
    genefloor.build_reference(
        "simulated", sheet=demo / "libraries.tsv", curation="counts", stability=True
    )
    draft = genefloor.open_release(release="draft")
    by_counts = set(draft.regions("simulated", "other").region_id)
    assert by_counts > by_mixture
    assert (
        draft.sql("FROM curation_stability WHERE left_out = 'tissue'").jaccard.between(0.9, 1).sum()
        == 3
    )


def test_counts_curation_finds_hidden_genes_without_dna():
    """Without DNA the quiet regions spread widely, and one round of tests finds under half."""
    shares = dict(curated(np.random.default_rng(5), "lognormal", dna=0, curations=["counts"]))
    assert shares["Found counts"] > 0.6
    assert shares["Lost counts"] < 0.06
    assert shares["FPR after counts"] < 0.05


def test_a_curation_that_leaves_libraries_uncallable_says_so(data, run):
    folder = data / "intergenic/human_brain_chr21"
    import_tables("brain", folder, candidates=True)
    built = run("build", "reference", "brain", *folder.glob("*.abundance.tsv.gz"))
    assert "In 4 of the 24 libraries" in built.err


def test_flanks_are_the_peers_where_those_are_clear_of_genes(data):
    folder = data / "intergenic/human_chr9"
    inputs = {
        "genome": folder / "genome_softmasked.fa.gz",
        "annotation": folder / "ensembl91.gtf.gz",
    }
    genefloor.build_candidates("h", **inputs, regions="flanking")
    release, in_r = genefloor.open_release(), expected(data, "regions_flank.human_chr9")
    genes = release.sql("FROM genes")
    peers = set(in_r[["id", "start", "end"]].itertuples(index=False, name=None))
    ours = set(
        release.regions("h")[["region_id", "start", "end"]].itertuples(index=False, name=None)
    )
    clear = {
        r for r in peers | ours if ((genes.start - r[2] >= 500) | (r[1] - genes.end >= 500)).all()
    }
    assert ours == clear
    # The peer loses this one because a nested gene's flank, which it also drops, overlaps it.
    assert ours - peers == {("downstream_ENSG00000227518", 31391, 32391)}


def test_too_little_intergenic_space_is_refused_before_any_library_is_read(data, run):
    files = data / "intergenic/formats"
    genome, annotation = (files / f"ncbi_NT_187562.{kind}.gz" for kind in ("fa", "gff3"))
    genefloor.build_candidates("scrap", genome=genome, annotation=annotation)

    result = run("build", "reference", "scrap", *simulated_libraries(data), status=2)

    assert "too little intergenic space" in result.err
