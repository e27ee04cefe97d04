"""The sets of cells that are ranked: the whole data set, each region and each condition."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from genefloor.builders.atlas import SMALL_TYPE, Atlas
from genefloor.errors import examples
from genefloor.methods.grouping import Grouping
from genefloor.notes import note, warn
from genefloor.resource.manifest import name_key
from genefloor.resource.tables.datasets import WHOLE

# Subsets share passes over the matrix until they hold this many sums, of about 20 bytes each.
_SUMS_AT_ONCE = 10_000_000


@dataclass(frozen=True, slots=True)
class Subset:
    """Cells by the `types` in which they are ranked and the `groups` in which zeros are counted."""

    name: str
    kind: str
    types: Grouping
    groups: Grouping


def whole(atlas: Atlas, rare_cells: int) -> Subset:
    types = atlas.cell_types
    if "region" not in atlas.labels:
        return Subset(WHOLE, WHOLE, types, types)
    groups = types.split_by(atlas.labels["region"], rare_cells)
    if rare := [name for name, n in zip(types.names, types.sizes, strict=True) if n <= rare_cells]:
        note(f"Types of up to {rare_cells} cells are pooled over regions: {examples(rare, 20)}.")
    sizes = zip(groups.names, groups.sizes, strict=True)
    if small := [name for name, n in sizes if n < SMALL_TYPE and name not in rare]:
        warn(f"Groups of under {SMALL_TYPE} cells also filter the genes: {examples(small, 20)}.")
    return Subset(WHOLE, WHOLE, types, groups)


def parts(atlas: Atlas) -> Iterator[Subset]:
    """Each region and condition, named by its label, or `kind=label` if that is taken."""
    kinds = {kind: atlas.labels[kind] for kind in ("region", "condition") if kind in atlas.labels}
    uses = Counter([WHOLE, *(name_key(name) for each in kinds.values() for name in each.names)])
    for kind, labels in kinds.items():
        if len(labels.names) < 2:
            note(f"All the cells have one {kind}, so it is not ranked apart.")
            continue
        for code, label in enumerate(labels.names):
            name = label if uses[name_key(label)] == 1 else f"{kind}={label}"
            types = atlas.cell_types.among(labels.codes == code)
            if lonely := [own for own, n in zip(types.names, types.sizes, strict=True) if n == 1]:
                warn(f"{name}: excluded the types of one cell: {examples(lonely, 20)}.")
                types = types.among((types.sizes > 1)[types.codes])
            if types.names:
                yield Subset(name, kind, types, types)


def batches(atlas: Atlas, rare_cells: int) -> Iterator[list[Subset]]:
    """Every subset, the whole first, in lists whose sums fit in memory together."""
    batch = [whole(atlas, rare_cells)]
    for subset in parts(atlas):
        n_groups = sum(len(each.groups.names) for each in (*batch, subset))
        if n_groups * len(atlas.gene_ids) + len(batch) * len(atlas.totals) > _SUMS_AT_ONCE:
            yield batch
            batch = []
        batch.append(subset)
    yield batch
