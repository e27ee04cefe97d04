"""Taking pandas' and NumPy's objects where a query takes files and lists."""

from collections.abc import Iterator, Set
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from genefloor.errors import InputError
from genefloor.formats.tables import column_key

# Queries read these from memory. Any other table goes through its file's reader and checks.
_READ_AS_THEY_ARE = {"bulk", "calls"}
_NAME_FILES = {"libraries", "files"}
_PATH_COLUMNS = {"path", "file", "fastq_1", "fastq_2"}


def plain_argument(name: str, value: Any, cleanup: ExitStack) -> Any:
    """The argument as a query takes it. A file made for it lasts until `cleanup` closes."""
    if isinstance(value, pd.Series) and name == "bulk":
        return value.to_frame("sample" if value.name is None else value.name)
    if isinstance(value, pd.Series) and name == "rna_content":
        value = value.rename_axis("cell_type").to_frame(name)
    if name in _READ_AS_THEY_ARE:
        return value
    if isinstance(value, pd.DataFrame | pa.Table):
        if name in _NAME_FILES:
            raise InputError(f"`{name}` is a table, but names files. Give their paths.")
        path = Path(cleanup.enter_context(TemporaryDirectory()), f"{name}.tsv")
        _write(value if isinstance(value, pd.DataFrame) else value.to_pandas(), path)
        return path
    if isinstance(value, pd.Series | pd.Index | np.ndarray | pd.api.extensions.ExtensionArray):
        return value.tolist()
    if isinstance(value, Set):
        return sorted(value)
    return list(value) if isinstance(value, Iterator) else value


def _write(frame: pd.DataFrame, path: Path) -> None:
    """A sheet's paths are relative to its file, and a DataFrame's to the working folder."""
    frame = frame.copy(deep=False)
    for title in frame.columns:
        if (key := column_key(str(title))) in _PATH_COLUMNS:
            absolute = _absolute_runs if key.startswith("fastq") else _absolute
            frame[title] = frame[title].map(absolute, na_action="ignore")
    has_labels = frame.index.name is not None or frame.index.dtype.kind not in "iu"
    frame.to_csv(path, sep="\t", index=has_labels and frame.index.name not in frame.columns)


def _absolute(cell: object) -> str:
    path = str(cell).strip()
    return path if not path or path.startswith("~") else str(Path(path).absolute())


def _absolute_runs(cell: object) -> str:
    return ",".join(map(_absolute, str(cell).split(",")))
