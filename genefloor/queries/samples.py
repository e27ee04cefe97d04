"""A data set's stored sample of cells."""

import io
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from isal import igzip

from genefloor.arrays import Floats, Integers
from genefloor.errors import InputError
from genefloor.methods.grouping import Grouping
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.datasets import SAMPLE_CELLS, SAMPLE_COUNTS, SAMPLE_GENES


@dataclass(frozen=True, slots=True, kw_only=True)
class Sample:
    """`counts` has a row for each of `genes` and a column for each cell."""

    genes: pa.Table
    counts: Integers
    totals: Floats
    types: Grouping
    donors: Grouping | None


def has_sample(snapshot: Snapshot, dataset: str) -> bool:
    return SAMPLE_COUNTS in snapshot.require("dataset", dataset).files


def load_sample(snapshot: Snapshot, dataset: str) -> Sample:
    item = snapshot.require("dataset", dataset)
    if not has_sample(snapshot, dataset):
        raise InputError(
            f"{item.name} has no sample of cells: it is an imported ranking, or was built with "
            "--only ranks. Use a data set built from a matrix without that option."
        )
    cells = snapshot.read(SAMPLE_CELLS, item)
    return Sample(
        genes=snapshot.read(SAMPLE_GENES, item),
        counts=np.load(io.BytesIO(igzip.decompress(snapshot.content(item.files[SAMPLE_COUNTS])))),
        totals=np.array(cells["total"], float),
        types=_grouping(cells["cell_type"]),
        donors=None if cells["donor"].null_count else _grouping(cells["donor"]),
    )


def _grouping(labels: pa.ChunkedArray) -> Grouping:
    names, codes = np.unique(labels.to_pylist(), return_inverse=True)
    return Grouping(codes, names.tolist())
