"""Finding the raw counts of an h5ad file or an AnnData object."""

import re
import warnings
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genefloor.errors import InputError, examples
from genefloor.formats import hdf5
from genefloor.formats.cells import CellMatrix, CountBlock, LayerError, are_not_counts
from genefloor.formats.features import cell_matrix
from genefloor.notes import note

_SAMPLED_VALUES = 200_000


def h5ad_matrix(path: Path, file: h5py.File, layer: str | None) -> CellMatrix:
    """`layer` is `X`, `raw` or a layer's name; by default, wherever the counts are."""
    raw = "raw." if "raw.X" in file else "raw/"  # anndata wrote the dot before 0.7.
    places = _places(file.get("X"), file.get(f"{raw}X"), file.get("layers", {}))
    place = _find_counts(path, places, layer)
    node, cells = places[place], _read_frame(path, file["obs"])
    genes = _read_frame(path, file[f"{raw}var" if place == "raw" else "var"])
    is_dense = isinstance(node, h5py.Dataset)
    shape = node.shape if is_dense else node.attrs.get("shape", node.attrs.get("h5sparse_shape"))
    if tuple(shape) != (len(cells), len(genes)):
        raise ValueError(f"{place} does not fit its {len(cells):,} cells and {len(genes):,} genes")

    def blocks(block_values: int, scratch: Path) -> Iterator[CountBlock]:
        with hdf5.decoding(path):
            if is_dense:
                yield from hdf5.dense_blocks(node, block_values)
            elif "csc" in str(node.attrs.get("encoding-type", node.attrs.get("h5sparse_format"))):
                yield from hdf5.gene_major_blocks(
                    node, (len(cells), len(genes)), block_values, scratch
                )
            else:
                yield from hdf5.cell_major_blocks(node, block_values)

    matrix = cell_matrix(f"{path} ({place})", "h5ad", genes, cells, blocks, (path,))
    return _without_duplicates(matrix, file.get("uns", ()))


