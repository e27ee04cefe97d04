import numpy as np
import pytest

from genefloor.methods.mixture import fit_mixture
from genefloor.methods.overlap import last_quiet_component

from support.references import expected
from support.running import read_tsv


def test_30000_values_give_mclusts_model_and_thresholds(data):
    values = read_tsv(data / "intergenic/simulated_A/mixture_30k.tsv.gz").log2_tpm.to_numpy()
    mclust = expected(data, "mixture.sim30k").query("fit == 'no_subset'")

    mixture = fit_mixture(values)

    assert (mixture.model, len(mixture.means)) == ("V", 4)
    np.testing.assert_allclose(mixture.maxima(values), mclust.mitt_log2, rtol=0, atol=0.02)


def test_heavily_tied_values_give_no_collapsed_component():
    values = np.concatenate([np.zeros(200), np.random.default_rng(0).normal(3, 1, 30)])
    assert fit_mixture(values).variances.min() > 1e-3


@pytest.mark.parametrize(
    ("maxima", "chosen"), [([-5, 1, 9], 1), ([9, -5, np.nan], 1), ([8, 5, 9], 1), ([1, -5, 9], 0)]
)
def test_overlap_rule(maxima, chosen):
    assert last_quiet_component(np.array(maxima, float), np.arange(11.0)) == chosen
