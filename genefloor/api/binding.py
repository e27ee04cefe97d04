"""Turning a query function into a method that keeps its signature and its docstring."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

import pandas as pd
import pyarrow as pa

from genefloor.notes import collected_notes
from genefloor.resource.snapshot import Snapshot

P = ParamSpec("P")
R = TypeVar("R")


class Queries:
    """A snapshot that query functions are bound to."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.name, self.sha256 = snapshot.name, snapshot.sha256


def tabular(query: Callable[P, pa.Table]) -> Callable[P, pd.DataFrame]:
    """A function that answers with a DataFrame, its notes in `attrs`."""

    @wraps(query)
    def function(*args: P.args, **kwargs: P.kwargs) -> pd.DataFrame:
        with collected_notes() as notes:
            frame: pd.DataFrame = query(*args, **kwargs).to_pandas()
        frame.attrs["notes"] = notes
        return frame

    return function


def method(
    query: Callable[Concatenate[Snapshot, P], R],
) -> Callable[Concatenate[Queries, P], R]:
    """A method that runs a function on the release."""

    @wraps(query)
    def bound(release: Queries, /, *args: P.args, **kwargs: P.kwargs) -> R:
        result = query(release.snapshot, *args, **kwargs)
        if isinstance(result, pd.DataFrame):
            result.attrs |= {"release": release.name, "release_sha256": release.sha256}
        return result

    return bound
