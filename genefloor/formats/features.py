"""A cell matrix's table of features: which of them are genes, and what those are called."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from genefloor.arrays import Mask
from genefloor.errors import InputError, examples
from genefloor.formats.cells import CellMatrix, CountBlock, as_text
from genefloor.formats.tables import column_key
from genefloor.notes import note

Blocks = Callable[[int, Path], Iterator[CountBlock]]

_IDS = ("gene_ids", "gene_id", "ensembl_id", "ensembl_ids", "feature_id", "ensembl", "accession")
_SYMBOLS = ("feature_name", "symbol", "gene_symbol", "gene_symbols", "gene_name", "gene")
_EXPRESSION = "Gene Expression"


def cell_matrix(
    source: str,
    format_name: str,
    features: pd.DataFrame,
    cells: pd.DataFrame,
    blocks: Blocks,
    files: tuple[Path, ...] = (),
) -> CellMatrix:
    """The matrix of the genes alone: antibodies, guides, peaks and controls inflate the totals."""
    is_gene = _are_genes(source, features)
    if not is_gene.all():
        features, blocks = features[is_gene], _of_columns(source, blocks, is_gene)
    names = list(map(as_text, features.index))
    symbols = _column(features, _SYMBOLS) or list(names)
    listed = [name for name in _column(features, _IDS) if name]
    is_usable = len(set(listed)) == len(names)
    # The Census numbers its genes, and keeps their ids in a column.
    if is_usable and listed != names and (len(set(names)) < len(names) or "".join(names).isdigit()):
        note(f"{source}: gene names repeat or are numbers, so the column of ids names the genes.")
        names = listed
    if len(set(names)) < len(names):
        repeats = (name for name, count in Counter(names).items() if count > 1)
        raise InputError(
            f"{source} names several genes {examples(repeats)}. "
            "Add a gene_ids column of unique ids."
        )
    if len(cells) and isinstance(cells.index[0], bytes):
        cells = cells.set_axis(list(map(as_text, cells.index)))
    return CellMatrix(
        source=source,
        format=format_name,
        files=files,
        gene_ids=names,
        symbols=symbols,
        listed_ids=listed if is_usable and listed != names else None,
        cells=cells,
        blocks=blocks,
        only_variable_genes=set(_column(features, ("highly_variable",))) in ({"True"}, {"1"}),
    )


def _column(features: pd.DataFrame, names: tuple[str, ...]) -> list[str | None]:
    """The first of these columns that the table has, as text; empty if it has none."""
    keys = [column_key(str(title)) for title in features.columns]
    if (position := next((keys.index(name) for name in names if name in keys), None)) is None:
        return []
    column = features.iloc[:, position]
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    return [None if is_missing else as_text(value) for value, is_missing in pairs]


def _are_genes(source: str, features: pd.DataFrame) -> Mask:
    kinds = [kind or _EXPRESSION for kind in _column(features, ("feature_types", "feature_type"))]
    # CELLxGENE's feature_type is the biotype, and STARsolo's third column may be anything.
    if _EXPRESSION not in kinds and not {"Antibody Capture", "Peaks"}.intersection(kinds):
        return np.ones(len(features), bool)
    if others := Counter(kind for kind in kinds if kind != _EXPRESSION):
        removed = ", ".join(f"{count:,} {kind}" for kind, count in others.items())
        note(f"{source}: left out the features that are not gene expression ({removed}).")
    return np.array(kinds) == _EXPRESSION


def _of_columns(source: str, blocks: Blocks, is_kept: Mask) -> Blocks:
    def kept(block_values: int, scratch: Path) -> Iterator[CountBlock]:
        for block in blocks(block_values, scratch):
            if block.genes.size and not 0 <= block.genes.min() <= block.genes.max() < len(is_kept):
                raise InputError(f"{source} is corrupt: it refers to genes that it does not list.")
            shape = (len(block.indptr) - 1, len(is_kept))
            rows = csr_array((block.counts, block.genes, block.indptr), shape=shape)
            yield CountBlock.of(block.first_cell, rows[:, is_kept])

    return kept
