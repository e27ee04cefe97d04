"""Saying what files are, with a release or without."""

from collections.abc import Sequence

import pandas as pd

from genefloor.api.binding import Queries, method, tabular
from genefloor.formats.files import PathLike
from genefloor.queries import inspection
from genefloor.resource.opening import open_for_building, open_snapshot
from genefloor.resource.store import StoreLike


def inspect(
    files: PathLike | Sequence[PathLike],
    *,
    species: str | None = None,
    dataset: str | None = None,
    layer: str | None = None,
    store: StoreLike = None,
    release: str | None = None,
) -> pd.DataFrame:
    """A row for each file: what it is, or its `problem`. Only a match needs a store."""
    snapshot = None
    if species is not None:
        snapshot = open_for_building(store, release, species)
    elif dataset is not None:
        snapshot = open_snapshot(store, release)
    query = tabular(inspection.inspect)
    return query(snapshot, files, species=species, dataset=dataset, layer=layer)


class InspectionQueries(Queries):
    inspect = method(tabular(inspection.inspect))
