"""Removing the files of a store that nothing refers to."""

import shutil
import time
from pathlib import Path

from genefloor.errors import InputError
from genefloor.notes import note
from genefloor.resource.build_cache import read_record
from genefloor.resource.index import full_index
from genefloor.resource.manifest import Item, distinct_parts
from genefloor.resource.opening import open_draft, open_entry
from genefloor.resource.store import Store, StoreLike


def clean(
    *, older_than: float = 24, cache: bool = False, dry_run: bool = False, store: StoreLike = None
) -> list[Path]:
    """Remove leftovers, and objects that no release, draft item or recipe step uses; list them.

    Args:
        older_than: In hours. Younger files may belong to a builder that is still running.
        cache: Also forget the recipes' downloads, and their steps that are no longer in the draft.
    """
    local = Store.at(store)
    if not older_than >= 0:
        raise InputError(f"--older-than is {older_than}. Give a number of hours, 0 or more.")
    # Any folder can have a tmp/ or objects/ of the user's own.
    if not (local.index.exists() or local.draft.exists() or (local.root / "lock").exists()):
        note(f"Nothing has been built in {local.root}, so there is nothing to clean.")
        return []
    with local.lock():
        unused = _unreferenced(local, cache)
        cutoff = time.time() - older_than * 3_600
        old = [path for path in unused if _last_change(path) <= cutoff]
        size = sum(file.stat().st_size for path in old for file in _files(path))
        for path in [] if dry_run else old:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    spared = len(unused) - len(old)
    note(
        f"{'Would remove' if dry_run else 'Removed'} {len(old):,} files and folders "
        f"({size / 1e6:,.1f} MB)."
        + f" {spared:,} more are under {older_than:g} hours old; see --older-than."
        * bool(spared)
    )
    return old


def _unreferenced(store: Store, cache: bool) -> list[Path]:
    items: list[Item] = list(open_draft(store).items.values())
    in_draft = {item.fingerprint for item in items}
    for entry in full_index(store).releases:
        items += open_entry(store, entry).items.values()
    unused = [*store.tmp.glob("[0-9a-f]" * 32), *(store.downloads.glob("*") if cache else ())]
    for path in store.builds.glob("[0-9a-f]" * 64 + ".json"):
        made = read_record(path)
        if cache and not in_draft.issuperset(item.fingerprint for item in made):
            unused.append(path)
        else:
            items += made
    used = {part.file_name for part in distinct_parts(items)}
    return unused + [path for path in store.objects.glob("*") if path.name not in used]


def _files(path: Path) -> list[Path]:
    return [file for file in [path, *path.rglob("*")] if file.is_file()]


def _last_change(path: Path) -> float:
    try:
        return max(file.stat().st_mtime for file in [path, *_files(path)])
    except FileNotFoundError:  # A running builder has just moved it.
        return float("inf")
