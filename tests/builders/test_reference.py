import numpy as np
import pytest

import genefloor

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
