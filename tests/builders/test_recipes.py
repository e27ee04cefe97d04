import gzip
import os
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import genefloor
from genefloor.builders import dataset

from support.cells import simulated_cells
from support.hosting import static_host
from support.recipes import dataset_steps, every_table, species_steps
from support.running import files_of

PUBLIC_PATH = (
    "LieberInstitute/TREG_paper/3955ff1f4b5dcb27acf84242c8873f2d420d3700/processed-data/"
    "01_find_tregs/supp_tables/gene_metrics_ALLregions.csv"
)


def written(folder, text):
    (folder / "recipe.toml").write_text(text)
    return folder / "recipe.toml"


def built(recipe, **options):
    steps = genefloor.build_recipe(recipe, **options)
    assert set(steps.status) <= {"built", "reused"}, steps.message.tolist()
    return steps.step[steps.status == "built"].tolist()


def test_only_what_changed_is_rebuilt(tmp_path, store, monkeypatch):
    recipe = written(tmp_path, dataset_steps(tmp_path, 20))
    assert len(built(recipe)) == 20
    genefloor.publish("first")
    before = files_of(store)
    assert built(recipe) == []
    assert files_of(store) == before

    simulated_cells(99).write_h5ad(tmp_path / "cells7.h5ad")
    assert built(recipe) == ["dataset d7"]
    assert built(written(tmp_path, recipe.read_text() + "max_zero = 0.75\n")) == []
    assert built(written(tmp_path, recipe.read_text().replace("0.75", "0.8"))) == ["dataset d19"]
    monkeypatch.setattr(dataset, "METHOD_VERSION", dataset.METHOD_VERSION + 1)
    assert len(built(recipe)) == 20


def test_a_change_reaches_the_steps_that_rest_on_it(demo, tmp_path):
    inputs = shutil.copytree(demo, tmp_path / "inputs")
    recipe = written(tmp_path, species_steps(inputs))
    assert len(built(recipe)) == 2
    shutil.copy(inputs / "new_liver/abundance.tsv", inputs / "libraries/liver1")
    assert genefloor.build_recipe(recipe, dry_run=True).status.tolist() == ["to build", "reused"]
    assert built(recipe) == ["reference simulated"]
    annotation = inputs / "annotation.gtf"
    annotation.write_text(annotation.read_text().replace('"sim2"', '"renamed"'))
    assert len(built(recipe)) == 2


def test_new_credits_reach_the_release_without_a_rebuild(run, demo, tmp_path):
    built(written(tmp_path, species_steps(demo)))
    assert built(written(tmp_path, species_steps(demo).replace("BY 4", "BY-SA 4"))) == []
    genefloor.publish("r1")
    cited = run("release", "cite").out
    assert "CC BY-SA 4.0" in cited
    assert "CC0 1.0" in cited
    assert r"Simulated \& 100\% made up" in cited
    assert genefloor.open_release().sha256 in cited


def test_a_dry_run_lists_every_problem(run, tmp_path, store):
    text = dataset_steps(tmp_path, 1).replace(
        '"cells0.h5ad"', f'{{path="cells0.h5ad", sha256="{"0" * 64}"}}'
    )
    text += 'max_zeros = 1\ndonor = 3\n[[reference]]\nspecies = "pike"\nsheet = "none.csv"\n'
    text += '[[candidates]]\nspecies = "eel"\ngenome = "http://127.0.0.1/g.fa"\n[[datasets]]\n'
    message = run("build", "recipe", written(tmp_path, text), "--dry-run", status=2).err
    for problem in (
        "cells0.h5ad has the SHA-256",
        "use 'max_zero'",
        "donor: Expected `str",
        "none.csv: no such file",
        "annotation is missing",
        "needs its sha256",
        "no section [[datasets]]",
        "needs candidates/pike",
    ):
        assert problem in message
    assert not store.exists()


def test_one_failed_step_loses_no_other(run, demo, tmp_path):
    text = dataset_steps(tmp_path, 2) + species_steps(demo).replace("genome.fa.gz", "libraries.tsv")
    (tmp_path / "cells0.h5ad").write_text("not HDF5")
    steps = run("build", "recipe", written(tmp_path, text), "--jobs", 1, status=3).table
    assert steps.status.tolist() == ["failed", "built", "skipped", "failed"]
    assert genefloor.open_release().list().name.tolist() == ["d1"]


def test_a_write_that_fails_loses_no_finished_step(demo, tmp_path, store):
    recipe = written(tmp_path, dataset_steps(tmp_path, 1) + species_steps(demo))
    genefloor.build_recipe(recipe, store=tmp_path / "kernels compiled")
    done = subprocess.run(
        # Without -B, Python would cache cut bytecode, and break those imports for good.
        [sys.executable, "-B", "-m", "genefloor", "build", "recipe", recipe, "--jobs", "1"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "Traceback" in done.stderr) == (4, False), done.stderr
    assert "cannot be written" in done.stderr
    assert not files_of(store / "tmp")
    assert built(recipe) == ["reference simulated", "candidates simulated"]


def test_the_public_recipe_gives_the_papers_ranking(run, data, tmp_path):
    table = data / "cells/paper_tables/tran_gene_metrics_all_regions.csv.gz"
    served = tmp_path / "host" / PUBLIC_PATH
    served.parent.mkdir(parents=True)
    assert "build recipe public" in run("tregs", "brain").err
    with static_host(tmp_path / "host") as host:
        served.write_bytes(gzip.decompress(table.read_bytes()) + b"\n")
        command = ("build", "recipe", "public", "--mirror", host.url, "--jobs", 1)
        assert "SHA-256" in run(*command, status=4).err
        served.write_bytes(gzip.decompress(table.read_bytes()))
        run(*command)

    best = run("tregs", "brain").table.iloc[0]
    assert (best.symbol, best["flags"]) == ("MALAT1", "too_abundant")
    (source,) = genefloor.open_release().snapshot.require("dataset", "tran-brain").sources
    assert (source.licence, source.url[-len(PUBLIC_PATH) :]) == ("CC BY-NC 4.0", PUBLIC_PATH)


def test_serial_parallel_and_dask_builds_are_equal(run, demo, tmp_path, cluster):
    address, client = cluster
    recipe = written(tmp_path, dataset_steps(tmp_path, 3) + species_steps(demo))
    run("build", "recipe", recipe, "--jobs", 1, "--store", tmp_path / "serial")
    run("build", "recipe", recipe, "--jobs", 2, "--store", tmp_path / "processes")
    run("build", "recipe", recipe, "--scheduler", address, "--store", tmp_path / "dask")

    serial = every_table(tmp_path / "serial")
    assert len(serial["datasets"]) == 3
    assert every_table(tmp_path / "processes") == serial == every_table(tmp_path / "dask")
    assert any(client.run(lambda: "genefloor.builders.dataset" in sys.modules).values())


def test_a_killed_worker_loses_no_finished_step(tmp_path):

    class DiesOnSecondTask(ProcessPoolExecutor):
        submitted = 0

        def submit(self, task):
            self.submitted += 1
            return super().submit(os._exit, 9) if self.submitted == 2 else super().submit(task)

    recipe = written(tmp_path, dataset_steps(tmp_path, 3))
    with DiesOnSecondTask(1, get_context("spawn")) as executor:
        steps = genefloor.build_recipe(recipe, executor=executor)
    assert steps.status.tolist() == ["built", "failed", "failed"]
    assert built(recipe) == ["dataset d1", "dataset d2"]
