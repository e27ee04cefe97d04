"""Time the service on loopback, over a store of 200 simulated data sets.

Usage: python -m benchmarks.service_load [--store DIR] [--seconds 60] [--clients 32]
"""

import argparse
import http.client
import json
import random
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode

import httpx
import numpy as np
import pandas as pd
import psutil
from anndata import AnnData
from scipy.sparse import csr_matrix

import genefloor
from benchmarks.inputs import human_libraries
from benchmarks.serving import server

N_DATASETS, N_GENES = 200, 24_000
BRAIN = ["prefrontal cortex", "amygdala", "cerebellum", "thalamus", "hypothalamus"]
OTHERS = ["liver", "lung", "kidney", "heart", "pancreas", "spleen", "colon", "retina", "blood"]
FACTS = {
    "species": ["human", "human", "human", "mouse"],
    "assay": ["cells", "nuclei"],
    "age": ["adult", "adult", "fetal", "aged"],
    "disease": ["normal", "normal", "diseased"],
}


def build_store(store: Path, library_folder: Path) -> None:
    """Each data set has its own 20,000 or so of the genes, and ranks about 1,500."""
    rng, choose = np.random.default_rng(0), random.Random(0).choice
    levels = rng.lognormal(-3.2, 1.85, N_GENES)
    cells = pd.DataFrame(
        {"cell_type": list("abcd") * 15}, [f"c{i}" for i in range(60)], dtype=object
    )
    for number in range(N_DATASETS):
        facts = {name: choose(values) for name, values in FACTS.items()}
        own = np.flatnonzero(rng.random(N_GENES) < 0.85)
        means = levels[own] * rng.lognormal(0, 0.4, len(own)) * rng.lognormal(0, 0.4, (60, 1))
        prefix = "ENSG" if facts["species"] == "human" else "ENSMUSG"
        genes = pd.DataFrame(
            {"symbol": [f"gene{i}" for i in own]}, [f"{prefix}{i:011d}" for i in own], dtype=object
        )
        genefloor.build_dataset(
            f"simulated-{number:03d}",
            AnnData(csr_matrix(rng.poisson(means).astype(np.int32)), cells, genes),
            tissue=choose(BRAIN + OTHERS),
            cell_type="cell_type",
            only="ranks",
            store=store,
            **facts,
        )
    maps = {"tx2gene": "tx2gene.tsv", "biotypes": "gene2biotype.tsv"}
    genefloor.import_reference(
        "human", store=store, **{role: library_folder / name for role, name in maps.items()}
    )
    genefloor.publish("load", store=store)


def treg_query(rng: random.Random) -> str:
    """A tissue, or the whole brain, with any of the filters."""
    asked = {"tissue": rng.choice([*BRAIN, *OTHERS, "brain", "brain"])}
    asked |= {name: rng.choice(values) for name, values in FACTS.items() if rng.random() < 0.3}
    asked["top"] = str(rng.choice([3, 5, 10, 10, 10, 20]))
    return f"/v1/tregs?{urlencode(asked)}"


def any_query(rng: random.Random) -> str:
    gene, dataset = f"gene{rng.randrange(N_GENES)}", f"simulated-{rng.randrange(N_DATASETS):03d}"
    others = [
        f"/v1/search?text={gene[:7]}",
        f"/v1/gene?gene={gene}&species=human",
        f"/v1/genes?gene={gene}&gene=nonesuch",
        f"/v1/tregs?dataset={dataset}&gene={gene}",
        f"/v1/tregs?dataset={dataset}&all=true&format=parquet",
        "/v1/datasets?format=tsv",
    ]
    return treg_query(rng) if rng.random() < 0.7 else rng.choice(others)


def client(
    port: int, query: Callable[[random.Random], str], seed: int, is_done: Callable[[int], bool]
) -> list[tuple[str, int, float]]:
    """Each request's address, status and milliseconds, on one connection."""
    connection, rng, results = (
        http.client.HTTPConnection("127.0.0.1", port),
        random.Random(seed),
        [],
    )
    while not is_done(len(results)):
        address, start = query(rng), time.perf_counter()
        connection.request("GET", address)
        response = connection.getresponse()
        body = response.read()
        results.append((address, response.status, 1e3 * (time.perf_counter() - start)))
        if query is treg_query:
            assert json.loads(body)["release"] == "load"
    return results


def report(title: str, results: list[tuple[str, int, float]]) -> None:
    p50, p95, p99 = np.percentile([ms for _, _, ms in results], [50, 95, 99])
    statuses = dict(Counter(status for _, status, _ in results))
    print(f"{title}: {statuses}, p50 {p50:.1f} ms, p95 {p95:.1f} ms, p99 {p99:.1f} ms", flush=True)


def uploading(port: int, library: Path, stop: threading.Event) -> list[tuple[str, int, float]]:
    results, address = [], f"http://127.0.0.1:{port}/v1/call?species=human&format=tsv"
    with httpx.Client(trust_env=False, timeout=300) as sender:
        while not results or not stop.is_set():
            with library.open("rb") as stream:
                answer = sender.post(address, files={"library": stream})
            results.append((address, answer.status_code, 1e3 * answer.elapsed.total_seconds()))
    return results


def crowd(port: int, process: psutil.Process, n_clients: int, seconds: int) -> None:
    end, memory = time.monotonic() + seconds, [process.memory_info().rss]
    with ThreadPoolExecutor(n_clients) as pool:
        clients = [
            pool.submit(client, port, any_query, 100 + seed, lambda _: time.monotonic() > end)
            for seed in range(n_clients)
        ]
        for _ in range(6):
            time.sleep(seconds / 6)
            memory.append(process.memory_info().rss)
    results = [result for each in clients for result in each.result()]
    report(f"{n_clients} clients, {len(results) / seconds:.0f} requests a second", results)
    print("  Server MiB, at the start and each sixth:", *(size >> 20 for size in memory))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", type=Path, help="Keep the store here, and reuse it")
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--clients", type=int, default=32)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        store = options.store or Path(scratch, "store")
        (library,) = human_libraries(Path(scratch), 0, 1)
        if not (store / "index.json").exists():
            build_store(store, Path(scratch))
        with server(store) as (port, process):
            results = client(port, treg_query, 1, lambda n: n == 1_000)
            report("TREG queries", results)
            report("  The first time of each", list({r[0]: r for r in results[::-1]}.values()))
            stop = threading.Event()
            with ThreadPoolExecutor(4) as pool:
                uploads = [pool.submit(uploading, port, library, stop) for _ in range(4)]
                report("Beside 4 uploaders", client(port, treg_query, 2, lambda n: n == 1_000))
                stop.set()
            report("  Their human libraries", [r for each in uploads for r in each.result()])
            crowd(port, process, options.clients, options.seconds)


if __name__ == "__main__":
    main()
