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

    def without(self, other: "Pool") -> "Pool":
        """What is left when libraries that were added are taken out again."""
        rest = Pool(len(self.counts))
        # Rounding must not leave a trace of reads where only those libraries had any.
        is_left = self.counts - other.counts > 1e-9 * self.counts
        rest.counts = (self.counts - other.counts) * is_left
        rest._weighted_lengths = (self._weighted_lengths - other._weighted_lengths) * is_left
        return rest

    def tpm(self) -> Floats:
        rates = np.zeros_like(self.counts)
        has_reads = self._weighted_lengths > 0
        np.divide(self.counts**2, self._weighted_lengths, out=rates, where=has_reads)
        return 1e6 * rates / rates.sum()


def log2_tpm(tpm: Floats) -> Floats:
    """log2 TPM, NaN for targets without reads."""
    return np.log2(tpm, out=np.full(len(tpm), np.nan), where=tpm > MIN_TPM)
