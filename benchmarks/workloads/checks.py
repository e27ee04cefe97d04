"""Comparing our results with a peer's."""

from pathlib import Path

import numpy as np
import pandas as pd


def read(path: str | Path, *index: str) -> pd.DataFrame:
    table = pd.read_csv(path, sep="\t", float_precision="round_trip")
    return table.set_index(list(index)) if index else table


def assert_close(ours: pd.Series, theirs: pd.Series, rtol: float = 1e-9, atol: float = 0) -> None:
    """Every value of ours is the peer's of the same key."""
    assert len(ours), "there is nothing to compare"
    np.testing.assert_allclose(ours, theirs.loc[ours.index], rtol=rtol, atol=atol)
