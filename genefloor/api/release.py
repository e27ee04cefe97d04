"""Opening and publishing releases from Python."""

from typing import Self

from genefloor.api.binding import method, tabular
from genefloor.api.calls import CallQueries
from genefloor.api.deconvolution import DeconvolutionQueries
from genefloor.api.tregs import TregQueries
from genefloor.queries import contents, releases, sql
from genefloor.resource import publishing
from genefloor.resource.opening import open_snapshot
from genefloor.resource.store import StoreLike


class Release(CallQueries, TregQueries, DeconvolutionQueries):
    """An open release. Each table's `attrs` hold `release`, `release_sha256` and `notes`."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """A release holds no file open, so there is nothing to close."""

    def __repr__(self) -> str:
        return f"<genefloor {self.snapshot.title} of {self.snapshot.store}>"

    list = method(tabular(contents.contents))
    show = method(tabular(releases.show))
    verify = method(releases.verify)
    sql = method(tabular(sql.sql))


def open_release(store: StoreLike = None, release: str | None = None) -> Release:
    """Open a release by name, or `draft`. The default is the latest, else the draft.

    `store` defaults to GENEFLOOR_STORE, then to the user's data folder.
    """
    return Release(open_snapshot(store, release))


def publish(name: str, *, store: StoreLike = None, description: str | None = None) -> Release:
    """Freeze the draft into an immutable release."""
    return Release(publishing.publish(name, store, description))


list_releases = tabular(releases.list_releases)
