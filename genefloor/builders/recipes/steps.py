"""Reading a recipe into checked steps.

Each `[[section]]` is one call of a builder, and its keys are that builder's arguments, so the
builders' signatures are the recipe's schema.
"""

import hashlib
import inspect
import os
import sys
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path
from typing import Any, get_args, get_origin

import msgspec

from genefloor.builders.candidates import build_candidates
from genefloor.builders.dataset import build_dataset
from genefloor.builders.imported_reference import import_bgee, import_reference
from genefloor.builders.imported_tregs import import_tregs
from genefloor.builders.recipes.sources import Declared, content_hash, declared
from genefloor.builders.reference import build_reference
from genefloor.builders.stored_calls import build_calls
from genefloor.errors import InputError
from genefloor.formats.files import PathLike, existing, text_lines
from genefloor.formats.libraries import find_libraries
from genefloor.resource.manifest import Item, item_key
from genefloor.resource.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Section:
    """A builder, the kind of item that it makes, and the kind that it needs for that name."""

    builder: Callable[..., object]
    makes: str
    needs: str | None = None


SECTIONS = {
    "candidates": Section(build_candidates, "candidates"),
    "import_reference": Section(import_reference, "candidates"),
    "import_bgee": Section(import_bgee, "candidates"),
    "dataset": Section(build_dataset, "dataset"),
    "import_tregs": Section(import_tregs, "dataset"),
    "reference": Section(build_reference, "reference", needs="candidates"),
    "calls": Section(build_calls, "calls", needs="reference"),
}
_NOT_FOR_RECIPES = {"store", "executor"}


@dataclass(slots=True, kw_only=True)
class Step:
    """One call of a builder.

    Attributes:
        inputs: The arguments that are files.
        libraries: The name, conditions, column and hash of each library that is read.
        licence: With `citation`, holds for each source that declares none of its own.
    """

    section: str
    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, Declared | list[Declared]] = field(default_factory=dict)
    libraries: list[tuple[str, dict[str, str], str | None, str]] = field(default_factory=list)
    licence: str | None = None
    citation: str | None = None

    @property
    def title(self) -> str:
        return f"{self.section} {self.name}"

    @property
    def makes(self) -> list[str]:
        kinds = [SECTIONS[self.section].makes]
        is_import = self.section in {"import_reference", "import_bgee"}
        kinds += ["reference"] * (is_import and not self.arguments.get("candidates"))
        return [item_key(kind, self.name) for kind in kinds]

    @property
    def needs(self) -> str | None:
        kind = SECTIONS[self.section].needs
        return item_key(kind, self.name) if kind else None

    @property
    def sources(self) -> list[Declared]:
        groups = (given if isinstance(given, list) else [given] for given in self.inputs.values())
        return [source for group in groups for source in group]

    def cache_key(self, needed: Item | None) -> str:
        """A hash of everything that decides the step's tables. Credits and folders do not."""
        builder = SECTIONS[self.section].builder
        parameters = inspect.signature(builder).parameters.values()
        defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
        hashes = {
            name: [source.sha256 for source in (given if isinstance(given, list) else [given])]
            for name, given in self.inputs.items()
            if name != "sheet"  # It counts through `libraries`, which holds no paths.
        }
        facts = [
            self.section,
            sys.modules[builder.__module__].METHOD_VERSION,
            defaults | self.arguments | hashes,
            self.libraries,
            [Path(s.url).name for s in self.sources if s.url],
            needed and [needed.fingerprint, needed.built_on],
        ]
        return hashlib.sha256(msgspec.json.encode(facts, order="sorted")).hexdigest()


