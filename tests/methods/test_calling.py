import re

import numpy as np
import pytest
from scipy import stats

from genefloor import InputError
from genefloor.methods import calling
from genefloor.methods.counts import CountNull, fit_count_null
from genefloor.methods.density import bandwidth, density
from genefloor.methods.negative_binomial import region_p_values
from genefloor.methods.protocols import not_captured
from genefloor.methods.zfpkm import fit_active_peak

from support.running import read_tsv


@pytest.mark.parametrize(("a", "f", "c"), [(-2, 0.2, 1), (3, 0.9, 0.5), (7, 0.5, -1)])
def test_count_tails_are_the_integral(a, f, c):
    b, d, rng = 0.8, -0.5, np.random.default_rng(0)
    x = rng.uniform(-3, 1, 40)
    k = np.ceil(np.exp(a + x) * rng.uniform(0.5, 6, 40)) + rng.integers(3, size=40)
    z = np.linspace(-9, 9, 8001)[:, None]
    sd = np.sqrt(np.log1p(np.exp(c + d * x)))
    rates = f * np.exp(a + x) + (1 - f) * np.exp(a + b * x + sd * z - sd**2 / 2)
    slow = np.trapezoid(stats.poisson.sf(k - 1, rates) * stats.norm.pdf(z), z, axis=0)
    np.testing.assert_allclose(
        CountNull(0, (a, f, b, c, d)).p_values(k, np.exp(x)), slow, rtol=0.05
    )


def test_short_silent_genes_keep_the_rate_under_dna():
    rng = np.random.default_rng(1)
    lengths = np.append(rng.uniform(1_000, 20_000, 5_000), rng.uniform(100, 500, 5_000))
    counts = rng.poisson(lengths * (0.003 + 0.0003 * rng.lognormal(0, 1, 10_000))).astype(float)
    p = fit_count_null(counts[:5_000], lengths[:5_000]).p_values(counts, lengths)
    assert 0.03 < (p[:5_000] <= 0.05).mean() < 0.06
    assert (p[5_000:] <= 0.05).mean() < 0.05


def test_negative_binomial_tails_are_those_of_the_true_model():
    rng = np.random.default_rng(4)
    lengths = rng.uniform(1_000, 20_000, 20_000)
    size = 2 * (lengths / 5_000) ** 0.5
    truth = stats.nbinom(size, size / (size + 0.002 * lengths))
    counts = truth.rvs(random_state=rng).astype(float)
    p = region_p_values(lengths > 0, calling.Signal(counts, counts, lengths))
    np.testing.assert_allclose(np.log(p), truth.logsf(counts - 1), rtol=0.05, atol=0.02)


def test_density_is_the_kernel_sum():
    values, grid = np.random.default_rng(2).gamma(2, 2, 500), np.linspace(-2, 20, 50)
    slow = stats.norm.pdf(grid[:, None], values, bandwidth(values)).mean(axis=1)
    np.testing.assert_allclose(density(values, grid), slow, atol=1e-4)


def test_zfpkm_finds_the_active_peak_beside_a_taller_background():
    rng = np.random.default_rng(3)
    fit = fit_active_peak(2 ** np.append(rng.normal(5, 2, 20_000), rng.normal(-4, 1, 15_000)))
    assert (fit.mean, fit.sd) == pytest.approx((5, 2), abs=0.3)


def test_bgeecall_refuses_when_every_read_would_be_present():
    tpm = np.append(np.arange(1.0, 21), np.zeros(480))
    regions = calling.Signal(tpm, tpm, tpm)
    with pytest.raises(InputError, match="at most alpha"):
        calling.judge(calling.Test("bgeecall"), regions, regions, tpm > 0)


def test_protocols_exclude_what_bgee_excludes(data):
    table = read_tsv(
        data / "intergenic/bgee_tables/biotypes_excluded_absent_calls.tsv.gz", index_col=0
    )
    excluded = table.iloc[:, 0].str.split(",")
    every = excluded.explode().drop_duplicates()
    for protocol, biotypes in excluded.items():
        differing = set(every[every.map(re.compile(not_captured(protocol)).match).notna()]) ^ set(
            biotypes
        )
        assert differing <= {"pre_miRNA"} if protocol == "miRNA" else not differing
