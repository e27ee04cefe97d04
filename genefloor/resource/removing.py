"""Taking an item out of the draft. Published releases keep it."""

from genefloor.errors import InputError
from genefloor.notes import note
from genefloor.resource import draft
from genefloor.resource.opening import open_draft
from genefloor.resource.store import Store, StoreLike

_KINDS = {
    "species": "candidates",
    "candidates": "candidates",
    "reference": "reference",
    "calls": "calls",
    "dataset": "dataset",
}


def remove(kind: str, name: str, *, store: StoreLike = None) -> None:
    """Remove a `species`, `reference`, `calls` or `dataset`, and whatever was built on it."""
    if kind not in _KINDS:
        raise InputError(f"{kind!r} is not a kind of item. Choose from {', '.join(_KINDS)}.")
    local = Store.at(store)
    pending = open_draft(local)
    item = pending.find(_KINDS[kind], name) or pending.require(_KINDS[kind], name)
    keys = [item.key]
    for key in keys:
        keys += [other.key for other in pending.items.values() if key in other.built_on]
    draft.record(local, draft.Change(removed=sorted(set(keys))))
    note(f"Removed from the draft: {', '.join(dict.fromkeys(keys))}.")
