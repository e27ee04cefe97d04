import pyarrow as pa
import pytest

from genefloor.formats.identifiers import match_ids


@pytest.mark.parametrize(
    ("ids", "known", "positions"),
    [
        (["ENST01.2", "NM_7.1"], ["NM_7", "ENST01"], [1, 0]),
        (["ENST01.2|ENSG01.1|x"], ["ENST01.2"], [0]),
        (["F54D7.7.1", "AT1G14040.1"], ["F54D7.7", "AT1G14040"], [-1, -1]),
        (["ENST01.1", "ENST01.2"], ["ENST01"], [-1, -1]),
        (["ENST01"], ["ENST01.1", "ENST01.2"], [-1]),
        (["ENST01.1_PAR_Y", "ENST01.1"], ["ENST01", "ENST01_PAR_Y"], [1, 0]),
    ],
)
def test_looser_rules_apply_only_one_to_one(ids, known, positions):
    assert match_ids(pa.array(ids), pa.array(known)).positions.tolist() == positions
