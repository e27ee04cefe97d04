"""The RNA content of a reference's types, from a table of the user's."""

from collections.abc import Mapping

import numpy as np

from genefloor.arrays import Floats
from genefloor.errors import InputError, examples
from genefloor.formats.files import PathLike
from genefloor.formats.rna_content import read_rna_content
from genefloor.formats.tables import column_key
from genefloor.notes import note
from genefloor.queries.signatures import Reference


def given_content(
    reference: Reference, content: PathLike | Mapping[str, float], column: str | None, fill: bool
) -> tuple[str, Floats]:
    """The content's source, and its value for each type. With `fill`, UMIs stand in for gaps."""
    source, given = read_rna_content(content, column)
    values = np.array([given.get(column_key(name), np.nan) for name in reference.types])
    if (is_missing := np.isnan(values)).any():
        missing = examples((reference.types[k] for k in np.flatnonzero(is_missing)), 20)
        if not fill or is_missing.all():
            raise InputError(
                f"There is no RNA content for {missing} in {source}, which has "
                f"{examples(given, 20)}. Add a row for each of {reference.name}'s types"
                + ("." if is_missing.all() else ", or add --fill-content to use their UMIs.")
            )
        umis = reference.signature.mean_total
        values = np.where(is_missing, umis * np.exp(np.nanmean(np.log(values / umis))), values)
        note(f"The content of {missing} is their UMIs, on the scale of {source}.")
    return source, values
