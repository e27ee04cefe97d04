"""A sample sheet's groups, such as diagnosis and region."""

from collections import Counter
from collections.abc import Sequence

from genefloor.errors import InputError, examples
from genefloor.formats.files import PathLike
from genefloor.formats.tables import read_table
from genefloor.notes import warn

MOST_GROUPS = 12
UNLABELLED = "(no label)"


def read_sample_groups(
    sheet: PathLike | None, by: Sequence[str], samples: list[str]
) -> dict[str, list[str]]:
    """Each sample's label in the columns `by`; by default, in all that form a few groups."""
    if sheet is None:
        if by:
            raise InputError("--by names a column of the sample sheet. Add --sheet.")
        return {}
    table = read_table(sheet, {"sample": ["sample_id", "sample_name", "library"]})
    listed = table.text("sample")
    if repeats := [name for name, count in Counter(listed).items() if count > 1]:
        raise InputError(f"{table.path} lists {examples(repeats)} twice. Keep one row a sample.")
    rows = {name: row for row, name in enumerate(listed)}
    if len(missing := [name for name in samples if name not in rows]) == len(samples):
        raise InputError(
            f"{table.path} has none of the samples: it lists {examples(listed)}, and the bulk "
            f"table has {examples(samples)}. Use the same names."
        )
    if missing:
        warn(f"{table.path} lacks {len(missing):,} of the samples: {examples(missing)}.")
    groups = {}
    named = [by] if isinstance(by, str) else by
    for column in named or [title for title in table.header if title and title != "sample"]:
        cells = table.text(column)
        labels = [(cells[rows[name]] if name in rows else "") or UNLABELLED for name in samples]
        n_groups = len(set(labels))
        if named and n_groups > 4 * MOST_GROUPS:
            raise InputError(
                f"{table.path}: {column} has {n_groups:,} values, and the limit is "
                f"{4 * MOST_GROUPS}. Name a column of groups."
            )
        if named or 1 < n_groups <= min(MOST_GROUPS, len(samples) - 1):
            groups[column] = labels
    if not groups:
        warn(f"No column of {table.path} forms 2 to {MOST_GROUPS} groups. Name one with --by.")
    return groups
