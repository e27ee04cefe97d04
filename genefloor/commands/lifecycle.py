"""Commands that compare, correct, cite, copy and tidy releases."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from genefloor.commands.common.groups import export, release
from genefloor.commands.common.options import Out, Release, ReleaseName, Store
from genefloor.notes import note


@release.command()
def diff(
    before: Annotated[str, Argument(metavar="[A]", help="Default: the latest.")] = "latest",
    after: Annotated[str, Argument(metavar="[B]", help="Default: the draft.")] = "draft",
    out: Out = None,
    store: Store = None,
) -> None:
    """List what changed between two releases, and why.

    Example: genefloor release diff 2027.01 draft
    """
    from genefloor.commands.common.answers import answer, opened
    from genefloor.queries.differences import diff

    snapshot = opened(store, before)
    answer(snapshot, diff(snapshot, opened(store, after)), out)


@release.command()
def retract(
    name: Annotated[str, Argument(metavar="NAME", help="The release.")],
    reason: Annotated[str, Option(help="Shown to everyone who reads it.")],
    successor: Annotated[str | None, Option(metavar="NAME", help="What to use instead.")] = None,
    store: Store = None,
) -> None:
    """Mark a release as not to be used. It stays readable, unchanged."""
    from genefloor.resource.retracting import retract

    retract(name, reason=reason, successor=successor, store=store)


@release.command()
def remove(
    kind: Annotated[str, Argument(metavar="species|reference|calls|dataset")],
    name: Annotated[str, Argument(metavar="NAME")],
    store: Store = None,
) -> None:
    """Take an item, and what was built on it, out of the draft."""
    from genefloor.resource.removing import remove

    remove(kind, name, store=store)


@release.command()
def pull(
    url: Annotated[str, Argument(metavar="URL", help="A store's address or folder.")],
    name: ReleaseName = None,
    store: Store = None,
    release: Release = None,
) -> None:
    """Copy a release into the local store, verified, for use offline."""
    from genefloor.resource.pulling import pull

    pulled = pull(url, name or release, store)
    note(f"Release {pulled.name} is in {pulled.store}: {pulled.sha256}")


@release.command()
def cite(
    name: ReleaseName = None,
    species: Annotated[str | None, Option(help="Cite only this species.")] = None,
    dataset: Annotated[str | None, Option(help="Cite only this data set.")] = None,
    bibtex: Annotated[bool, Option("--bibtex", help="Print only the BibTeX.")] = False,
    store: Store = None,
    release: Release = None,
) -> None:
    """Print a methods paragraph, the data's licences and BibTeX."""
    from genefloor.commands.common.answers import opened
    from genefloor.queries.citing import cite

    citation = cite(opened(store, name or release), species=species, dataset=dataset)
    print(citation.bibtex if bibtex else citation)


@release.command()
def clean(
    older_than: Annotated[
        float, Option(metavar="HOURS", help="Spare younger files: a builder may be using them.")
    ] = 24,
    cache: Annotated[
        bool, Option("--cache", help="Also drop recipes' downloads and outdated steps.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list what would go.")] = False,
    store: Store = None,
) -> None:
    """Remove the files that nothing refers to."""
    from genefloor.resource.cleaning import clean

    for path in clean(older_than=older_than, cache=cache, dry_run=dry_run, store=store):
        print(path)


@export.command("duckdb")
def export_duckdb(
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="A .duckdb file.")],
    store: Store = None,
    release: Release = None,
) -> None:
    """Write a release's tables into one DuckDB file."""
    from genefloor.commands.common.answers import check_destinations, opened
    from genefloor.queries.database import export_duckdb

    snapshot = opened(store, release)
    check_destinations(snapshot, [out])
    export_duckdb(snapshot, out)
    note(f"Wrote {out}.")
