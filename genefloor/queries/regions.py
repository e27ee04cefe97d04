"""A species' regions and target sequences, for quantifying against and for inspection."""

from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from genefloor.errors import InputError
from genefloor.formats.fasta import read_fasta, write_record
from genefloor.formats.files import PathLike, extension, open_output
from genefloor.formats.regions import write_bed, write_gtf
from genefloor.formats.results import write_table
from genefloor.notes import note
from genefloor.resource.snapshot import Snapshot
from genefloor.resource.tables.species import CANDIDATES, REGIONS

REGION_SETS = ("candidates", "reference", "other")
_FASTA_EXTENSIONS = {"fa", "fasta", "fna"}
_COLUMNS = ["region_id", "sequence", "start", "end", "gc", "n_fraction", "log2_tpm", "is_reference"]


def chosen_set(snapshot: Snapshot, species: str, set: str | None) -> str:
    """The set that was asked for; by default the reference once it is built."""
    if set is None:
        reference = snapshot.find("reference", species)
        return "reference" if reference and not snapshot.is_stale(reference) else "candidates"
    if set not in REGION_SETS:
        raise InputError(f"There is no set {set!r}. Choose from {', '.join(REGION_SETS)}.")
    return set


def regions(snapshot: Snapshot, species: str, set: str | None = None) -> pa.Table:
    """A species' `candidates`, its `reference` regions or the `other` ones, in genome order."""
    candidates = snapshot.require("candidates", species)
    set = chosen_set(snapshot, species, set)
    if set == "candidates" == chosen_set(snapshot, species, None):
        rows = REGIONS.widen(snapshot.read(CANDIDATES, candidates), _COLUMNS)
    else:
        rows = snapshot.read(REGIONS, snapshot.require("reference", species), _COLUMNS)
    if set != "candidates":
        rows = rows.filter(pc.equal(rows["is_reference"], set == "reference"))
    note(f"{len(rows):,} regions of {candidates.name}, from the set `{set}`.")
    return rows.sort_by([("sequence", "ascending"), ("start", "ascending")])


def export_regions(snapshot: Snapshot, species: str, out: PathLike, set: str | None = None) -> None:
    """Write regions as a table, BED, GTF or FASTA, by the extension of `out`."""
    out, rows = Path(out), regions(snapshot, species, set)
    if extension(out) in _FASTA_EXTENSIONS:
        with open_output(out) as stream:
            _copy_sequences(snapshot, species, "regions", stream, {*rows["region_id"].to_pylist()})
    elif write := {"bed": write_bed, "gtf": write_gtf}.get(extension(out)):
        with open_output(out) as stream:
            write(rows, stream)
    else:
        write_table(rows, out)


def export_targets(snapshot: Snapshot, species: str, out: PathLike, set: str | None = None) -> None:
    """Write the FASTA to build a kallisto or salmon index from: transcripts, then regions."""
    if set == "other" or extension(Path(out)) not in _FASTA_EXTENSIONS:
        raise InputError("Targets are the set candidates or reference, written to .fa or .fa.gz.")
    wanted = {*regions(snapshot, species, set)["region_id"].to_pylist()}
    with open_output(Path(out)) as stream:
        _copy_sequences(snapshot, species, "transcripts", stream)
        _copy_sequences(snapshot, species, "regions", stream, wanted)


def _copy_sequences(
    snapshot: Snapshot, species: str, role: str, stream: BinaryIO, wanted: set[str] | None = None
) -> None:
    item = snapshot.require("candidates", species)
    if role not in item.files:
        raise InputError(
            f"{item.name} was imported without the sequences of its {role}: it can call "
            "libraries, but not export them. Import it with --regions and --transcripts, or use "
            "`genefloor build candidates`."
        )
    for name, bases in read_fasta(snapshot.path(item.files[role])):
        if wanted is None or name in wanted:
            write_record(stream, name, bases.encode())
