"""Simulated libraries whose truth is known, with one transcript a gene and no multi-mapping.

Reads come from active transcription, from genomic DNA (uniform per base) and from background
transcription. The models differ only in the background:

  lognormal  each feature has one lognormal rate per base
  gamma      each feature has one exponential rate per base
  tiles      each 500 bases has its own lognormal rate: short features vary more
  hotspot    rare point sources of heavy-tailed strength; reads come in clumps
  nolength   background reads do not depend on length (as in 3'-end assays)
  leaky      lognormal, but silent genes leak 3 times more than intergenic DNA
  ideal      lognormal without counting noise: the published test's own model
"""

from typing import Any

import numpy as np

MODELS = ("lognormal", "gamma", "tiles", "hotspot", "nolength", "leaky", "ideal")


def _background(
    rng: np.random.Generator, model: str, eff: np.ndarray, genic: np.ndarray
) -> np.ndarray:
    """Relative expected background reads of each feature."""
    n = eff.size
    if model in ("lognormal", "ideal"):
        return eff * rng.lognormal(0, 1, n)
    if model == "leaky":
        return eff * rng.lognormal(0, 1, n) * np.where(genic, 3, 1)
    if model == "gamma":
        return eff * rng.exponential(1, n)
    if model == "nolength":
        return rng.lognormal(0, 1, n)
    if model == "tiles":
        tiles = np.ceil(eff / 500).astype(int)
        owner = np.repeat(np.arange(n), tiles)
        return eff / tiles * np.bincount(owner, rng.lognormal(0, 1.5, owner.size), n)
    if model == "hotspot":
        owner = np.repeat(np.arange(n), rng.poisson(eff / 5000))
        return np.bincount(owner, rng.lognormal(0, 1.5, owner.size), n)
    raise ValueError(f"unknown model {model!r}; choose from {MODELS}")


def make_genome(
    rng: np.random.Generator,
    model: str = "lognormal",
    unannotated: float = 0.0,
    tissues: int = 1,
    coding: int = 14000,
    noncoding: int = 6000,
    intergenic: int = 10000,
) -> dict[str, Any]:
    """Features and truth. A share `unannotated` of intergenic regions hide a gene."""

    def lengths(n: int, median: int, sd: float, low: int, high: int) -> np.ndarray:
        return np.clip(rng.lognormal(np.log(median), sd, n), low, high).round()

    length = np.concatenate(
        [
            lengths(coding, 2000, 0.7, 300, 10000),
            lengths(noncoding, 600, 0.9, 100, 10000),
            lengths(intergenic, 7000, 1.0, 1000, 20000),
        ]
    )
    eff = np.maximum(length - 179, 0.3 * length)
    kind = np.repeat(["protein_coding", "noncoding", "intergenic"], [coding, noncoding, intergenic])
    n, genic, is_coding = kind.size, kind != "intergenic", kind == "protein_coding"
    hidden = ~genic & (rng.random(n) < unannotated)
    # Each gene is either on everywhere or on in a random share of the tissues.
    everywhere = rng.random(n) < np.where(is_coding, 0.5, 0.1)
    share = np.where(everywhere, 1, rng.beta(1, 2, n)) * (genic | hidden)
    active = rng.random((tissues, n)) < share
    level = rng.normal(np.where(is_coding, 3.5, 1.0), 2.3) + rng.normal(0, 1, (tissues, n))
    transcribed = np.where(hidden, np.minimum(eff, lengths(n, 1500, 0.6, 300, 10000)), eff)
    return {
        "model": model,
        "kind": kind,
        "length": length,
        "eff": eff,
        "genic": genic,
        "hidden": hidden,
        "active": active,
        "signal": active * 2.0**level * transcribed,
        "background": _background(rng, model, eff, genic),
    }


def make_library(
    rng: np.random.Generator,
    genome: dict[str, Any],
    depth: float = 1e7,
    dna: float = 0.0,
    noise: float = 0.003,
    tissue: int = 0,
    shared: float = 0.8,
) -> tuple[np.ndarray, np.ndarray]:
    """Counts and TPM of one library.

    `dna` and `noise` are the expected shares of reads that land on intergenic
    regions from genomic DNA and from background transcription; genes receive
    both at the same rate. Each background is the genome's with probability
    `shared` and is drawn afresh otherwise, which makes libraries dependent.
    """
    model, eff, inter = genome["model"], genome["eff"], ~genome["genic"]
    n = eff.size
    background = np.where(
        rng.random(n) < shared, genome["background"], _background(rng, model, eff, genome["genic"])
    )
    null = noise * background / background[inter].sum() + dna * eff / eff[inter].sum()
    if null.sum() >= 1:
        raise ValueError("dna and noise leave no reads for active genes")
    signal = genome["signal"][tissue] * rng.lognormal(0, 0.3, n)
    mean = depth * (null + (1 - null.sum()) * signal / signal.sum())
    if model == "ideal":
        counts = mean
    elif model == "hotspot":  # each molecule is read 1 + Geometric times, 1.5 on average
        molecules = rng.poisson(mean / 1.5)
        copies = rng.negative_binomial(np.maximum(molecules, 1), 2 / 3)
        counts = (molecules + copies * (molecules > 0)).astype(float)
    else:
        counts = rng.poisson(mean).astype(float)
    rate = counts / eff
    return counts, 1e6 * rate / max(rate.sum(), 1e-300)
