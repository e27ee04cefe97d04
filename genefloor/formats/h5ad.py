"""Finding the raw counts of an h5ad file or an AnnData object."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genefloor.errors import InputError, examples
from genefloor.formats import hdf5
from genefloor.formats.cells import CellMatrix, CountBlock, are_not_counts, gene_names
from genefloor.notes import note

_SAMPLED_VALUES = 200_000


def h5ad_matrix(path: Path, file: h5py.File, layer: str | None) -> CellMatrix:
    """`layer` is `X`, `raw` or a layer's name; by default, wherever the counts are."""
    places = {"X": file.get("X"), "raw": file.get("raw/X"), **file.get("layers", {})}
    place = _find_counts(path, {name: node for name, node in places.items() if node}, layer)
    node, cells = places[place], _read_frame(file["obs"])
    genes = _read_frame(file["raw/var" if place == "raw" else "var"])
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

    gene_ids, symbols = gene_names(path, genes)
    return CellMatrix(
        source=f"{path} ({place})",
        files=(path,),
        gene_ids=gene_ids,
        symbols=symbols,
        cells=cells,
        blocks=blocks,
        only_variable_genes=_are_all_variable(genes),
    )


def anndata_matrix(data: Any, layer: str | None) -> CellMatrix:
    """An AnnData object, in memory or backed by its file."""
    source = "The AnnData object"
    if not hasattr(data, "obs"):
        raise InputError(f"The matrix is a {type(data).__name__}. Give a path or an AnnData.")
    places = {"X": data.X, "raw": None if data.raw is None else data.raw.X}
    places |= {name: node for name, node in data.layers.items() if name is not None}
    place = _find_counts(source, {k: v for k, v in places.items() if v is not None}, layer)
    counts, genes = places[place], data.raw.var if place == "raw" else data.var
    if getattr(counts, "format", None) == "csc":
        counts = counts[:].tocsr()

    def blocks(block_values: int, scratch: Path) -> Iterator[CountBlock]:
        step = max(1, block_values // len(genes))
        for start in range(0, len(data.obs), step):
            yield CountBlock.of(start, counts[start : start + step])

    gene_ids, symbols = gene_names(source, genes)
    return CellMatrix(
        source=f"{source} ({place})",
        gene_ids=gene_ids,
        symbols=symbols,
        cells=data.obs,
        blocks=blocks,
        only_variable_genes=_are_all_variable(genes),
    )


def _are_all_variable(genes: pd.DataFrame) -> bool:
    return "highly_variable" in genes and bool(genes["highly_variable"].all())


def _read_frame(node: h5py.Group | h5py.Dataset) -> pd.DataFrame:
    from anndata.io import read_elem

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # anndata warns of each element in an older encoding.
        return pd.DataFrame(read_elem(node))


def _find_counts(path: object, places: dict[str, Any], layer: str | None) -> str:
    if layer is not None:
        if layer not in places:
            raise InputError(f"{path} has no {layer!r}. Choose from {examples(places, 20)}.")
        return layer
    samples = {name: _sample(node) for name, node in places.items()}
    fitting = [name for name, sample in samples.items() if not are_not_counts(sample).any()]
    if not fitting:
        holdings = "; ".join(
            f"{name} holds values such as {sample[are_not_counts(sample)][0]:.4g}"
            for name, sample in samples.items()
        )
        raise InputError(
            f"{path} has no raw counts ({holdings or 'it has no matrix'}): logged, normalised or "
            "scaled values cannot be used. Put the counts in X or a layer, rounded if estimates."
        )
    # raw has its own genes, so it differs from the others without contradicting them.
    rivals = [name for name in fitting if name != "raw"]
    if any(not np.array_equal(samples[name], samples[rivals[0]]) for name in rivals):
        raise InputError(
            f"{path} has different counts in {examples(rivals, 20)}. Choose one with --layer."
        )
    n_genes = {name: _n_genes(places[name]) for name in fitting}
    chosen = max(fitting, key=n_genes.__getitem__)
    if len(places) > 1:
        note(f"{path}: using the counts in {chosen} ({n_genes[chosen]:,} genes).")
    return chosen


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
