"""Human-size libraries: references, calls and merges.

The large size has ten times the targets for one library, and ten times the libraries for a batch.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm

import genefloor
from benchmarks.inputs import human_libraries
from benchmarks.jobs import Job, r_peer
from benchmarks.workloads.checks import assert_close, read

_DISTINCT_LIBRARIES = 100


def jobs(seed: int, scale: float) -> Iterator[Job]:
    yield from _one_library(seed, scale)
    yield from _batch(seed, scale)


def _one_library(seed: int, scale: float) -> Iterator[Job]:
    (library,) = human_libraries(Path("one"), seed, 1, scale)
    maps = {"tx2gene": "one/tx2gene.tsv", "biotypes": "one/gene2biotype.tsv"}
    genefloor.import_reference("one", **maps)
    genefloor.import_reference("raw", **maps, candidates=True)
    genefloor.publish("one")
    yield Job("--help", "--help")
    yield Job("inspect", f"inspect {library}", f"genefloor.inspect('{library}')", str(library))
    yield Job(
        "import reference",
        "import reference copy --tx2gene one/tx2gene.tsv --biotypes one/gene2biotype.tsv",
        f"genefloor.import_reference('copy', **{maps})",
        "one/*.tsv",
    )

    def same_tpm() -> None:
        assert_close(read("one.tsv", "gene_id")["tpm"], read("peer.tsv", "gene_id")["tpm"])

    tximport = r_peer(
        "tximport", "tximport", f"call.R {library} one/tx2gene.tsv peer.tsv", same_tpm
    )
    for method in ("pvalue", "qvalue", "counts"):
        yield Job(
            f"call, {method}",
            f"call one {library} --method {method} --out one.tsv",
            f"release.call('one', '{library}', method='{method}')",
            str(library),
            [tximport] if method == "pvalue" else [],
            f"call?species=one&method={method}&format=tsv",
            {"library": str(library)},
        )
    yield Job(
        "call --report",
        f"call one {library} --out one.tsv --report calls.html",
        f"release.call_report('one', '{library}')",
    )
    yield Job(
        "build reference",
        f"build reference raw {library}",
        f"genefloor.build_reference('raw', ['{library}'])",
        str(library),
        [r_peer("mclust", "mclust", f"mixture.R {library} mixture.tsv", _as_good_a_fit)],
    )


def _as_good_a_fit() -> None:
    """mclust starts from a random subset, so it chooses among fits of near-equal BIC by chance."""
    draft = genefloor.open_release(release="draft")
    values = draft.regions("raw", set="candidates")["log2_tpm"].dropna().to_numpy()
    fit = draft.sql("FROM mixture_components WHERE species = 'raw'")
    densities = norm.pdf(values[:, None], fit["mean"], np.sqrt(fit["variance"])) @ fit["weight"]
    np.testing.assert_allclose(np.log(densities).sum(), read("mixture.tsv")["loglik"], rtol=2e-3)


def _batch(seed: int, scale: float) -> Iterator[Job]:
    n_libraries = round(100 * scale)
    paths = human_libraries(Path("many"), seed, min(n_libraries, _DISTINCT_LIBRARIES))
    names = [f"library{number}" for number in range(n_libraries)]
    sheet = pd.DataFrame(
        {"library": names, "path": [path.absolute() for path in paths] * int(max(scale, 1))}
    )
    sheet["tissue"] = [f"tissue{number % 5}" for number in range(n_libraries)]
    sheet.to_csv("all.tsv", sep="\t", index=False)
    (half := sheet[: n_libraries // 2]).to_csv("half.tsv", sep="\t", index=False)
    genefloor.import_reference("many", tx2gene="many/tx2gene.tsv", biotypes="many/gene2biotype.tsv")
    genefloor.build_calls("many", sheet="half.tsv")
    release = genefloor.publish("many")

    def same_tpm() -> None:
        ours = release.call("many", paths[0]).set_index("gene_id")
        assert_close(ours["tpm"], read("peer.tsv", "gene_id")["tpm"])

    script = f"call.R {paths[0]} many/tx2gene.tsv peer.tsv"
    yield Job(
        "call, 100 libraries",
        "call many --sheet all.tsv --out calls.tsv",
        "release.write_calls('many', sheet='all.tsv', out='calls.tsv')",
        " ".join(["many/*/abundance.tsv"] * int(max(scale, 1))),
        [r_peer("tximport", "tximport", script, same_tpm, times=n_libraries)],
    )
    release.write_calls(
        "many", sheet="half.tsv", out="calls.tsv", bgeecall="bgee" if scale <= 1 else None
    )

    def same_merge() -> None:
        (theirs,) = Path("bgee").glob("Calls_merging*")
        assert_close(read("merged.tsv", "gene_id")["score"], read(theirs, "id")["minimum_pValue"])

    yield Job(
        "merge, 50 libraries",
        "merge calls.tsv --out merged.tsv",
        "release.merge('calls.tsv')",
        "calls.tsv",
        [r_peer("BgeeCall", "BgeeCall", "merge.R bgee", same_merge)],
    )
    truth = release.call("many", paths[0]).set_index("gene_id")["tpm"] > 1
    truth.rename("truth").to_csv("truth.tsv", sep="\t")
    yield Job(
        "evaluate, 50 libraries",
        "evaluate calls.tsv --truth truth.tsv",
        "genefloor.evaluate('calls.tsv', truth='truth.tsv')",
        "calls.tsv",
    )
    yield Job(
        "build calls, 50 libraries",
        "build calls many --sheet half.tsv",
        "genefloor.build_calls('many', sheet='half.tsv')",
        " ".join(str(path.relative_to(Path.cwd())) for path in half["path"]),
    )
    gene = truth.index[0]
    yield Job(
        "expressed --gene",
        f"expressed many --gene {gene}",
        f"release.expressed('many', gene='{gene}')",
        http=f"expressed?species=many&gene={gene}",
    )
    yield Job(
        "expressed --tissue",
        "expressed many --tissue tissue0",
        "release.expressed('many', tissue='tissue0')",
        http="expressed?species=many&tissue=tissue0&limit=10000&format=tsv",
    )
