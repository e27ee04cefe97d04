"""Commands that publish releases and look inside them."""

from typing import Annotated

from typer import Argument, Option

from genefloor.commands.common.groups import app, release
from genefloor.commands.common.options import Out, Release, ReleaseName, Store
from genefloor.notes import note


@app.command("list")
def list_contents(
    what: Annotated[str, Argument(metavar="[species|datasets|tissues|libraries]")] = "items",
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """List what a release holds.

    Example: genefloor list datasets
    """
    from genefloor.commands.common.answers import answer, opened
    from genefloor.queries.contents import contents

    snapshot = opened(store, release)
    answer(snapshot, contents(snapshot, what), out)


@app.command()
def sql(
    query: Annotated[str, Argument(metavar="QUERY", help="One DuckDB SELECT.")],
    out: Out = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Run SQL on a release's tables.

    Example: genefloor sql "SELECT symbol FROM tregs WHERE rank <= 3"
    """
    from genefloor.commands.common.answers import answer, opened
    from genefloor.queries.sql import sql

    snapshot = opened(store, release)
    answer(snapshot, sql(snapshot, query), out)


@release.command()
def publish(
    name: Annotated[str, Argument(metavar="NAME", help="A new name, such as 2027.01.")],
    description: Annotated[str | None, Option(help="What this release is.")] = None,
    store: Store = None,
) -> None:
    """Freeze the draft into an immutable release.

    Example: genefloor release publish 2027.01
    """
    from genefloor.resource.publishing import publish

    published = publish(name, store, description)
    note(f"Published release {name} with {len(published.items)} items: {published.sha256}")


@release.command("list")
def list_releases(out: Out = None, store: Store = None) -> None:
    """List the store's releases."""
    from genefloor.commands.common.answers import answer
    from genefloor.queries.releases import list_releases

    answer(None, list_releases(store), out)


@release.command()
def show(
    name: ReleaseName = None, out: Out = None, store: Store = None, release: Release = None
) -> None:
    """Show a release's items, parameters and sources."""
    from genefloor.commands.common.answers import answer, opened
    from genefloor.queries.releases import show

    snapshot = opened(store, name or release)
    answer(snapshot, show(snapshot), out)


@release.command()
def verify(name: ReleaseName = None, store: Store = None, release: Release = None) -> None:
    """Check every file of a release against its manifest."""
    from genefloor.commands.common.answers import opened
    from genefloor.queries.releases import verify

    verify(opened(store, name or release or "latest"))
