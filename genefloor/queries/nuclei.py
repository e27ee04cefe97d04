"""The nuclei of HALO exports: classed by their markers, less those that are excluded."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

import numpy as np

from genefloor.arrays import Floats, Integers, Mask
from genefloor.errors import InputError, examples
from genefloor.formats.files import PathLike
from genefloor.formats.halo import Export, inside, open_export, read_rectangles
from genefloor.notes import note, warn
from genefloor.resource.manifest import name_key

UNCLASSED = ("Multi", "Other")


@dataclass(frozen=True, slots=True, kw_only=True)
class Staining:
    """What the channels show. The arguments of `puncta` say what each field means."""

    gene: str
    marker: Mapping[str, str]
    channel: Mapping[str, str]
    min_copies: int = 1
    expressing: str | None = None

    def __post_init__(self) -> None:
        taken = {name.casefold() for name in (*UNCLASSED, "all")}
        if not self.marker or taken & {name.casefold() for name in self.marker}:
            raise InputError(
                "Give each cell type's marker, as in --marker Oligo=MBP. The names Multi, Other "
                "and all are taken."
            )
        genes = {name.casefold() for name in (self.gene, *self.marker.values())}
        if unused := [name for name in self.channel if name.casefold() not in genes]:
            raise InputError(f"--channel names {examples(unused)}, which is no --gene or --marker.")
        if self.min_copies < 1:
            raise InputError(f"--min-copies is {self.min_copies}. Give at least 1.")


@dataclass(frozen=True, slots=True, kw_only=True)
class Nuclei:
    """Arrays over the nuclei. `classes` are positions in `names`; a missing area is NaN."""

    gene: str
    names: list[str]
    classes: Integers
    sections: Integers
    puncta: Floats
    areas: Floats
    is_expressing: Mask


def read_nuclei(
    exports: PathLike | Sequence[PathLike], staining: Staining, exclude: PathLike | None
) -> Nuclei:
    paths = [exports] if isinstance(exports, str | os.PathLike) else exports
    opened = [open_export(path) for path in paths]
    if not opened or len({export.path.resolve() for export in opened}) < len(opened):
        raise InputError("Give at least one export, and each only once.")
    markers = _marker_columns(opened, staining)
    rectangles = {} if exclude is None else read_rectangles(exclude)
    uses: Counter[str] = Counter()
    parts = [_read(*each, staining, rectangles, uses) for each in zip(opened, markers, strict=True)]
    if unused := [sample for sample in rectangles if not uses[sample]]:
        warn(f"{exclude}: no section is named {examples(unused, 9)}, so nothing is excluded there.")
    if shared := [sample for sample in rectangles if uses[sample] > 1]:
        raise InputError(
            f"{exclude}: several sections are named {examples(shared)}. Name each as FILE/REGION "
            "or IMAGE/REGION, without the extension."
        )
    for number, part in enumerate(parts):
        part["sections"] = part["sections"] * len(parts) + number
    arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    if not len(arrays["puncta"]):
        raise InputError("No nucleus is left. Check the exports, and the rectangles of --exclude.")
    arrays["sections"] = np.unique(arrays["sections"], return_inverse=True)[1]
    return Nuclei(gene=staining.gene, names=[*staining.marker, *UNCLASSED], **arrays)


def _marker_columns(exports: list[Export], staining: Staining) -> list[dict[int, str]]:
    """For each export, the column of each class that it stains for."""
    columns: list[dict[int, str]] = [{} for _ in exports]
    for code, (cell_type, gene) in enumerate(staining.marker.items()):
        titles = [each.channel(gene, staining.channel, ("positive", "copies")) for each in exports]
        if not any(titles):
            raise _no_channel(exports[0], gene)
        for export, own, title in zip(exports, columns, titles, strict=True):
            if title is None:
                warn(f"{export.path} has no {gene}, so none of its nuclei counts as {cell_type}.")
            else:
                own[code] = title
    return columns


def _no_channel(export: Export, gene: str) -> InputError:
    return InputError(
        f"{export.path} has no channel for {gene}; its puncta columns are "
        f"{examples(export.copies, 9)}. Name one with --channel '{gene}=COLUMN'."
    )


def _read(
    export: Export,
    markers: dict[int, str],
    staining: Staining,
    rectangles: dict[str, Floats],
    uses: Counter[str],
) -> dict[str, np.ndarray]:
    if (target := export.channel(staining.gene, staining.channel, ("copies",))) is None:
        raise _no_channel(export, staining.gene)
    note(f"{export.path}: puncta from {target!r}; markers from {examples(markers.values(), 12)}.")
    flag, area = staining.expressing or target, export.titled("nucleus area")
    needed = [target, flag, *markers.values(), *(("XMax", "YMax") if rectangles else ())]
    objects = export.read([*needed, area] if area else needed)
    sections, values = objects.sections, objects.values
    if area is None:
        warn(f"{export.path} has no Nucleus Area, so its puncta are not set against size.")
    is_kept = ~np.isnan([values[title] for title in needed]).any(axis=0)
    if not is_kept.all():
        warn(f"{export.path}: dropped {(~is_kept).sum():,} nuclei with missing values.")
    n_complete = is_kept.sum()
    for number, (image, region) in enumerate(objects.places):
        owners = (export.path.name.partition(".")[0], PureWindowsPath(image).stem)
        names = {name_key(n) for n in (region, *owners, *(f"{own}/{region}" for own in owners))}
        for sample in (sample for sample in rectangles if name_key(sample) in names):
            uses[sample] += 1
            is_inside = inside(values["XMax"], values["YMax"], rectangles[sample])
            is_kept &= ~(is_inside & (sections == number))
    if rectangles:
        note(f"{export.path}: excluded {n_complete - is_kept.sum():,} of {n_complete:,} nuclei.")
    multi, other = len(staining.marker), len(staining.marker) + 1
    classes = np.full(len(sections), other)
    for code, title in markers.items():
        is_on = (
            values[title] >= staining.min_copies if title in export.copies else values[title] > 0
        )
        classes[is_on] = np.where(classes[is_on] == other, code, multi)
    arrays = {
        "classes": classes,
        "sections": sections,
        "puncta": values[target],
        "areas": values[area] if area else np.full(len(sections), np.nan),
        "is_expressing": values[flag] > 0,
    }
    return {name: array[is_kept] for name, array in arrays.items()}
