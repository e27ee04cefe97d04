"""Time the main jobs as whole processes, beside the R peers where they are installed."""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

import genefloor
from benchmarks.inputs import human_libraries, paper_matrix
from benchmarks.measure import GENEFLOOR, PEERS, Cost, measure, r_can_load


def report(job: str, ours: Cost, peer: Cost | None, per: int = 1) -> None:
    beside = "missing"
    if peer:
        beside = (
            f"{peer.wall_s:.1f} s, {peer.peak_mib:,.0f} MiB, {peer.wall_s * per / ours.wall_s:.0f}x"
        )
    print(f"{job}: {ours.wall_s / per:.3f} s, {ours.peak_mib:,.0f} MiB; peer: {beside}", flush=True)


def check_equal(ours: pd.DataFrame, peer: Path, column: str) -> None:
    theirs = pd.read_csv(peer, sep="\t", index_col="gene_id")[column]
    own = ours.set_index("gene_id")[column]
    pd.testing.assert_series_equal(own, theirs.loc[own.index], check_dtype=False, rtol=1e-9)


def calls(folder: Path, seed: int) -> None:
    libraries, store = human_libraries(folder, seed, 100), folder / "store"
    tx2gene = folder / "tx2gene.tsv"
    genefloor.import_reference(
        "human", tx2gene=tx2gene, biotypes=folder / "gene2biotype.tsv", store=store
    )
    release, peer = genefloor.publish("calls", store=store), None
    if r_can_load("tximport"):
        peer = measure("Rscript", PEERS / "call.R", libraries[0], tx2gene, folder / "peer.tsv")
        check_equal(release.call("human", libraries[0]), folder / "peer.tsv", "tpm")
    command = (GENEFLOOR, "call", "human", "--store", store, "--out", folder / "calls.tsv")
    report("Call one library", measure(*command, libraries[0], repeats=5), peer)
    report("Call 100, per library", measure(*command, *libraries), peer, per=100)


def tregs(folder: Path, seed: int) -> None:
    matrix, store = paper_matrix(folder / "cells.h5ad", seed), folder / "store"
    options = (
        "--species",
        "human",
        "--tissue",
        "brain",
        "--cell-type",
        "cell_type",
        "--store",
        store,
    )
    ours, peer = measure(GENEFLOOR, "build", "dataset", "paper", matrix, *options, repeats=3), None
    if r_can_load("TREG", "scuttle", "rhdf5"):
        peer = measure("Rscript", PEERS / "tregs.R", matrix, folder / "peer.tsv")
        ranked = genefloor.open_release(store, "draft").tregs(top=None)
        check_equal(ranked, folder / "peer.tsv", "rank_invariance")
    report("TREGs at the paper's scale", ours, peer)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=1)
seed = parser.parse_args().seed
with tempfile.TemporaryDirectory() as scratch:
    calls(Path(scratch), seed)
    tregs(Path(scratch), seed)
