"""Loom files, whose matrix is dense with a row for each gene."""

from collections.abc import Iterator
from pathlib import Path

import h5py
import pandas as pd

from genefloor.errors import InputError, examples
from genefloor.formats import hdf5
from genefloor.formats.cells import CellMatrix, CountBlock, are_not_counts
from genefloor.formats.features import cell_matrix
from genefloor.notes import note

_GENE_NAMES = ("Accession", "var_names", "Gene", "gene_name", "Name", "id")
_CELL_NAMES = ("CellID", "obs_names", "cell_id", "cell_names", "_index")


def loom_matrix(path: Path, file: h5py.File, layer: str | None) -> CellMatrix:
    places = {"matrix": file["matrix"], **file.get("layers", {})}
    if (place := layer or _default_place(path, places)) not in places:
        raise InputError(f"{path} has no {layer!r}. Choose from {examples(places, 20)}.")
    n_genes, n_cells = places[place].shape
    genes = _attributes(file["row_attrs"], n_genes, _GENE_NAMES)
    cells = _attributes(file["col_attrs"], n_cells, _CELL_NAMES)
    if isinstance(genes.index, pd.RangeIndex):
        raise InputError(f"{path} does not name its genes. Add the row attribute Gene.")

    def blocks(block_values: int, scratch: Path) -> Iterator[CountBlock]:
        with hdf5.decoding(path):
            yield from hdf5.dense_blocks(places[place], block_values, cell_axis=1)

    return cell_matrix(f"{path} ({place})", "loom", genes, cells, blocks, (path,))


def _default_place(path: Path, places: dict[str, h5py.Dataset]) -> str:
    """The main matrix, unless it has been normalised and a layer keeps the counts."""
    if "counts" in places and are_not_counts(places["matrix"][:2_000, :500]).any():
        note(f"{path}: using the counts in the layer `counts`.")
        return "counts"
    return "matrix"


def _attributes(group: h5py.Group, length: int, name_columns: tuple[str, ...]) -> pd.DataFrame:
    columns = {
        title: hdf5.values(node)
        for title, node in group.items()
        if isinstance(node, h5py.Dataset) and node.size == length
    }
    frame = pd.DataFrame(columns, pd.RangeIndex(length))
    names = next((title for title in name_columns if title in columns), None)
    return frame if names is None else frame.set_index(names, drop=False)
