"""Building a recipe: reusing the steps that are unchanged, and running the rest side by side."""

import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor, as_completed
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import urlsplit

import msgspec
import pyarrow as pa

from genefloor.builders.recipes.sources import Declared
from genefloor.builders.recipes.steps import SECTIONS, Step, read_recipe
from genefloor.errors import SOME_FAILED, GenefloorError, StoreError, examples, raise_all
from genefloor.executors import WORKER_DIED
from genefloor.formats.files import PathLike
from genefloor.formats.urls import without_credentials
from genefloor.notes import collected_notes, note, warn
from genefloor.resource.build_cache import recall, remember
from genefloor.resource.building import add_to_draft, holding_items
from genefloor.resource.manifest import Item, Source
from genefloor.resource.opening import open_draft
from genefloor.resource.store import Store, StoreLike

_RESULT_SCHEMA = pa.schema(
    {"step": pa.string(), "status": pa.string(), "exit_status": pa.int64(), "message": pa.string()}
)


@dataclass(frozen=True, slots=True)
class _Outcome:
    status: str
    exit_status: int = 0
    message: str | None = None
    notes: list[str] = field(default_factory=list)


def build_recipe(
    recipe: PathLike,
    *,
    dry_run: bool = False,
    mirror: str | None = None,
    executor: Executor | None = None,
    store: StoreLike = None,
) -> pa.Table:
    """Bring the draft up to date with a recipe file, or with `public`; one row for each step.

    A step is `reused`, `built`, `failed`, or `skipped` because one that it needs failed; in a dry
    run, `reused` or `to build`. Problems with the recipe itself are raised together, before any
    work. An interrupted build resumes when it is run again.

    Args:
        mirror: A URL that stands in for the scheme and host of every source's URL.
        executor: Where steps run. Its workers must see the store and the inputs at the same paths.
    """
    local = Store.at(store)
    steps, problems = read_recipe(recipe, open_draft(local))
    raise_all(problems, os.fspath(recipe))
    outcomes: dict[str, _Outcome] = {}
    made: dict[str, Item | None] = {}
    for stage in _stages(steps):
        in_draft, tasks = open_draft(local).items, {}
        for step in stage:
            needed = made.get(step.needs, in_draft.get(step.needs)) if step.needs else None
            made |= dict.fromkeys(step.makes)
            if step.needs and needed is None:
                unmet = _Outcome("skipped", 2, f"It needs {step.needs}, which was not built.")
                outcomes[step.title] = _Outcome("to build") if dry_run else unmet
            elif items := recall(local, step.cache_key(needed)):
                items = _credited(step, items)
                if not dry_run and any(in_draft.get(item.key) != item for item in items):
                    add_to_draft(local, items)
                made |= {item.key: item for item in items}
                outcomes[step.title] = _Outcome("reused")
            elif dry_run:
                outcomes[step.title] = _Outcome("to build")
            else:
                tasks[step.title] = partial(_run, step, step.cache_key(needed), local, mirror)
        outcomes |= dict(_run_all(tasks, executor))
        in_draft = open_draft(local).items
        for step in stage:
            if outcomes[step.title].status == "built":
                made |= {key: in_draft.get(key) for key in step.makes}
    for step in steps:
        item = made[step.makes[0]]
        if item and (failed := item.parameters.get("failed")):
            message = f"It lacks the libraries {examples(failed, 10)}, which failed."
            outcomes[step.title] = _Outcome(outcomes[step.title].status, SOME_FAILED, message)
    rows = [
        {"step": title, "status": o.status, "exit_status": o.exit_status, "message": o.message}
        for title, o in ((step.title, outcomes[step.title]) for step in steps)
    ]
    return pa.Table.from_pylist(rows, _RESULT_SCHEMA)


def _stages(steps: list[Step]) -> Iterator[list[Step]]:
    """Groups of steps that need only what earlier groups make."""
    for kind in dict.fromkeys(section.needs for section in SECTIONS.values()):
        yield [step for step in steps if SECTIONS[step.section].needs == kind]


def _run_all(
    tasks: Mapping[str, Callable[[], _Outcome]], executor: Executor | None
) -> Iterator[tuple[str, _Outcome]]:
    if executor is None:
        for title, task in tasks.items():
            note(f"Building {title}.")
            yield title, _reported(title, task())
        return
    futures = {}
    for title, task in tasks.items():
        try:
            futures[executor.submit(task)] = title
        except BrokenExecutor:
            yield title, _reported(title, _Outcome("failed", StoreError.exit_status, WORKER_DIED))
    for future in as_completed(futures):
        if (error := future.exception()) is not None:
            outcome = _Outcome("failed", StoreError.exit_status, f"{WORKER_DIED} ({error!r})")
        else:
            outcome = future.result()
        for text in outcome.notes:
            note(f"{futures[future]}: {text}")
        yield futures[future], _reported(futures[future], outcome)


def _reported(title: str, outcome: _Outcome) -> _Outcome:
    if outcome.message:
        warn(f"{title} failed: {outcome.message}")
    return outcome


def _run(step: Step, key: str, store: Store, mirror: str | None) -> _Outcome:
    """Run one step to its end, so that it is kept whatever happens to the others."""

    def fetched(source: Declared) -> PathLike:
        if mirror and source.url:
            source = msgspec.structs.replace(
                source, url=mirror.rstrip("/") + urlsplit(source.url).path
            )
        return source.local_path(store)

    with collected_notes() as notes:
        try:
            paths = {
                name: list(map(fetched, given)) if isinstance(given, list) else fetched(given)
                for name, given in step.inputs.items()
            }
            with holding_items() as items:
                SECTIONS[step.section].builder(**step.arguments, **paths, store=store.root)
            remember(store, key, items)
            add_to_draft(store, _credited(step, items))
        except GenefloorError as error:
            return _Outcome("failed", error.exit_status, str(error), notes)
    return _Outcome("built", notes=notes)


def _credited(step: Step, items: list[Item]) -> list[Item]:
    """The items with the recipe's URLs, licences and citations on their sources."""
    by_hash = {source.sha256: source for source in step.sources}
    sheet = step.inputs.get("sheet")

    def credit(source: Source) -> Source:
        given = by_hash.get(source.sha256) or _only(step.inputs.get(source.role, sheet))
        return msgspec.structs.replace(
            source,
            url=without_credentials(given.url) if given.url else source.url,
            licence=given.licence or step.licence or source.licence,
            citation=given.citation or step.citation or source.citation,
        )

    return [msgspec.structs.replace(i, sources=list(map(credit, i.sources))) for i in items]


def _only(given: Declared | list[Declared] | None) -> Declared:
    """The sheet or folder that a source was found through, whose credits it inherits."""
    return given if isinstance(given, Declared) else Declared()
