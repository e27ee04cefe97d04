"""Each zip holds a simulated store of one schema version, and the answers that it gave at first.

They are never made again: every later genefloor must open them as they are.
"""

import json
import shutil
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest

import genefloor
from genefloor.resource.manifest import SCHEMA_VERSION

from support.running import read_tsv

ARCHIVES = sorted(Path(__file__).parent.glob("simulated-schema-*.zip"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.stem)
def old(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return tmp_path


def test_the_current_schema_has_its_archive():
    assert f"simulated-schema-{SCHEMA_VERSION}" in [path.stem for path in ARCHIVES]


def test_every_table_opens_whole(old):
    release = genefloor.open_release()
    release.verify()
    manifest = json.loads((old / "store/releases/demo/datapackage.json").read_text())
    for table in {path.parent for path in old.glob("store/releases/demo/tables/*/*")}:
        stored = pd.read_parquet(table)
        read = release.sql(f'SELECT * FROM "{table.name}"')[list(stored)]
        pd.testing.assert_frame_equal(read, stored, check_dtype=False)
    assert len(release.snapshot.items) == len(manifest["genefloor"]["items"]) == 4


def test_queries_give_the_answers_of_the_time(old):
    release = genefloor.open_release()
    answers = {
        "call": release.call("simulated", old / "new_liver"),
        "tregs": release.tregs("brain", top=None),
        "deconvolve": release.deconvolve("simulated-brain", old / "bulk.tsv"),
        "expressed": release.expressed("simulated", all=True),
        "markers": release.markers("simulated-brain"),
    }
    for name, rows in answers.items():
        then = read_tsv(old / f"answers/{name}.tsv")
        now = read_tsv(StringIO(rows.to_csv(sep="\t", index=False)))
        pd.testing.assert_frame_equal(now[list(then)], then, rtol=1e-9)


def test_a_new_release_can_follow_it(old, run):
    run("release", "remove", "calls", "simulated")
    run("release", "publish", "next")
    assert run("tregs", "brain").out == run("tregs", "brain", "--release", "demo").out
