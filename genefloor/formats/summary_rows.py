"""The rows that spreadsheets and read counters add below the data."""

_TOTALS = {"total", "totals", "grand total", "sum"}


def is_summary(name: str) -> bool:
    """Whether a row's name is that of a total, or of an HTSeq tally such as `__no_feature`."""
    return name.casefold() in _TOTALS or name.startswith("__")
