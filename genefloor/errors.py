"""The errors that genefloor raises on purpose. Each message gives the cause and the fix."""

from collections.abc import Iterable
from itertools import islice

# The exit status when some libraries or steps failed and the rest are done.
SOME_FAILED = 3


class GenefloorError(Exception):
    """Base of all of them."""

    exit_status = 2


class InputError(GenefloorError):
    """A file or an argument cannot be used."""


class NotFoundError(InputError):
    """The store has no release, species or data set of that name."""


class StoreError(GenefloorError):
    """The store is damaged or cannot be written, or a download failed."""

    exit_status = 4


def examples(values: Iterable[object], most: int = 3) -> str:
    """Quote the first few values for a message, showing invisible characters."""
    first = [repr(str(value)[:80]) for value in islice(values, most + 1)]
    return ", ".join(first[:most]) + (", ..." if len(first) > most else "") or "none"


def raise_all(problems: list[str], where: object) -> None:
    """Raise one InputError that lists every problem, if there is any."""
    if len(problems) == 1:
        raise InputError(f"{where}: {problems[0]}")
    if problems:
        lines = "".join(f"\n  - {problem}" for problem in problems)
        raise InputError(f"{where} has {len(problems):,} problems:{lines}")
