"""Copying releases from another store into a local one."""

import shutil
from pathlib import Path

import msgspec

from genefloor.errors import InputError
from genefloor.formats.files import PathLike
from genefloor.notes import note, progress
from genefloor.resource.index import LATEST, Entry, Index, full_index, write_index
from genefloor.resource.opening import ReleaseSource, open_entry, open_store
from genefloor.resource.publishing import install
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.store import Store, StoreLike, is_url, link, store_address
from genefloor.resource.verifying import every_part, verify


def pull(url: PathLike, release: str | None = None, store: StoreLike = None) -> Snapshot:
    """Copy a release, by default the latest, from a URL or a folder. It appears only when whole.

    It becomes the latest here too, unless this store has gone its own way.
    """
    local = Store.at(store)
    with local.scratch() as scratch:
        # What has been fetched stays in objects/, so an interrupted pull resumes.
        source = open_store(url, cache=local.objects)
        theirs = source.index()
        entry = theirs.require(release or LATEST, url)
        folder = scratch / entry.name
        if not _is_here(full_index(local), entry):
            _fetch(source, entry, folder, is_remote=is_url(store_address(url)))
        with local.lock():
            ours = full_index(local)
            if _is_here(ours, entry):
                verify(open_entry(local, entry))
                note(f"Release {entry.name} is already here.")
            else:
                install(local, folder, entry)
            write_index(local, _merged(ours, theirs, entry))
    if (latest := full_index(local).aliases.get(LATEST)) != entry.name:
        note(f"The latest release here is {latest}; read this one with --release {entry.name}.")
    return open_entry(local, entry)


def _is_here(ours: Index, entry: Entry) -> bool:
    same_name = [own for own in ours.releases if own.name.casefold() == entry.name.casefold()]
    if same_name and same_name[0].sha256 != entry.sha256:
        raise InputError(
            f"This store has a different release named {entry.name}. Pull into another --store."
        )
    return bool(same_name)


def _fetch(source: ReleaseSource, entry: Entry, folder: Path, is_remote: bool) -> None:
    snapshot = source.release(entry)
    for part in progress(every_part(snapshot), "Fetching"):
        if is_remote:
            link(snapshot.path(part), folder / part.path)
        else:
            # A hard link would not be a second copy: damage to one store would reach the other.
            (folder / part.path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(snapshot.path(part), folder / part.path)


def _merged(ours: Index, theirs: Index, pulled: Entry) -> Index:
    """Our releases and the pulled one, with their retractions. Ours that they lack stay last."""
    place = {entry.sha256: position for position, entry in enumerate(theirs.releases)}
    retractions = {entry.sha256: entry.retracted for entry in theirs.releases}
    entries = {entry.sha256: entry for entry in [pulled, *ours.releases]}.values()
    ordered = sorted(entries, key=lambda entry: place.get(entry.sha256, len(place)))
    releases = [
        msgspec.structs.replace(entry, retracted=entry.retracted or retractions.get(entry.sha256))
        for entry in ordered
    ]
    return Index(releases, ours.aliases)
