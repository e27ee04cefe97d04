"""Cell Ranger's and Xenium's matrices: Matrix Market folders and both HDF5 layouts."""

import re
from collections.abc import Iterator
from pathlib import Path

import h5py
import pandas as pd
import pyarrow as pa
from scipy.sparse import coo_array

from genefloor.errors import InputError, examples
from genefloor.formats import hdf5
from genefloor.formats.cells import CellMatrix, CountBlock, LayerError
from genefloor.formats.columns import arrow_copy, line_blocks, parse_block
from genefloor.formats.features import Blocks, cell_matrix
from genefloor.formats.files import damaged, extension, text_lines
from genefloor.formats.rows import open_rows
from genefloor.formats.spill import by_cell
from genefloor.notes import warn

# The numbers of all possible barcodes in 10x's chemistries v2 and v3.
_WHITELIST_SIZES = (737_280, 6_794_880)
_USUAL_PLACES = ("*filtered_feature_bc_matrix.h5", "*cell_feature_matrix.h5", "filtered_*/*.mtx*")


def find_matrix(folder: Path) -> Path:
    """The one matrix in a 10x folder, or in the output folder around it."""
    for pattern in ("*.mtx", "*.mtx.gz", *_USUAL_PLACES):
        found = sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))
        if len(found) > 1:
            names = examples((path.name for path in found), 6)
            raise InputError(f"{folder} holds several matrices ({names}). Give the path of one.")
        if found:
            return found[0]
    raise InputError(f"{folder} holds no matrix.mtx. Give a 10x folder, or a matrix file.")


def tenx_hdf5_matrix(path: Path, file: h5py.File, genome: str | None) -> CellMatrix:
    groups = {n: g for n, g in file.items() if isinstance(g, h5py.Group) and "barcodes" in g}
    if not groups:
        raise InputError(f"{path} is HDF5, but not h5ad, loom or 10x. Give one of those.")
    if genome not in groups and (genome is not None or len(groups) > 1):
        message = f"{path} holds {examples(groups, 9)}. Choose one with --layer."
        raise LayerError(message, next(iter(groups))) if genome is None else InputError(message)
    group = groups[genome or next(iter(groups))]
    places = {"id": "genes", "symbol": "gene_names"}
    if "features" in group:
        places = {
            "id": "features/id",
            "symbol": "features/name",
            "feature_type": "features/feature_type",
        }
    features = pd.DataFrame({title: hdf5.values(group[place]) for title, place in places.items()})
    barcodes = list(hdf5.values(group["barcodes"]))
    if tuple(group["shape"][:]) != (len(features), len(barcodes)):
        raise ValueError("its shape does not fit its features and barcodes")

    def blocks(block_values: int, scratch: Path) -> Iterator[CountBlock]:
        with hdf5.decoding(path):
            yield from hdf5.cell_major_blocks(group, block_values)

    return _matrix((path,), features, barcodes, blocks)


def tenx_market_matrix(path: Path) -> CellMatrix:
    lists = _beside(path, "features", "genes"), _beside(path, "barcodes")
    rows, barcodes = ([cells for _, cells in open_rows(own, "\t")] for own in lists)
    features = pd.DataFrame(rows, dtype=object).rename(
        columns={0: "id", 1: "symbol", 2: "feature_type"}
    )
    n_header_lines, (n_genes, n_cells, n_values) = _market_header(path)
    if not 0 <= n_values <= n_genes * n_cells or not rows:
        raise damaged(path, f"its header gives {n_values:,} entries for {n_genes:,} rows")
    if (n_genes, n_cells) != (len(features), len(barcodes)):
        raise InputError(
            f"{path} has {n_genes:,} rows and {n_cells:,} columns, but {lists[0].name} lists "
            f"{len(features):,} features and {lists[1].name} {len(barcodes):,} cells. Use the "
            "three files of one run, without header rows."
        )

    def blocks(block_values: int, scratch: Path) -> Iterator[CountBlock]:
        pieces = _market_entries(path, n_header_lines, (n_cells, n_genes), n_values)
        return by_cell(pieces, (n_cells, n_genes), n_values, block_values, scratch)

    return _matrix((path, *lists), features, [row[0] for row in barcodes], blocks)


def _beside(matrix: Path, *stems: str) -> Path:
    prefix = matrix.name.rpartition("matrix")[0]
    for stem in stems:
        for path in sorted(matrix.parent.iterdir()):
            if path.name.startswith(prefix + stem) and extension(path) in {"tsv", "txt"}:
                return path
    raise InputError(f"{matrix} has no {prefix}{stems[0]}.tsv beside it. Copy the whole folder.")


def _market_header(path: Path) -> tuple[int, list[int]]:
    for number, line in enumerate(text_lines(path), 1):
        words = line.lower().split()
        if number == 1 and not {"coordinate", "general"} <= set(words):
            break
        if words and not line.startswith("%"):
            if len(words) == 3 and all(word.isdecimal() and len(word) < 19 for word in words):
                return number, [int(word) for word in words]
            break
    raise InputError(f"{path} is not a general Matrix Market file in coordinate form. Check it.")


def _market_entries(
    path: Path, n_header_lines: int, shape: tuple[int, int], n_values: int
) -> Iterator[coo_array]:
    types = {0: pa.int32(), 1: pa.int32(), 2: pa.float64()}
    try:
        for number, block in enumerate(line_blocks(path)):
            skip = 0 if number else n_header_lines
            try:
                entries = parse_block(block, " ", 3, types, skip)
            except pa.ArrowInvalid:  # The format allows any run of blanks between numbers.
                lines = (b" ".join(line.split()) for line in block.to_pybytes().splitlines())
                entries = parse_block(arrow_copy(b"\n".join(lines) + b"\n"), " ", 3, types, skip)
            if any(column.null_count for column in entries.columns):
                raise ValueError("an entry lacks a number")
            genes, cells, counts = (column.to_numpy() for column in entries.columns)
            n_values -= len(counts)
            yield coo_array((counts, (cells - 1, genes - 1)), shape=shape)
    except ValueError as error:
        raise damaged(path, error) from None
    if n_values:
        raise damaged(path, f"its number of entries is {abs(n_values):,} off its header's")


def _matrix(
    files: tuple[Path, ...], features: pd.DataFrame, barcodes: list[str], blocks: Blocks
) -> CellMatrix:
    path = files[0]
    if len(barcodes) in _WHITELIST_SIZES or re.search("raw_(feature|gene)_bc", str(path)):
        warn(f"{path} holds unfiltered droplets. Label only those that are cells.")
    kind = "10x HDF5" if len(files) == 1 else "10x Matrix Market"
    cells = pd.DataFrame(index=pd.Index(barcodes))
    return cell_matrix(str(path), kind, features.set_index("id"), cells, blocks, files)