def read_recipe(recipe: PathLike, draft: Snapshot) -> tuple[list[Step], list[str]]:
    """A recipe's steps and all its problems. `public` is the recipe that ships with genefloor."""
    is_public = os.fspath(recipe) == "public"
    path = Path(str(files(__package__) / "public.toml")) if is_public else existing(recipe)
    try:
        document = tomllib.loads("".join(text_lines(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    steps, problems = [], []
    for section, tables in document.items():
        if section not in SECTIONS:
            problems.append(f"there is no section [[{section}]]. Use {', '.join(SECTIONS)}.")
            continue
        for number, table in enumerate(tables if isinstance(tables, list) else [tables], 1):
            if isinstance(table, dict):
                steps.append(_read_step(section, number, table, path.parent, problems))
            else:
                problems.append(f"{section} must be written as a [[{section}]] section.")
    if not document:
        problems.append(f"it has no steps. Add a section: {', '.join(SECTIONS)}.")
    return steps, problems + list(_order_problems(steps, draft))


def _read_step(
    section: str, number: int, table: dict[str, Any], folder: Path, problems: list[str]
) -> Step:
    signature = inspect.signature(SECTIONS[section].builder)
    parameters = {n: p for n, p in signature.parameters.items() if n not in _NOT_FOR_RECIPES}
    step = Step(section=section, name=str(table.get(next(iter(parameters)), f"number {number}")))
    found = [
        f"{name} is missing"
        for name, parameter in parameters.items()
        if parameter.default is parameter.empty and name not in table
    ]
    for key, value in table.items():
        try:
            if key in {"licence", "citation"}:
                setattr(step, key, msgspec.convert(value, str))
            elif key not in parameters:
                guess = get_close_matches(key, [*parameters, "licence", "citation"], 1)
                found.append(f"there is no key {key!r}" + "".join(f"; use {g!r}" for g in guess))
            elif not _takes_files(annotation := parameters[key].annotation):
                step.arguments[key] = msgspec.convert(value, annotation)
            elif isinstance(value, list) and _takes_several(annotation):
                step.inputs[key] = list(_each_declared(key, value, folder, found))
            else:
                source = declared(value, folder)
                step.inputs[key] = [source] if _takes_several(annotation) else source
        except (InputError, msgspec.ValidationError) as error:
            found.append(f"{key}: {error}")
    if not found:
        found += _list_libraries(step, takes_libraries="sheet" in parameters)
    problems += [f"{step.title}: {problem.rstrip('.')}." for problem in found]
    return step


def _each_declared(
    key: str, values: list[object], folder: Path, problems: list[str]
) -> Iterator[Declared]:
    for value in values:
        try:
            yield declared(value, folder)
        except (InputError, msgspec.ValidationError) as error:
            problems.append(f"{key}: {error}")


def _takes_files(annotation: object) -> bool:
    if isinstance(annotation, str):  # An alias that is quoted to spare an import.
        return "PathLike" in annotation
    return get_origin(annotation) is os.PathLike or any(map(_takes_files, get_args(annotation)))


def _takes_several(annotation: object) -> bool:
    options = (annotation, *get_args(annotation))
    return any(get_origin(option) is Sequence for option in options)


def _list_libraries(step: Step, takes_libraries: bool) -> list[str]:
    """Hash the libraries behind a sheet or a list of folders, and return any problem with them."""
    if not takes_libraries:
        return []
    sheet, given = step.inputs.get("sheet"), step.inputs.get("libraries")
    listed = given if isinstance(given, list) else []
    if isinstance(sheet, Declared) and sheet.url:
        return ["a sheet must be a local file, since its paths are relative to it"]
    paths = [source.path for source in listed if source.path]
    if listed and not paths and sheet is None:
        return []
    try:
        libraries = find_libraries(paths, sheet.path if isinstance(sheet, Declared) else None)
    except InputError as error:
        return [str(error)]
    hashes = {path: content_hash(path) for path in {library.path for library in libraries}}
    step.libraries = [(lib.name, lib.conditions, lib.column, hashes[lib.path]) for lib in libraries]
    return []


def _order_problems(steps: list[Step], draft: Snapshot) -> Iterator[str]:
    made = Counter(key for step in steps for key in step.makes)
    for key, count in made.items():
        if count > 1:
            yield f"{count} steps make {key}. Keep one."
    for step in steps:
        if step.needs and step.needs not in made and step.needs not in draft.items:
            yield f"{step.title}: it needs {step.needs}, which no step makes and the draft lacks."
