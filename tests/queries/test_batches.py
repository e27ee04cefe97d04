import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import genefloor
from genefloor.formats.libraries import find_libraries
from genefloor.notes import collected_notes, note
from genefloor.queries.batches import Batch

from support.recipes import every_table


@pytest.fixture
def ways(cluster):
    return {"serial": [], "processes": ["--jobs", 2], "dask": ["--scheduler", cluster[0]]}


def test_serial_process_and_dask_batches_are_equal(run, demo, tmp_path, cluster, ways, monkeypatch):
    # The paths are relative, and the workers' folder is another.
    monkeypatch.chdir(shutil.copytree(demo, tmp_path / "work"))
    Path("all.tsv").write_text(Path("libraries.tsv").read_text() + "bad\tSIMULATED.txt\tliver\n")
    calls, stores = [], []
    for name, way in ways.items():
        options = ["simulated", "--store", shutil.copytree("store", name), *way]
        called = run("call", *options, "--sheet", "all.tsv", "--method", "counts", status=3)
        assert "Library bad failed" in called.err
        curation = ["--curation", "counts", "--stability"]
        run("build", "reference", *options, "--sheet", "libraries.tsv", *curation)
        run("build", "calls", *options, "--sheet", "libraries.tsv")
        calls.append(called.out)
        stores.append(every_table(name))

    assert called.table.library.nunique() == 6
    assert calls[0] == calls[1] == calls[2]
    assert stores[0] == stores[1] == stores[2]
    assert any(cluster[1].run(lambda: "genefloor.builders.reference" in sys.modules).values())


def test_quantify_in_processes_and_on_dask(run, demo_store, tmp_path, program, ways):
    program("kallisto")
    run("export", "targets", "simulated", "--out", tmp_path / "t.fa")
    bases = (tmp_path / "t.fa").read_text().split()[1]
    for n in (1, 2):
        reads = (f"@r{i}\n{bases[250 + i : 320 + i]}\n+\n{'I' * 70}\n" for i in range(20 * n))
        (tmp_path / f"{n}.fq").write_text("".join(reads))
    (tmp_path / "s.csv").write_text("library,fastq_1\na,1.fq\nb,2.fq\n")
    for name, way in ways.items():
        places = ["--sheet", tmp_path / "s.csv", "--out", tmp_path / name]
        assert run("quantify", "simulated", *places, *way).table.n_aligned.tolist() == [20, 40]
    assert len({(tmp_path / name / "b/abundance.tsv").read_text() for name in ways}) == 1


def test_a_workers_notes_arrive_once(demo, demo_store):
    libraries = find_libraries(sheet=demo / "libraries.tsv")
    with ThreadPoolExecutor(2) as executor, collected_notes() as notes:
        batch = Batch(genefloor.open_release().snapshot, "simulated", "none", executor)
        list(batch.map(lambda _, library: note(library.name), libraries))
    assert notes == [library.name for library in libraries]
