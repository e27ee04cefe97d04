"""Tables of the other names of an assembly's sequences, such as UCSC's chromAlias."""

from collections import Counter
from pathlib import Path

from genefloor.formats.rows import open_rows


def read_aliases(path: Path) -> dict[str, list[str]]:
    """For each name, all the names of its sequence, which share a row.

    NCBI's assembly report also gives each scaffold's chromosome, so a name that is in several
    rows belongs to the row that it starts, or else to none.
    """
    rows = [list(dict.fromkeys(filter(None, cells))) for _, cells in open_rows(path)]
    rows = [names for names in rows if not names[0].startswith("#")]
    times = Counter(name for names in rows for name in names)
    firsts = Counter(names[0] for names in rows)
    aliases: dict[str, list[str]] = {}
    for names in rows:
        own = [
            name for name in names if times[name] == 1 or (name == names[0] and firsts[name] == 1)
        ]
        aliases |= dict.fromkeys(own, own)
    return aliases
