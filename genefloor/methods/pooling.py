"""Pooling libraries into one, as Bgee does before it curates regions."""

import numpy as np

from genefloor.arrays import Floats

MIN_TPM = 1e-6


class Pool:
    """Summed counts, with each target's effective length averaged by its counts."""

    def __init__(self, n_targets: int) -> None:
        self.counts = np.zeros(n_targets)
        self._weighted_lengths = np.zeros(n_targets)

    def add(self, counts: Floats, effective_length: Floats) -> None:
        self.counts += counts
        self._weighted_lengths += counts * effective_length

    def tpm(self) -> Floats:
        rates = np.zeros_like(self.counts)
        has_reads = self._weighted_lengths > 0
        np.divide(self.counts**2, self._weighted_lengths, out=rates, where=has_reads)
        return 1e6 * rates / rates.sum()


def log2_tpm(tpm: Floats) -> Floats:
    """log2 TPM, NaN for targets without reads."""
    return np.log2(tpm, out=np.full(len(tpm), np.nan), where=tpm > MIN_TPM)
