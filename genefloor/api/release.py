"""Opening and publishing releases from Python."""

from typing import Self

import pandas as pd

from genefloor.api.binding import method, tabular
from genefloor.api.calls import CallQueries
from genefloor.api.deconvolution import DeconvolutionQueries
from genefloor.api.inspection import InspectionQueries
from genefloor.api.tregs import TregQueries
from genefloor.formats.files import PathLike
from genefloor.queries import (
    citing,
    contents,
    database,
    differences,
    gene_roles,
    genes,
    releases,
    search,
    sql,
)
from genefloor.resource import publishing, pulling
from genefloor.resource.opening import open_snapshot
from genefloor.resource.store import StoreLike


class Release(CallQueries, TregQueries, DeconvolutionQueries, InspectionQueries):
    """An open release. Each table's `attrs` hold `release`, `release_sha256` and `notes`."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """A release holds no file open, so there is nothing to close."""

    def __repr__(self) -> str:
        return f"<genefloor {self.snapshot.title} of {self.snapshot.store}>"

    list = method(tabular(contents.contents))
    search = method(tabular(search.search))
    genes = method(tabular(genes.genes))
    gene = method(tabular(gene_roles.gene))
    show = method(tabular(releases.show))
    verify = method(releases.verify)
    sql = method(tabular(sql.sql))
    cite = method(citing.cite)
    export_duckdb = method(database.export_duckdb)

    def diff(self, after: "Release | str") -> pd.DataFrame:
        """What changed from this release to `after`: an open one, or a name such as `draft`."""
        if isinstance(after, str):
            after = open_release(self.snapshot.store, after)
        return tabular(differences.diff)(self.snapshot, after.snapshot)


def open_release(store: StoreLike = None, release: str | None = None) -> Release:
    """Open a release by name, or `draft`. The default is the latest, else the draft.

    `store` defaults to GENEFLOOR_STORE, then to the user's data folder.
    """
    return Release(open_snapshot(store, release))


def publish(name: str, *, store: StoreLike = None, description: str | None = None) -> Release:
    """Freeze the draft into an immutable release."""
    return Release(publishing.publish(name, store, description))


def pull(url: PathLike, release: str | None = None, *, store: StoreLike = None) -> Release:
    """Copy a release, by default the latest, from another store's URL or folder."""
    return Release(pulling.pull(url, release, store))


list_releases = tabular(releases.list_releases)
