"""The one matcher of gene and transcript ids between two sources."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefloor.arrays import Integers, Mask

# Only these families carry versions. The dots in F54D7.7.1 or AT1G14040.1 are part of the id.
_VERSIONED = r"^(ENS[A-Z]*[GT]\d+|[NX][MR]_\d+)\.\d+(?:_\d+)?(_PAR_Y)?$"


def _first_pipe_field(ids: pa.Array) -> pa.Array:
    return pc.list_element(pc.split_pattern(ids, "|", max_splits=1), 0)


def _without_version(ids: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(_first_pipe_field(ids), _VERSIONED, r"\1\2")


_LOOSER_RULES: dict[str, Callable[[pa.Array], pa.Array]] = {
    "by the text before the first |": _first_pipe_field,
    "without the version": _without_version,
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


def repeated(ids: pa.Array) -> list[str]:
    """The ids that occur more than once."""
    tally = pc.value_counts(ids)
    return tally.field("values").filter(pc.greater(tally.field("counts"), 1)).to_pylist()


def match_ids(ids: pa.Array, known: pa.Array) -> IdMatch:
    """Match exactly, then by looser rules among what is left, wherever that is one-to-one."""
    positions = positions_in(ids, known)
    by_rule = {"exactly": int((positions >= 0).sum())}
    for rule, loosen in _LOOSER_RULES.items():
        is_free = np.ones(len(known), bool)
        is_free[positions[positions >= 0]] = False
        waiting, free = np.flatnonzero(positions < 0), np.flatnonzero(is_free)
        if not waiting.size or not free.size:
            break
        pairs = _one_to_one(loosen(ids.take(waiting)), loosen(known.take(free)))
        positions[waiting[pairs >= 0]] = free[pairs[pairs >= 0]]
        by_rule[rule] = int((pairs >= 0).sum())
    return IdMatch(positions, {rule: count for rule, count in by_rule.items() if count})


def _one_to_one(ids: pa.Array, known: pa.Array) -> Integers:
    pairs = positions_in(ids, known)
    claims = np.bincount(pairs[pairs >= 0], minlength=len(known))
    spellings = np.bincount(positions_in(known, known), minlength=len(known))
    return np.where((pairs >= 0) & (claims[pairs] == 1) & (spellings[pairs] == 1), pairs, -1)
