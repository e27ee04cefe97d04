"""Reads to counts, by running kallisto against a species' transcripts and regions."""

import hashlib
import re
import shutil
import subprocess
import tempfile
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
from filelock import FileLock

from genefloor.errors import InputError
from genefloor.formats.fastq import Reads, check_whole, read_fastq_sheet, read_length
from genefloor.formats.files import PathLike, check_outputs, existing, replacing, sha256_of
from genefloor.formats.results import write_table
from genefloor.notes import note, progress, warn
from genefloor.parallel import ordered_map, thread_count
from genefloor.queries.calls import require_any_called
from genefloor.queries.regions import chosen_set, export_targets
from genefloor.resource.opening import open_for_building
from genefloor.resource.store import StoreLike

SHORT_READ = 60
K, SHORT_K = 31, 15
SHEET_NAME = "libraries.tsv"
_RECORD = "genefloor.json"
_SCHEMA = pa.schema(
    dict.fromkeys(("library", "status", "path"), pa.string())
    | dict.fromkeys(("k", "n_reads", "n_aligned"), pa.int64())
    | {"reused": pa.bool_(), "message": pa.string()}
)


@dataclass(frozen=True, slots=True)
class _Kallisto:
    """The program, and the targets that it indexes; `key` names their content and its version."""

    program: str
    targets: Path
    key: str
    cache: Path
    threads: int | None

    def index(self, k: int) -> Path:
        path = self.cache / f"{self.key}-k{k}.idx"
        if not path.exists():
            with FileLock(path.with_suffix(".lock")):
                if not path.exists():
                    note(f"Building the index for k = {k}.")
                    with replacing(path) as scratch:
                        _run(self.program, "index", "-k", k, "-i", scratch, self.targets)
        return path


def quantify(
    species: str,
    *,
    sheet: PathLike,
    out: PathLike,
    set: str | None = None,
    index_cache: PathLike | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    store: StoreLike = None,
    release: str | None = None,
) -> pa.Table:
    """Quantify a sheet's FASTQ files into a folder for each library, and return their statuses.

    `out` also gets `libraries.tsv`, the sheet for `call` and `build reference`. A library is
    redone only if its reads, the targets, the settings or kallisto's version have changed.
    """
    libraries, out = read_fastq_sheet(sheet), Path(out).expanduser().absolute()
    if (program := shutil.which("kallisto")) is None:
        raise InputError(
            "kallisto is not on the PATH. Install it with `apt install kallisto`, `brew install "
            "kallisto` or `conda install -c bioconda kallisto`; the PyPI package is unrelated."
        )
    if threads is not None and threads < 1:
        raise InputError(f"--threads is {threads}. Give 1 or more.")
    snapshot = open_for_building(store, release, species)
    region_set = chosen_set(snapshot, species, set)
    snapshot.require("candidates", species)
    note(f"Using {snapshot.title}.")
    cache = Path(index_cache).expanduser().absolute() if index_cache else out / ".indexes"
    for folder in (out, cache):
        folder.mkdir(parents=True, exist_ok=True)
    check_outputs([out / SHEET_NAME], [existing(sheet)])
    if (out / SHEET_NAME).exists() and not any(out.glob(f"*/{_RECORD}")):
        raise InputError(f"{out / SHEET_NAME} was not written by quantify. Give another --out.")
    with tempfile.TemporaryDirectory(prefix=".", dir=out) as scratch:
        export_targets(snapshot, species, targets := Path(scratch, "targets.fa"), region_set)
        version = re.sub(r"[^\d.]", "", _run(program, "version"))
        key = f"{sha256_of(targets)[:32]}-kallisto{version}"
        job = partial(_library, _Kallisto(program, targets, key, cache, threads), out)
        results = ordered_map(job, libraries, executor) if executor else map(job, libraries)
        rows = list(progress(results, "Quantifying", len(libraries)))
    require_any_called(rows)
    for row in rows:
        if row["status"] != "ok":
            warn(f"Library {row['library']} failed: {row['message']}")
    listed = [
        {"library": reads.name, "path": f"./{reads.name}/abundance.tsv"} | reads.conditions
        for reads, row in zip(libraries, rows, strict=True)
        if row["status"] == "ok"
    ]
    write_table(pa.Table.from_pylist(listed), out / SHEET_NAME)
    note(f"Wrote {out / SHEET_NAME}; give it to --sheet in the next step.")
    return pa.Table.from_pylist(rows, _SCHEMA)


def _library(kallisto: _Kallisto, out: Path, reads: Reads) -> dict[str, Any]:
    try:
        return {"library": reads.name, "status": "ok"} | _quantified(
            kallisto, out / reads.name, reads
        )
    except InputError as error:
        return {"library": reads.name, "status": "failed", "message": str(error)}


def _quantified(kallisto: _Kallisto, folder: Path, reads: Reads) -> dict[str, Any]:
    k = SHORT_K if min(map(read_length, reads.files)) < SHORT_READ else K
    single = ["--single", "-l", reads.fragment[0], "-s", reads.fragment[1]]
    options = single if len(reads.runs[0]) == 1 else []
    inputs = [kallisto.key, k, options, [sha256_of(path) for path in reads.files]]
    key = hashlib.sha256(msgspec.json.encode(inputs)).hexdigest()
    abundance, record = folder / "abundance.tsv", folder / _RECORD
    with suppress(OSError, KeyError, msgspec.MsgspecError):
        done = msgspec.json.decode(record.read_bytes(), type=dict[str, Any])
        if (done["inputs"], done["abundance"]) == (key, sha256_of(abundance)):
            return done["run"] | {"path": str(abundance), "reused": True}
    if abundance.exists() and not record.exists():
        raise InputError(f"{abundance} was not written by quantify, and is kept. Move it away.")
    check_whole(reads)
    with tempfile.TemporaryDirectory(dir=kallisto.targets.parent) as name:
        scratch = Path(name)
        places = ["-i", kallisto.index(k), "-o", scratch, "-t", kallisto.threads or thread_count()]
        _run(kallisto.program, "quant", "--plaintext", *places, *options, *reads.files)
        # The file is not always JSON: it quotes the command line without escaping it.
        info = dict(re.findall(r'"(n_\w+)": (\d+)', (scratch / "run_info.json").read_text()))
        run = {
            "k": k,
            "n_reads": int(info["n_processed"]),
            "n_aligned": int(info["n_pseudoaligned"]),
        }
        if not run["n_aligned"]:
            raise InputError(f"none of its {run['n_reads']:,} reads aligns. Check the species.")
        done = {"inputs": key, "abundance": sha256_of(scratch / abundance.name), "run": run}
        (scratch / _RECORD).write_bytes(msgspec.json.encode(done))
        folder.mkdir(exist_ok=True)
        for file in (_RECORD, "run_info.json", abundance.name):
            (scratch / file).replace(folder / file)
    return run | {"path": str(abundance), "reused": False}


def _run(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, errors="replace")
    if done.returncode:
        lines = [line.strip() for line in (done.stderr + done.stdout).splitlines() if line.strip()]
        said = [line for line in lines if re.search("(?i)error|warn", line)] or lines[-2:]
        raise InputError(
            f"kallisto {command[1]} ended with status {done.returncode}: {' '.join(said[:3])}. "
            "Check the reads, the species and the free memory."
        )
    return done.stdout
