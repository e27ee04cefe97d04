"""The one way to open a cell matrix, whatever its format."""

from contextlib import AbstractContextManager

from genefloor.formats.cells import CellMatrix
from genefloor.formats.files import PathLike, existing
from genefloor.formats.h5ad import open_h5ad


def open_matrix(path: PathLike, layer: str | None = None) -> AbstractContextManager[CellMatrix]:
    return open_h5ad(existing(path), layer)
