"""The rows that spreadsheets and read counters add to the data."""

_TOTALS = {"total", "totals", "grand total", "sum"}
_STAR_TALLIES = ("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous")
# HTSeq wrote these without the underscores before version 0.5.4.
_OLD_TALLIES = ("no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique")
TALLY_PATTERN = f"^(__|({'|'.join(_STAR_TALLIES + _OLD_TALLIES)})$)"


def is_total(name: str) -> bool:
    return name.casefold().rstrip(":") in _TOTALS


def is_summary(name: str) -> bool:
    """Whether a row's name is that of a total, or of a counter's tally such as `__no_feature`."""
    return is_total(name) or name.startswith("__") or name in _STAR_TALLIES + _OLD_TALLIES
