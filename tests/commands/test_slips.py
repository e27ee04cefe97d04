"""Slips that new users make, on the demo."""

import pytest


@pytest.fixture(autouse=True)
def in_the_demo(demo, monkeypatch):
    monkeypatch.chdir(demo)
    monkeypatch.setenv("GENEFLOOR_STORE", str(demo / "store"))


@pytest.mark.parametrize(
    ("command", "written", "name"),
    [
        ("deconvolve simulated-brain bulk.tsv", "MuSiC", "music"),
        ("call simulated new_liver", "zFPKM", "zfpkm"),
        ("self-test simulated-brain", "NNLS", "nnls"),
    ],
)
def test_a_method_can_be_spelt_as_its_paper_does(run, command, written, name):
    assert set(run(*command.split(), "--method", written).table.method) == {name}


def test_one_dry_run_gives_the_faults_of_the_sheet_and_of_its_files(run, demo, tmp_path):
    (tmp_path / "other.tsv").write_text("gene\tcounts\nnonesuch\t5\n")
    sheet = tmp_path / "sheet.csv"
    sheet.write_text(f"library,path\nfine,{demo}/new_liver\nalien,other.tsv\n")
    rows = run("call", "simulated", "--sheet", sheet, "--dry-run", status=3).table
    assert rows.status.tolist() == ["ok", "failed"]

    sheet.write_text(sheet.read_text() + "gone,nowhere.tsv\n")
    said = run("call", "simulated", "--sheet", sheet, "--dry-run", status=2).err
    problems = said.partition("has 2 problems")[2]
    assert "'gone'" in problems and "'alien'" in problems


def test_libraries_that_are_left_out_or_a_level_down_are_explained(run):
    assert "Give the species, then its files" in run("call", "new_liver", status=2).err
    assert "libraries/*/" in run("call", "simulated", "libraries", status=2).err


def test_the_way_to_requantify_can_be_typed_and_fits_the_species(run, tmp_path):
    store, files = ["--store", tmp_path / "own"], ["--annotation", "annotation.gtf"]
    run("build", "candidates", "Esox lucius", "--genome", "genome.fa.gz", *files, *store)
    run("export", "regions", "Esox lucius", "--out", tmp_path / "r.fa", *store)
    run("import", "reference", "bare", "--regions", tmp_path / "r.fa", *files, *store)

    built = run("build", "reference", "Esox lucius", "bulk.tsv", *store, status=2).err
    imported = run("call", "bare", "bulk.tsv", *store, status=2).err

    assert "export targets 'Esox lucius' --set" in built
    assert "was imported from" in imported and "export targets" not in imported
