import json

import pyarrow as pa
import pytest

from genefloor.formats.results import table_file, write_table
from genefloor.formats.tables import read_table

AWKWARD = ["nan", "001", "1e5", 'a "b", c', "tab\there", "=1+1", "-cmd|x", "-1.5", "-"]


@pytest.mark.parametrize("name", ["t.tsv", "t.csv", "t.csv.gz"])
def test_text_and_numbers_survive_a_round_trip(tmp_path, name):
    numbers = [0.1 + 0.2 * row for row in range(len(AWKWARD))]
    write_table(pa.table({"id": AWKWARD, "value": numbers}), tmp_path / name)
    table = read_table(tmp_path / name)
    assert table.text("id") == AWKWARD
    assert table.numbers("value").tolist() == numbers


def test_a_spreadsheet_gets_no_formula(tmp_path):
    write_table(pa.table({"=id": ["=1+1", "@x", "-1.5", "-1+1", "\t=1"]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "'=id\n'=1+1\n'@x\n-1.5\n'-1+1\n'\t=1\n"


def test_json_has_no_bare_infinity(tmp_path):
    write_table(pa.table({"x": [float("inf"), float("nan"), None, 1.5]}), tmp_path / "t.json")
    rows = json.loads((tmp_path / "t.json").read_text())
    assert [row["x"] for row in rows] == ["Infinity", None, None, 1.5]


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "t.tsv").write_text("old")
    with pytest.raises(KeyboardInterrupt), table_file(tmp_path / "t.tsv") as write:
        write(pa.table({"x": [1]}))
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
