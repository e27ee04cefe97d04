import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from genefloor.formats.gene_lookup import GeneLookup
from genefloor.formats.identifiers import match_ids, warn_of_dates
from genefloor.notes import collected_notes


@pytest.mark.parametrize(
    ("ids", "known", "positions"),
    [
        (["ENST01.2", "NM_7.1"], ["NM_7", "ENST01"], [1, 0]),
        (["ENST01.2|ENSG01.1|x"], ["ENST01.2"], [0]),
        (["F54D7.7.1", "AT1G14040.1"], ["F54D7.7", "AT1G14040"], [-1, -1]),
        (["ENST01.1", "ENST01.2"], ["ENST01"], [-1, -1]),
        (["ENST01"], ["ENST01.1", "ENST01.2"], [-1]),
        (["ENST01.1_PAR_Y", "ENST01.1"], ["ENST01", "ENST01_PAR_Y"], [1, 0]),
        (["ENST01.1_PAR_Y", "ENSG02.5_TP53", "gene:g1"], ["ENST01", "g1", "ENSG02"], [-1, 2, 1]),
    ],
)
def test_looser_rules_apply_only_one_to_one(ids, known, positions):
    assert match_ids(pa.array(ids), pa.array(known)).positions.tolist() == positions


STEMS = st.sampled_from(["ENST01", "ENST02", "NM_7", "F54D7.7", "MSTRG.1", "nan", "1_5_9"])
IDS = st.lists(
    st.tuples(STEMS, st.sampled_from(["", ".1", ".2", ".1_2"]), st.sampled_from(["", "|x"])).map(
        "".join
    ),
    unique=True,
    max_size=12,
)


def slowly_matched(ids, known):
    def unversioned(name):
        name = name.split("|")[0]
        return name.split(".")[0] if name.startswith(("ENS", "NM_")) else name

    found = {}
    for rule in (str, lambda name: name.split("|")[0], unversioned):
        waiting = [name for name in ids if name not in found]
        free = [name for name in known if name not in found.values()]
        for name in waiting:
            fitting = [other for other in free if rule(other) == rule(name)]
            if len(fitting) == 1 == sum(rule(rival) == rule(name) for rival in waiting):
                found[name] = fitting[0]
    return [known.index(found[name]) if name in found else -1 for name in ids]


@given(IDS, IDS)
def test_matches_are_those_of_the_rules_applied_one_by_one(ids, known):
    match = match_ids(pa.array(ids, pa.string()), pa.array(known, pa.string()))
    assert match.positions.tolist() == slowly_matched(ids, known)
    assert sum(match.by_rule.values()) == len(set(match.positions[match.found]))


def test_dates_are_listed_with_their_candidates():
    with collected_notes() as notes:
        warn_of_dates("f", pa.array(["SEPT2", "1-Mar", "2024-09-02", "Sep-15", "Oct-1", "9_10_11"]))
    assert "3 gene names" in notes[0]
    for part in ("row 2: 1-Mar could be MARCH1 or MARC1", "row 3: 2024-09-02 could be SEPT2"):
        assert part in notes[0]


def test_any_number_of_names_may_mean_one_gene():
    known = GeneLookup(pa.array(["ENSG01.2", "ENSG02.1"]), pa.array(["A", None]))
    names = ["ENSG01", "ENSG01.7", "ENSG01.2", "a", "ENSG03"]
    assert known.find(names) == [[0], [0], [0], [0], []]
