"""The one matcher of gene and transcript ids between two sources."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefloor.arrays import Integers, Mask
from genefloor.errors import examples
from genefloor.notes import warn

PAR_Y = "_PAR_Y"
# Only these families carry versions. The dots in F54D7.7.1 or AT1G14040.1 are part of the id.
_VERSIONED = r"^(ENS[A-Z]*[GT]\d+|[NX][MR]_\d+)\.\d+(?:_\d+)?(_PAR_Y)?$"
_DATE = (
    r"(?i)^(\d{1,2}[-. ]+(?:MONTH)\.?(-\d+)?|(?:MONTH)-\d\d|\d{4}-\d\d-\d\d( .*)?|"
    r"\d{1,2}[/.]\d{1,2}[/.]\d{4})$"
).replace("MONTH", "feb|mar|mrz|mär|apr|sep|sept|oct|okt|nov|dec|dez")
_GENES_BY_MONTH = {
    ("03", "mar", "mrz", "mär"): ("MARCH", "MARC"),
    ("09", "sep", "sept"): ("SEPT", "SEP"),
    ("10", "oct", "okt"): ("OCT",),
    ("12", "dec", "dez"): ("DEC",),
}


def _replaced(ids: pa.Array, marks: bytes, pattern: str, replacement: str) -> pa.Array:
    """The same array if no id holds any of the marks, which is far quicker to learn."""
    text = bytes(ids.buffers()[2] or b"")
    if not any(mark in text for mark in marks):
        return ids
    return pc.replace_substring_regex(ids, pattern, replacement)


def _first_pipe_field(ids: pa.Array) -> pa.Array:
    has_pipe = b"|" in bytes(ids.buffers()[2] or b"")
    return pc.list_element(pc.split_pattern(ids, "|", max_splits=1), 0) if has_pipe else ids


def _without_version(ids: pa.Array) -> pa.Array:
    return _replaced(ids, b".", _VERSIONED, r"\1\2")


def _without_prefix(ids: pa.Array) -> pa.Array:
    bare = _replaced(ids, b":-", r"^([Gg]ene|[Tt]ranscript|rna)[:-]", "")
    return ids if bare is ids else _without_version(bare)


def _without_name(ids: pa.Array) -> pa.Array:
    """RSEM's --append-names writes ENSG00000141510.5_TP53."""
    if not pc.and_(pc.starts_with(ids, "ENS"), pc.match_substring(ids, "_")).true_count:
        return ids
    guarded = pc.replace_substring(ids, PAR_Y, "/Y")
    bare = pc.replace_substring_regex(guarded, r"^(ENS[A-Z]*[GT]\d+)(?:\.\d+)?(/Y)?_.+$", r"\1\2")
    return pc.replace_substring(bare, "/Y", PAR_Y)


# Each rule works on the spelling that the one before it left.
_LOOSER_RULES: dict[str, Callable[[pa.Array], pa.Array]] = {
    "by the text before the first |": _first_pipe_field,
    "without the version": _without_version,
    "without a GFF3 prefix": _without_prefix,
    "without an appended name": _without_name,
}


@dataclass(frozen=True, slots=True)
class IdMatch:
    """For each id given, its position among the known ids, or -1; and what each rule matched."""

    positions: Integers
    by_rule: dict[str, int]

    @property
    def found(self) -> Mask:
        return self.positions >= 0

    @property
    def is_exact(self) -> bool:
        return set(self.by_rule) <= {"exactly"}

    def describe(self) -> str:
        counts = [f"{count:,} {rule}" for rule, count in self.by_rule.items()]
        return f"{self.found.sum():,} of {len(self.positions):,} ids matched" + (
            f" ({', '.join(counts)})" if not self.is_exact else ""
        )


def positions_in(ids: pa.Array, known: pa.Array) -> Integers:
    """Each id's position in `known` by exact spelling, or -1."""
    return np.array(pc.index_in(ids, value_set=known).fill_null(-1), dtype=np.int64)


def are_unique(ids: pa.Array) -> Mask:
    """Which ids are given, and given once."""
    ids = ids.fill_null("")
    first = positions_in(ids, ids)
    return (np.bincount(first)[first] == 1) & np.asarray(pc.not_equal(ids, ""))


