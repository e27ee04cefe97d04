"""A matrix at the TREG paper's scale: TREGs, markers, deconvolution, and their store."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import genefloor
from benchmarks.inputs import gene_sets, halo_export, paper_matrix
from benchmarks.jobs import PEERS, Job, Peer, r_peer
from benchmarks.mixtures import bulk_table
from benchmarks.workloads.checks import assert_close, read

_FACTS = {"species": "human", "tissue": "brain", "cell_type": "cell_type"}
_KEY = ["cell_type", "gene_id"]


def jobs(seed: int, scale: float) -> Iterator[Job]:
    paper_matrix(Path("packed.h5ad"), seed, scale, "gzip")
    yield _build("TREGs, gzip", "packed.h5ad", only="ranks")
    Path("packed.h5ad").unlink()
    paper_matrix(Path("cells.h5ad"), seed, scale)
    yield from _builds()
    genefloor.build_dataset("atlas", "cells.h5ad", **_FACTS, donor="donor")
    genefloor.publish("cells")
    yield from _treg_queries(seed, scale)
    yield from _markers()
    yield from _deconvolution(seed, scale)
    yield from _cell_calls()
    yield from _store()


def _build(name: str, matrix: str, *peers: Peer, **options: str) -> Job:
    arguments = _FACTS | options
    flags = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in arguments.items())
    python = f"genefloor.build_dataset('timed', '{matrix}', **{arguments})"
    return Job(name, f"build dataset timed {matrix} {flags}", python, matrix, peers)


def _same_ranks() -> None:
    ours = genefloor.open_release(release="draft").tregs(dataset="timed", top=None)
    theirs = read("peer-tregs.tsv", "gene_id")["rank_invariance"]
    assert len(ours) == len(theirs), "other genes pass the filters"
    assert_close(ours.set_index("gene_id")["rank_invariance"], theirs, rtol=0)


def _same_summaries() -> None:
    _same_ranks()
    draft = genefloor.open_release(release="draft")
    theirs = read("peer-mean-ratio.tsv", "cellType.target", "gene")["MeanRatio"]
    assert_close(draft.markers("timed").set_index(_KEY)["mean_ratio"], theirs)
    ours = draft.sql("FROM type_expression WHERE dataset = 'timed'").set_index(_KEY)
    assert_close(read("peer-signature.tsv", "gene_id").unstack(), ours["mean_share"], atol=1e-15)


def _builds() -> Iterator[Job]:
    treg = r_peer("TREG", "TREG scuttle rhdf5", "summaries.R cells.h5ad tregs", _same_ranks)
    yield _build("TREGs", "cells.h5ad", treg, only="ranks")
    yield _build("TREGs with stability and panels", "cells.h5ad", treg, only="tregs")
    all_four = r_peer(
        "TREG, DeconvoBuddies, scran and MuSiC",
        "TREG scuttle rhdf5 DeconvoBuddies scran MuSiC",
        "summaries.R cells.h5ad tregs mean-ratio one-vs-all signature",
        _same_summaries,
    )
    yield _build("TREGs, markers and signature", "cells.h5ad", all_four, donor="donor")


def _treg_queries(seed: int, scale: float) -> Iterator[Job]:
    yield Job(
        "tregs",
        "tregs brain --dataset atlas",
        "release.tregs('brain', dataset='atlas')",
        http="tregs?tissue=brain&dataset=atlas",
    )
    yield Job("panel", "panel atlas", "release.panel('atlas')", http="panel?dataset=atlas")
    yield Job(
        "tregs --report",
        "tregs --dataset atlas --report tregs.html",
        "release.treg_report('atlas')",
        http="treg-report?dataset=atlas",
    )
    genefloor.open_release().tregs(dataset="atlas", top=50).to_csv("top.tsv", sep="\t", index=False)
    gene_sets(Path("sets.gmt"), seed, scale)
    yield Job(
        "enrich, 10,000 sets",
        "enrich top.tsv --sets sets.gmt",
        "release.enrich('top.tsv', sets='sets.gmt')",
    )
    halo_export(Path("halo.csv"), seed, scale)
    markers = {"Excit": "SLC17A7", "Inhib": "GAD1", "Oligo": "MBP"}
    yield Job(
        "puncta, 300,000 nuclei",
        "puncta halo.csv --gene AKT3 " + " ".join(f"--marker {t}={g}" for t, g in markers.items()),
        f"release.puncta('halo.csv', gene='AKT3', marker={markers})",
        "halo.csv",
    )


def _markers() -> Iterator[Job]:
    def same_as_scran() -> None:
        ours = np.exp(read("tests.tsv", *_KEY)["log_p_value"])
        assert_close(ours, read("peer-one-vs-all.tsv", *_KEY)["p_value"], rtol=1e-6, atol=1e-300)

    def same_as_scanpy() -> None:
        # scanpy's test is two-sided, and it scales to the median total and not the mean.
        theirs = read("scanpy.tsv", "group", "names").query("0 < scores < 30")["pvals"]
        ours = read("tests.tsv", *_KEY)["log_p_value"]
        assert np.corrcoef(ours.loc[theirs.index], np.log(theirs / 2))[0, 1] > 0.999

    python = os.environ.get("SCANPY_PYTHON", sys.executable)
    scanpy = (python, PEERS / "markers.py", "cells.h5ad", "scanpy.tsv")
    yield Job("markers", "markers atlas", "release.markers('atlas')", http="markers?dataset=atlas")
    yield Job(
        "search",
        "search ENSG000000001",
        "release.search('ENSG000000001')",
        http="search?text=ENSG000000001",
    )
    yield Job(
        "gene",
        "gene ENSG00000000100",
        "release.gene('ENSG00000000100')",
        http="gene?gene=ENSG00000000100",
    )
    yield Job(
        "markers, one-vs-all",
        "markers atlas --method one-vs-all --all --out tests.tsv",
        "release.markers('atlas', method='one-vs-all', top=None)",
        peers=[
            r_peer("scran", "scran rhdf5", "summaries.R cells.h5ad one-vs-all", same_as_scran),
            Peer("scanpy", scanpy, (python, "-c", "import scanpy"), same_as_scanpy),
        ],
    )


def _deconvolution(seed: int, scale: float) -> Iterator[Job]:
    def same_fractions() -> None:
        ours = read("fractions.tsv", "cell_type", "sample")["cell_fraction"]
        assert_close(ours, read("music.tsv", "Unnamed: 0").unstack(), rtol=0, atol=1e-4)

    def music(genes: str) -> list[Peer]:
        script = f"deconvolve.R music cells.h5ad bulk.tsv music.tsv {genes}"
        return [r_peer("MuSiC", "MuSiC rhdf5", script, same_fractions)]

    bulk_table(Path("bulk.tsv"), Path("cells.h5ad"), seed, round(100 * scale))
    markers = genefloor.open_release().markers("atlas")["gene_id"].drop_duplicates()
    markers.to_csv("markers.txt", index=False, header=False)
    cases = [("music", "all", music("")), ("music", "markers.txt", music("markers.txt"))]
    cases += [(method, "markers", []) for method in ("robust", "nnls", "bisque", "dwls", "scdc")]
    for method, genes, peers in cases:
        yield Job(
            f"deconvolve 100, {method}{', all genes' if genes == 'all' else ''}",
            f"deconvolve atlas bulk.tsv --method {method} --genes {genes} --out fractions.tsv",
            f"release.deconvolve('atlas', 'bulk.tsv', method='{method}', genes='{genes}')",
            "bulk.tsv",
            peers,
            f"deconvolve?dataset=atlas&method={method}&format=tsv"
            + ("" if genes.endswith(".txt") else f"&genes={genes}"),
            {"bulk": "bulk.tsv"} | ({"gene_list": genes} if genes.endswith(".txt") else {}),
        )
    yield Job(
        "deconvolve --report",
        "deconvolve atlas bulk.tsv --report fractions.html",
        "release.deconvolution_report('atlas', 'bulk.tsv')",
    )
    yield Job("self-test", "self-test atlas", "release.self_test('atlas')")


def _cell_calls() -> Iterator[Job]:
    """The rarest tenth of the features stands in for the regions."""
    totals = read("bulk.tsv", "gene_id").sum(axis=1)
    kinds = np.where(totals <= totals.quantile(0.1), "intergenic", "genic")
    features = pd.DataFrame({"id": totals.index, "biotype": "protein_coding", "type": kinds})
    features.to_csv("biotypes.tsv", sep="\t", index=False)
    features[["id", "id"]].to_csv("tx2gene.tsv", sep="\t", index=False, header=["TXNAME", "GENEID"])
    genefloor.import_reference("human", tx2gene="tx2gene.tsv", biotypes="biotypes.tsv")
    genefloor.publish("species")
    yield Job(
        "call-cells",
        "call-cells human cells.h5ad --cell-type cell_type --sample donor --out cells.parquet",
        "release.call_cells('human', 'cells.h5ad', cell_type='cell_type', sample='donor')",
        "cells.h5ad",
    )


def _store() -> Iterator[Job]:
    query = "SELECT cell_type, max(mean_share) FROM type_expression GROUP BY ALL"
    yield Job("sql", f"sql '{query}'", f"release.sql('{query}')")
    yield Job("release verify", "release verify", "release.verify()")
    yield Job(
        "release diff",
        "release diff cells species",
        "genefloor.open_release(release='cells').diff(release)",
    )
    yield Job(
        "release pull",
        "release pull store --store mirror",
        "genefloor.pull('store', store='mirror')",
        reset=lambda: shutil.rmtree("mirror", ignore_errors=True),
    )
    yield Job(
        "export duckdb", "export duckdb --out all.duckdb", "release.export_duckdb('all.duckdb')"
    )

    def with_a_change() -> None:
        shutil.rmtree("copy", ignore_errors=True)
        shutil.copytree("store", "copy")
        genefloor.remove("species", "human", store="copy")

    yield Job(
        "release publish",
        "release publish next --store copy",
        "genefloor.publish('next', store='copy')",
        reset=with_a_change,
    )
    keys = {"name": "declared", "matrix": "cells.h5ad", **_FACTS}
    Path("recipe.toml").write_text(
        "[[dataset]]\n" + "".join(f"{k} = '{v}'\n" for k, v in keys.items())
    )
    genefloor.build_recipe("recipe.toml")
    yield Job(
        "build recipe, unchanged",
        "build recipe recipe.toml",
        "genefloor.build_recipe('recipe.toml')",
        "cells.h5ad",
    )
