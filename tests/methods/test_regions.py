import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from genefloor.methods.regions import (
    RegionRules,
    base_shares,
    centred_regions,
    gaps_between,
    pieces_between_n_runs,
)


@given(st.lists(st.tuples(st.integers(1, 80), st.integers(0, 20)), min_size=1))
def test_gaps_are_the_bases_outside_genes_up_to_the_last(genes):
    genic = {base for start, width in genes for base in range(start, start + width + 1)}

    gaps = gaps_between(np.array([(start, start + width) for start, width in genes]))

    found = [base for start, end in gaps for base in range(start, end + 1)]
    assert found == sorted(set(range(1, max(genic))) - genic)


def test_a_gap_needs_more_than_2000_bases_and_gives_at_most_20000():
    gaps = np.array([(1, 2_000), (10_001, 12_001), (20_001, 70_001)])
    assert centred_regions(gaps, RegionRules()).tolist() == [[10_501, 11_501], [35_002, 55_001]]


@pytest.mark.parametrize(
    ("bases", "lengths"),
    [
        ("A" * 1200 + "N" * 31 + "A" * 1200, [2431]),
        ("A" * 1200 + "N" * 32 + "A" * 1200, [1200, 1200]),
        ("N" + "A" * 1199 + "N" * 31 + "A" * 999, [1200]),
        ("NN" + "A" * 1200 + "N" * 30 + "A" * 1200, [2432]),
        (("N" * 20 + "A" * 180) * 6, []),
    ],
)
def test_n_filter(bases, lengths):
    pieces = pieces_between_n_runs(bases.encode(), RegionRules())
    assert [piece.stop - piece.start for piece in pieces] == lengths


def test_gc_ignores_ambiguous_bases():
    assert base_shares(b"GCGANNRY") == (0.75, 0.25)
