"""Opening an h5ad file and finding its raw counts."""

import errno
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from isal import isal_zlib
from numpy.typing import NDArray

from genefloor.errors import InputError, examples
from genefloor.formats import hdf5
from genefloor.formats.cells import CellMatrix, CountBlock, are_not_counts
from genefloor.formats.files import damaged
from genefloor.notes import note

_ID_COLUMNS = ("gene_ids", "gene_id", "ensembl_id", "feature_id")
_SYMBOL_COLUMNS = ("feature_name", "symbol", "gene_symbol", "gene_symbols", "gene_name", "Symbol")
_SAMPLED_VALUES = 200_000


@contextmanager
def open_h5ad(path: Path, layer: str | None = None) -> Iterator[CellMatrix]:
    """Open an h5ad file. `layer` is `X`, `raw` or a layer's name; by default, the counts."""
    with _decoding(path):
        file = h5py.File(path, "r")
    with file:
        if "obs" not in file or "var" not in file:
            raise InputError(f"{path} is HDF5 but not h5ad: it has no obs and var tables.")
        with _decoding(path):
            matrix = _matrix(path, file, layer)
        yield matrix


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, ValueError, RuntimeError, isal_zlib.error) as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        raise damaged(path, error) from None


def _matrix(path: Path, file: h5py.File, layer: str | None) -> CellMatrix:
    places = {"X": file.get("X"), "raw": file.get("raw/X"), **file.get("layers", {})}
    place = _find_counts(path, {name: node for name, node in places.items() if node}, layer)
    node, cells = places[place], _read_frame(file["obs"])
    genes = _read_frame(file["raw/var" if place == "raw" else "var"])
    is_dense = isinstance(node, h5py.Dataset)
    shape = node.shape if is_dense else node.attrs.get("shape", node.attrs.get("h5sparse_shape"))
    if tuple(shape) != (len(cells), len(genes)):
        raise ValueError(f"{place} does not fit its {len(cells):,} cells and {len(genes):,} genes")

    def blocks(block_values: int, scratch: Path) -> Iterator[CountBlock]:
        with _decoding(path):
            if is_dense:
                yield from hdf5.dense_blocks(node, block_values)
            elif "csc" in str(node.attrs.get("encoding-type", node.attrs.get("h5sparse_format"))):
                yield from hdf5.gene_major_blocks(node, len(cells), block_values, scratch)
            else:
                yield from hdf5.cell_major_blocks(node, block_values)

    gene_ids, symbols = gene_names(path, genes)
    return CellMatrix(
        source=f"{path} ({place})",
        gene_ids=gene_ids,
        symbols=symbols,
        cells=cells,
        blocks=blocks,
        only_variable_genes="highly_variable" in genes and bool(genes["highly_variable"].all()),
    )


def _read_frame(node: h5py.Group | h5py.Dataset) -> pd.DataFrame:
    from anndata.io import read_elem

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # anndata warns of each element in an older encoding.
        return pd.DataFrame(read_elem(node))


def _find_counts(path: Path, places: dict[str, Any], layer: str | None) -> str:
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


def _n_genes(node: h5py.Group | h5py.Dataset) -> int:
    if isinstance(node, h5py.Dataset):
        return node.shape[1]
    return int(node.attrs.get("shape", node.attrs.get("h5sparse_shape"))[1])


def _sample(node: h5py.Group | h5py.Dataset) -> NDArray[Any]:
    """The first stored values that are not zero."""
    if isinstance(node, h5py.Dataset):
        values = node[: max(1, 20 * _SAMPLED_VALUES // max(1, node.shape[1]))].ravel()
    else:
        values = node["data"][: 2 * _SAMPLED_VALUES]
    return values[values != 0][:_SAMPLED_VALUES]


def gene_names(path: object, genes: pd.DataFrame) -> tuple[list[str], list[str | None]]:
    """Ids and symbols from a gene table: its index is the id unless it repeats."""
    index = [str(name) for name in genes.index]
    column = next((name for name in _SYMBOL_COLUMNS if name in genes), None)
    symbols: list[str | None] = list(index)
    if column is not None:
        symbols = [None if pd.isna(symbol) else str(symbol) for symbol in genes[column]]
    if genes.index.is_unique:
        return index, symbols
    for name in _ID_COLUMNS:
        if name in genes and genes[name].is_unique and genes[name].notna().all():
            note(f"{path}: gene names repeat, so the column {name} gives the ids.")
            return [str(identifier) for identifier in genes[name]], symbols
    raise InputError(
        f"{path} names several genes {examples(genes.index[genes.index.duplicated()])}. "
        "Add a gene_ids column of unique ids."
    )
