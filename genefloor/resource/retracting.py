"""Marking a release as not to be used. None of its bytes change."""

from datetime import UTC, datetime

import msgspec

from genefloor.errors import InputError
from genefloor.notes import note
from genefloor.resource.index import LATEST, Index, Retraction, full_index, write_index
from genefloor.resource.store import Store, StoreLike


def retract(
    name: str, *, reason: str, successor: str | None = None, store: StoreLike = None
) -> None:
    """Retract a release. It can still be read by name, with a warning, but is never the latest."""
    if not reason.strip():
        raise InputError("Give the --reason; readers of the release will be shown it.")
    local = Store.at(store)
    with local.scratch(), local.lock():
        index = full_index(local)
        entry = index.require(name, local.root)
        instead = index.require(successor, local.root) if successor else None
        if instead and (instead == entry or instead.retracted):
            raise InputError(f"The successor {instead.name} must be another, unretracted release.")
        today = datetime.now(UTC).date().isoformat()
        retraction = Retraction(reason.strip(), today, instead.name if instead else None)
        marked = msgspec.structs.replace(entry, retracted=retraction)
        releases = [marked if other == entry else other for other in index.releases]
        write_index(local, Index(releases, index.aliases))
    latest = full_index(local).aliases.get(LATEST)
    note(f"Retracted {entry.name}. " + (f"The latest is {latest}." if latest else "None is left."))
