"""A feature to time through each interface, beside its peer and the cost of reading its input."""

import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from benchmarks.measure import GENEFLOOR, Cost, measure, measure_statement, succeeds
from benchmarks.serving import measure_request, server

PEERS = Path(__file__).with_name("peers")
_LONG_SECONDS = 8


@dataclass(frozen=True, slots=True)
class Peer:
    """Another program's way to the same result.

    Attributes:
        probe: A command that succeeds if the peer is installed.
        check: Raises unless the peer's output and that of our command agree.
        times: How many runs of the peer our one run stands for.
    """

    name: str
    command: Sequence[object]
    probe: tuple[str, ...]
    check: Callable[[], None]
    times: int = 1


def r_peer(
    name: str, packages: str, script: str, check: Callable[[], None], times: int = 1
) -> Peer:
    """`script` is the name of a file in peers/, with its arguments."""
    file, *arguments = shlex.split(script)
    loading = "; ".join(f"library({package})" for package in packages.split())
    return Peer(
        name, ("Rscript", PEERS / file, *arguments), ("Rscript", "-e", loading), check, times
    )


@dataclass(frozen=True, slots=True)
class Job:
    """Paths are relative to the workload's folder.

    Attributes:
        cli: The arguments of `genefloor`.
        python: A statement, which may use `genefloor` and the open `release`.
        reads: The arguments of `benchmarks.reading`.
        http: A route under /v1, to which `uploads` are posted by field.
        reset: Undoes a run, where a second one would find nothing to do.
    """

    name: str
    cli: str
    python: str | None = None
    reads: str | None = None
    peers: Sequence[Peer] = ()
    http: str | None = None
    uploads: dict[str, str] = field(default_factory=dict)
    reset: Callable[[], object] = lambda: None


def timings(job: Job, with_peers: bool) -> Iterator[tuple[str, Cost | None]]:
    """Each interface's cost, the reader's and the peers'; None for a peer that is missing."""

    def ours(run: Callable[[], Cost]) -> Cost:
        job.reset()
        return run()

    command = partial(ours, partial(measure, [GENEFLOOR, *shlex.split(job.cli)]))
    # The first run compiles the kernels, fills the disk cache and gives the result to check.
    # It counts only if it is long.
    first = command()
    repeats = 5 if first.wall_s < 2 else 3 if first.wall_s < _LONG_SECONDS else 1
    for peer in job.peers if with_peers else ():
        cost = None
        if _is_installed(peer.probe):
            cost = _peer_cost(Path.cwd(), tuple(peer.command))
            peer.check()
            cost = Cost(cost.wall_s * peer.times, cost.cpu_s * peer.times, cost.peak_mib)
        yield f"peer {peer.name}", cost
    yield "cli", _median(command, repeats) if repeats > 1 else first
    if job.python:
        yield (
            "python",
            _median(partial(ours, partial(measure_statement, job.python)), min(repeats, 3)),
        )
    if job.http:
        with server(Path("store")) as running:
            request = partial(measure_request, *running, job.http, job.uploads)
            yield "http, first", request()
            yield "http", _median(request, min(repeats, 3))
    if job.reads:
        reading = [sys.executable, Path(__file__).with_name("reading.py"), *job.reads.split()]
        yield "read", _median(partial(measure, reading), min(repeats, 3))


def _median(run: Callable[[], Cost], repeats: int) -> Cost:
    return sorted((run() for _ in range(repeats)), key=lambda cost: cost.wall_s)[repeats // 2]


@cache
def _is_installed(probe: tuple[str, ...]) -> bool:
    return succeeds(*probe)


@cache
def _peer_cost(folder: Path, command: tuple[object, ...]) -> Cost:
    """Jobs of one folder can share a run of a peer."""
    return measure(command)
