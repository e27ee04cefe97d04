"""The Python face of the queries: the same functions, answering with pandas tables."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, Self, TypeVar

import pandas as pd
import pyarrow as pa

from genefloor.notes import collected_notes
from genefloor.queries import calls, contents, regions, releases, sql, tregs
from genefloor.resource import publishing
from genefloor.resource.opening import open_snapshot
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.store import StoreLike

P = ParamSpec("P")
R = TypeVar("R")


def _tabular(query: Callable[P, pa.Table]) -> Callable[P, pd.DataFrame]:
    """A function that answers with a DataFrame, its notes in `attrs`."""

    @wraps(query)
    def function(*args: P.args, **kwargs: P.kwargs) -> pd.DataFrame:
        with collected_notes() as notes:
            frame: pd.DataFrame = query(*args, **kwargs).to_pandas()
        frame.attrs["notes"] = notes
        return frame

    return function


def _method(
    query: Callable[Concatenate[Snapshot, P], R],
) -> Callable[Concatenate["Release", P], R]:
    """A method that runs a function on the release."""

    @wraps(query)
    def method(release: "Release", /, *args: P.args, **kwargs: P.kwargs) -> R:
        result = query(release.snapshot, *args, **kwargs)
        if isinstance(result, pd.DataFrame):
            result.attrs |= {"release": release.name, "release_sha256": release.sha256}
        return result

    return method


class Release:
    """An open release. Each table's `attrs` hold `release`, `release_sha256` and `notes`."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.name, self.sha256 = snapshot.name, snapshot.sha256

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """A release holds no file open, so there is nothing to close."""

    def __repr__(self) -> str:
        return f"<genefloor {self.snapshot.title} of {self.snapshot.store}>"

    list = _method(_tabular(contents.contents))
    show = _method(_tabular(releases.show))
    verify = _method(releases.verify)
    sql = _method(_tabular(sql.sql))

    call = _method(_tabular(calls.call))
    call_summary = _method(_tabular(calls.call_summary))
    export_regions = _method(regions.export_regions)
    export_targets = _method(regions.export_targets)
    regions = _method(_tabular(regions.regions))

    tregs = _method(_tabular(tregs.tregs))


def open_release(store: StoreLike = None, release: str | None = None) -> Release:
    """Open a release by name, or `draft`. The default is the latest, else the draft.

    `store` defaults to GENEFLOOR_STORE, then to the user's data folder.
    """
    return Release(open_snapshot(store, release))


def publish(name: str, *, store: StoreLike = None, description: str | None = None) -> Release:
    """Freeze the draft into an immutable release."""
    return Release(publishing.publish(name, store, description))


list_releases = _tabular(releases.list_releases)