def anndata_matrix(data: Any, layer: str | None) -> CellMatrix:
    """An AnnData object, in memory or backed by its file."""
    source = "The AnnData object"
    if not hasattr(data, "obs"):
        raise InputError(f"The matrix is a {type(data).__name__}. Give a path or an AnnData.")
    places = _places(data.X, None if data.raw is None else data.raw.X, data.layers)
    place = _find_counts(source, places, layer)
    counts, genes = places[place], data.raw.var if place == "raw" else data.var
    if getattr(counts, "format", None) == "csc":
        counts = counts[:].tocsr()

    def blocks(block_values: int, scratch: Path) -> Iterator[CountBlock]:
        step = max(1, block_values // max(1, len(genes)))
        for start in range(0, len(data.obs), step):
            yield CountBlock.of(start, counts[start : start + step])

    matrix = cell_matrix(f"{source} ({place})", "AnnData", genes, data.obs, blocks)
    return _without_duplicates(matrix, data.uns)


def _places(main: Any, raw: Any, layers: Mapping[str, Any]) -> dict[str, Any]:
    places = {"X": main, "raw": raw}
    for name in filter(None, layers):
        places[f"layers/{name}" if name in places else name] = layers[name]
    return {name: node for name, node in places.items() if node is not None}


def _without_duplicates(matrix: CellMatrix, about: Container[str]) -> CellMatrix:
    """The Census holds a cell once for each data set that reuses it, and marks one as primary."""
    cells = matrix.cells
    # A file from CELLxGENE's portal is one data set, so none of its cells is there twice.
    is_pooled = cells["dataset_id"].nunique() > 1 if "dataset_id" in cells else "title" not in about
    if "is_primary_data" not in cells or not is_pooled:
        return matrix
    note(
        f"{matrix.source} may pool several data sets. A gene that one of them did not measure is "
        "zero in all of its cells."
    )
    is_copy = (cells["is_primary_data"].astype(str).str.lower() == "false").to_numpy(bool)
    if is_copy.all() or not is_copy.any():
        return matrix
    note(f"{is_copy.sum():,} cells are duplicates by is_primary_data, and count as unlabelled.")
    return replace(matrix, is_duplicate=is_copy)


def _read_frame(path: Path, node: h5py.Group | h5py.Dataset) -> pd.DataFrame:
    from anndata.io import read_elem

    if isinstance(node, h5py.Dataset):
        return _compound_frame(node)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # anndata warns of each element in an older encoding.
            return pd.DataFrame(read_elem(node))
    except Exception as error:  # The error for an unknown encoding has no public class.
        raise InputError(
            f"{path}: {node.name} is corrupt, or in an encoding that this anndata cannot read "
            f"({error}). Save the file again, or upgrade anndata."
        ) from None


def _compound_frame(node: h5py.Dataset) -> pd.DataFrame:
    """Before anndata 0.7: the index is the first field, and categories are kept in `uns`."""
    rows = node[()]
    frame = pd.DataFrame({name: rows[name] for name in rows.dtype.names if rows[name].ndim == 1})
    for name in frame:
        if (categories := node.file.get(f"uns/{name}_categories")) is not None:
            frame[name] = pd.Categorical.from_codes(frame[name], pd.Index(hdf5.values(categories)))
    return frame.set_index(frame.columns[0])


def _find_counts(path: object, places: dict[str, Any], layer: str | None) -> str:
    if layer is not None:
        spellings = (layer, layer.removeprefix("layers/"), re.sub(r"^raw[./]X$", "raw", layer))
        if (found := next((n for n in (*spellings, f"layers/{layer}") if n in places), "")) == "":
            raise InputError(f"{path} has no {layer!r}. Choose from {examples(places, 20)}.")
        return found
    samples = {name: _sample(node) for name, node in places.items()}
    # Some writers fill X with zeros when the values are in a layer.
    samples = {name: sample for name, sample in samples.items() if sample.size} or samples
    fitting = [name for name, sample in samples.items() if not are_not_counts(sample).any()]
    if not fitting:
        holdings = "; ".join(
            f"{name} holds values such as {sample[are_not_counts(sample)][0]:.4g}"
            for name, sample in samples.items()
        )
        raise LayerError(
            f"{path} has no raw counts ({holdings or 'it has no matrix'}): logged, normalised or "
            "scaled values cannot be used. Put the counts in X or a layer, rounded if estimates.",
            next(iter(samples), "X"),
        )
    n_genes = {name: _n_genes(places[name]) for name in fitting}
    chosen = max(fitting, key=n_genes.__getitem__)
    # Where raw has more genes, it differs from the others without contradicting them.
    rivals = [name for name in fitting if n_genes[name] == n_genes[chosen]]
    if not all(_agree(samples[name], samples[chosen]) for name in rivals):
        raise LayerError(
            f"{path} has different counts in {examples(rivals, 20)}. Choose one with --layer.",
            chosen,
        )
    if len(places) > 1:
        note(f"{path}: using the counts in {chosen} ({n_genes[chosen]:,} genes).")
    return chosen


def _agree(first: NDArray[Any], second: NDArray[Any]) -> bool:
    """Whether two samples can be of one matrix, whose values may be stored in another order."""
    size = min(len(first), len(second))
    return np.array_equal(np.sort(first), np.sort(second)) or (
        size > _SAMPLED_VALUES // 20 and np.array_equal(first[:size], second[:size])
    )


def _n_genes(node: Any) -> int:
    if isinstance(node, h5py.Group):
        return int(node.attrs.get("shape", node.attrs.get("h5sparse_shape"))[1])
    return node.shape[1]


def _sample(node: Any) -> NDArray[Any]:
    """The first stored values that are not zero."""
    if isinstance(node, h5py.Group):
        values = node["data"][: 2 * _SAMPLED_VALUES]
    else:
        values = CountBlock.of(
            0, node[: max(1, 20 * _SAMPLED_VALUES // max(1, node.shape[1]))]
        ).counts
    return values[values != 0][:_SAMPLED_VALUES]
