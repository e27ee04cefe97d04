import shlex
import subprocess
import sys

import genefloor


def test_the_demos_suggestions_work_and_it_can_run_twice(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("demo")
    shown = run("demo").out
    assert "simulated" in shown
    monkeypatch.setenv("GENEFLOOR_STORE", "genefloor-demo/store")
    commands = [shlex.split(line) for line in shown.splitlines() if line.startswith("  genefloor ")]
    assert len(commands) >= 5
    for command in commands:
        if command[1] != "serve":
            run(*command[1:])


def test_the_demo_keeps_out_of_other_peoples_folders(run, tmp_path):
    (tmp_path / "annotation.gtf").write_text("mine")
    run("demo", tmp_path, status=2)
    assert (tmp_path / "annotation.gtf").read_text() == "mine"


def test_help_loads_no_numerical_library():
    code = "import sys, genefloor.cli; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numpy", "pyarrow", "pandas"} & set(loaded.stdout.split())


def test_python_results_name_their_release(demo):
    with genefloor.open_release(demo / "store") as release:
        assert release.tregs("brain").attrs["release_sha256"] == release.sha256
        assert "No data for" in release.tregs("kidney").attrs["notes"][0]
