"""Running one task on each of a species' libraries, in threads or in other processes."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TypeVar

from genefloor.formats.libraries import Library
from genefloor.notes import collected_notes, note, progress, quietly
from genefloor.parallel import ordered_map
from genefloor.queries.targets import Targets
from genefloor.resource.manifest import Item, Part
from genefloor.resource.snapshot import Snapshot

R = TypeVar("R")


class Batch:
    """A species' targets, and where the work on its libraries runs."""

    def __init__(
        self, snapshot: Snapshot, species: str, region_set: str, executor: Executor | None = None
    ) -> None:
        self.targets = snapshot.cached(Targets, species, region_set)
        self.executor, self._snapshot = executor, snapshot

    def map(
        self, task: Callable[[Targets, Library], R], libraries: Sequence[Library], label: str = ""
    ) -> Iterator[R]:
        """Yield each library's result in order. With a `label`, show a progress bar."""
        if self.executor is None:
            results = ordered_map(partial(task, self.targets), libraries)
        else:
            results = self._from_workers(task, libraries)
        yield from progress(results, label, len(libraries)) if label else results

    def _from_workers(
        self, task: Callable[[Targets, Library], R], libraries: Sequence[Library]
    ) -> Iterator[R]:
        # A cluster's workers have working folders of their own.
        placed = (replace(library, path=library.path.absolute()) for library in libraries)
        job = partial(_in_worker, task, self._stored)
        for result, notes in ordered_map(job, placed, self.executor):
            for text in notes:
                note(text)
            yield result

    @cached_property
    def _stored(self) -> "_StoredTargets":
        species, region_set = self.targets.species, self.targets.region_set
        kinds = ["candidates", "reference"] if region_set == "reference" else ["candidates"]
        items = [self._snapshot.require(kind, species) for kind in kinds]
        paths = {
            part: self._snapshot.locate(part).absolute()
            for item in items
            for part in item.tables.values()
        }
        return _StoredTargets(species, region_set, tuple(paths.items()), items)


@dataclass(frozen=True, slots=True)
class _StoredTargets:
    """Where a worker reads the targets, once. Sent whole, they would outweigh each task."""

    species: str
    region_set: str
    paths: tuple[tuple[Part, Path], ...]
    items: list[Item] = field(compare=False)


@lru_cache(maxsize=1)
def _opened(stored: _StoredTargets) -> Targets:
    items = {item.key: item for item in stored.items}
    snapshot = Snapshot(store="", name="", items=items, locate=dict(stored.paths).__getitem__)
    return Targets(snapshot, stored.species, stored.region_set)


def _in_worker(
    task: Callable[[Targets, Library], R], stored: _StoredTargets, library: Library
) -> tuple[R, list[str]]:
    """The result and its notes, which the parent prints."""

    def run() -> tuple[R, list[str]]:
        with collected_notes() as notes:
            return task(_opened(stored), library), notes

    return quietly(run)
