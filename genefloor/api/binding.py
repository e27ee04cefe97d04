"""Turning a query function into a method that keeps its signature and its docstring."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import wraps
from inspect import signature
from typing import Any, Concatenate, ParamSpec, TypeVar

import pandas as pd
import pyarrow as pa

from genefloor.api.arguments import plain_argument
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
            frame: pd.DataFrame = _run(query, args, kwargs).to_pandas()
        frame.attrs["notes"] = notes
        return frame

    return function


def method(
    query: Callable[Concatenate[Snapshot, P], R],
) -> Callable[Concatenate[Queries, P], R]:
    """A method that runs a function on the release."""

    @wraps(query)
    def bound(release: Queries, /, *args: P.args, **kwargs: P.kwargs) -> R:
        result = _run(query, (release.snapshot, *args), kwargs)
        if isinstance(result, pd.DataFrame):
            result.attrs |= {"release": release.name, "release_sha256": release.sha256}
        return result

    return bound


def _run(query: Callable[..., R], args: tuple[Any, ...], kwargs: dict[str, Any]) -> R:
    names = iter(signature(query).parameters)
    with ExitStack() as cleanup:
        return query(
            *(plain_argument(next(names, ""), value, cleanup) for value in args),
            **{name: plain_argument(name, value, cleanup) for name, value in kwargs.items()},
        )
