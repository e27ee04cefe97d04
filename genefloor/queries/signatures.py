"""Reading a data set's stored summaries back into arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefloor.arrays import Integers
from genefloor.errors import InputError
from genefloor.formats.identifiers import positions_in
from genefloor.methods.signature import PROFILE_ARRAYS, SIGNATURE_ARRAYS, DonorProfile, Signature
from genefloor.resource.manifest import Item
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.cell_types import (
    CELL_TYPES,
    COMPOSITIONS,
    DONOR_EXPRESSION,
    MARKERS,
    TYPE_EXPRESSION,
)


@dataclass(frozen=True, kw_only=True)
class Reference:
    """A signature with the names of its types, donors and genes."""

    name: str
    types: list[str]
    donors: list[str]
    gene_ids: pa.Array
    symbols: pa.Array
    listed_ids: pa.Array
    signature: Signature

    @cached_property
    def gene_names(self) -> pa.Array:
        return pc.coalesce(self.symbols, self.gene_ids)

    @cached_property
    def name_order(self) -> Integers:
        """Each gene's place when sorted by name, then by id."""
        names = pa.table({"name": self.gene_names, "id": self.gene_ids})
        return np.argsort(pc.sort_indices(names, [("name", "ascending"), ("id", "ascending")]))

    @property
    def one_donor_types(self) -> list[str]:
        return [self.types[k] for k in np.flatnonzero(self.signature.donors_per_type == 1)]

    def of_types(self, types: list[str]) -> Self:
        positions = np.array([self.types.index(name) for name in types], int)
        return replace(self, types=types, signature=self.signature.of_types(positions))


def summarised(snapshot: Snapshot, dataset: str) -> Item:
    """The data set's item, if it was built with its summaries."""
    item = snapshot.require("dataset", dataset)
    if TYPE_EXPRESSION.name not in item.tables:
        raise InputError(
            f"The data set {item.name!r} has no markers or signature: it holds only TREGs, as an "
            "imported ranking or a build with --only does. Run `genefloor build dataset` "
            "on its matrix without --only."
        )
    return item


def load_reference(snapshot: Snapshot, dataset: str) -> Reference:
    item = summarised(snapshot, dataset)
    groups = snapshot.read(COMPOSITIONS, item)
    types, donors = (sorted(set(groups[name].to_pylist())) for name in ("cell_type", "donor"))
    if len(types) < 2:
        raise InputError(
            f"The data set {item.name!r} has one cell type, {types[0]!r}. Markers and "
            "deconvolution need at least 2: build it with finer labels in --cell-type."
        )
    pairs = _codes(groups["cell_type"], types), _codes(groups["donor"], donors)
    n_cells, totals = np.zeros((2, len(types), len(donors)))
    n_cells[pairs], totals[pairs] = groups["n_cells"], groups["total_counts"]
    rows = snapshot.read(
        TYPE_EXPRESSION, item, ["gene_id", "symbol", "listed_id", *SIGNATURE_ARRAYS]
    )
    arrays = {name: rows[name].to_numpy().reshape(len(types), -1) for name in SIGNATURE_ARRAYS}
    genes = rows.slice(0, len(rows) // len(types))
    return Reference(
        name=item.name,
        types=types,
        donors=donors,
        gene_ids=genes["gene_id"].combine_chunks(),
        symbols=genes["symbol"].combine_chunks(),
        listed_ids=genes["listed_id"].combine_chunks(),
        signature=Signature(n_cells=n_cells.astype(np.int64), totals=totals, **arrays),
    )


def load_donors(
    snapshot: Snapshot, reference: Reference
) -> tuple[Integers, dict[str, DonorProfile]]:
    """The genes that are stored by donor, and each stored donor's profile over them."""
    rows = snapshot.read(DONOR_EXPRESSION, snapshot.require("dataset", reference.name))
    genes, columns = np.unique(positions_in(rows["gene_id"], reference.gene_ids), False, True)
    types, donors = _codes(rows["cell_type"], reference.types), rows["donor"]
    donor_codes, profiles = _codes(donors, reference.donors), {}
    for donor in np.unique(donor_codes):
        own, n_cells = donor_codes == donor, reference.signature.n_cells[:, donor]
        present = np.flatnonzero(n_cells)
        arrays = {name: np.zeros((len(present), len(genes))) for name in PROFILE_ARRAYS}
        for name, values in arrays.items():
            values[np.searchsorted(present, types[own]), columns[own]] = rows[name].to_numpy()[own]
        totals = reference.signature.totals[present, donor]
        profiles[reference.donors[donor]] = DonorProfile(
            types=present, n_cells=n_cells[present], totals=totals, **arrays
        )
    return genes, profiles


def cell_types(snapshot: Snapshot, dataset: str) -> pa.Table:
    """A data set's cell types: their cells, donors, RNA content and number of stored markers."""
    item = summarised(snapshot, dataset)
    types = snapshot.read(CELL_TYPES, item)
    marked = _codes(snapshot.read(MARKERS, item)["cell_type"], types["cell_type"].to_pylist())
    return types.append_column("n_markers", pa.array(np.bincount(marked, minlength=len(types))))


def _codes(labels: pa.ChunkedArray, names: list[str]) -> Integers:
    return positions_in(labels, pa.array(names, pa.string()))