def repeated(ids: pa.Array) -> list[str]:
    """The ids that occur more than once."""
    tally = pc.value_counts(ids)
    return tally.field("values").filter(pc.greater(tally.field("counts"), 1)).to_pylist()


def match_ids(ids: pa.Array, known: pa.Array) -> IdMatch:
    """Match exactly, then by looser rules among what is left, wherever that is one-to-one."""
    positions = positions_in(ids, known)
    by_rule = {"exactly": int((positions >= 0).sum())}
    waiting = np.flatnonzero(positions < 0)
    if waiting.size:
        free = np.flatnonzero(np.bincount(positions + 1, minlength=len(known) + 1)[1:] == 0)
        own, theirs = _whole(ids.take(waiting)), _whole(known.take(free))
        for rule, loosen in _LOOSER_RULES.items():
            if not waiting.size or not free.size:
                break
            before, own, theirs = (own, theirs), loosen(own), loosen(theirs)
            if own is before[0] and theirs is before[1]:
                continue
            is_paired = (pairs := _one_to_one(own, theirs)) >= 0
            positions[waiting[is_paired]] = free[pairs[is_paired]]
            by_rule[rule] = int(is_paired.sum())
            is_free = np.bincount(pairs[is_paired], minlength=len(free)) == 0
            waiting, own = waiting[~is_paired], own.filter(~is_paired)
            free, theirs = free[is_free], theirs.filter(is_free)
    return IdMatch(positions, {rule: count for rule, count in by_rule.items() if count})


def loosest(ids: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The spelling that all the rules leave, which the spellings of one id share."""
    return reduce(lambda own, loosen: loosen(own), _LOOSER_RULES.values(), _whole(ids))


def _whole(ids: pa.Array | pa.ChunkedArray) -> pa.Array:
    return (ids.combine_chunks() if isinstance(ids, pa.ChunkedArray) else ids).cast(pa.string())


def _one_to_one(ids: pa.Array, known: pa.Array) -> Integers:
    pairs = positions_in(ids, known)
    claims = np.bincount(pairs[pairs >= 0], minlength=len(known))
    spellings = np.bincount(positions_in(known, known), minlength=len(known))
    return np.where((pairs >= 0) & (claims[pairs] == 1) & (spellings[pairs] == 1), pairs, -1)


def y_copies(ids: pa.Array) -> tuple[Integers, Integers]:
    """The rows of GENCODE's `_PAR_Y` copies, and of the X copy that each is added to."""
    copies = np.flatnonzero(np.asarray(pc.ends_with(ids, PAR_Y)))
    if not copies.size:
        return copies, copies
    originals = positions_in(pc.utf8_slice_codeunits(ids.take(copies), 0, -len(PAR_Y)), ids)
    return copies[originals >= 0], originals[originals >= 0]


def warn_of_dates(source: object, ids: pa.Array) -> None:
    """Name the rows whose gene a spreadsheet has turned into a date. None is guessed."""
    if rows := pc.indices_nonzero(pc.match_substring_regex(ids, _DATE)).to_pylist():
        dates = ids.take(rows).to_pylist()
        listed = "; ".join(
            f"row {row + 1:,}: {_genes_behind(date)}"
            for row, date in zip(rows[:40], dates, strict=False)
        )
        warn(
            f"{source}: a spreadsheet has turned {len(rows):,} gene names into dates "
            f"({examples(dates)}), which match no gene. Restore them as text ({listed})."
        )


def _genes_behind(date: str) -> str:
    parts = [
        part for part in re.findall(r"\w+", date.lower())[:3] if len(part) < 4 or part.isalpha()
    ]
    genes = [
        f"{stem}{int(number)}"
        for month, number in (parts[:2], parts[1::-1])
        for spellings, stems in _GENES_BY_MONTH.items()
        if number.isdecimal() and month.zfill(2) in spellings
        for stem in stems
    ]
    return f"{date} could be {' or '.join(dict.fromkeys(genes))}" if genes else date
