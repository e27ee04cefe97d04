"""Finding the genes that people name, by id or by symbol."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from genefloor.formats.identifiers import loosest


@dataclass(frozen=True, slots=True)
class GeneLookup:
    ids: pa.Array
    symbols: pa.Array

    @classmethod
    def of(cls, genes: pa.Table) -> "GeneLookup":
        return cls(genes["gene_id"].combine_chunks(), genes["symbol"].combine_chunks())

    def find(self, names: Sequence[str]) -> list[list[int]]:
        """For each name, the positions of the genes that it can mean: none, one or several.

        An id comes first, then a symbol, then either in another case, then an id's other version.
        """
        found: dict[str, list[int]] = {name.strip(): [] for name in names}
        spellings = [(self.ids, _same), (self.symbols, _same), (self.symbols, pc.utf8_lower)]
        for column, spelt in (*spellings, (self.ids, pc.utf8_lower), (self.ids, loosest)):
            waiting = [name for name, positions in found.items() if not positions]
            if not waiting:
                break
            known, keys = spelt(column), spelt(pa.array(waiting, pa.string()))
            hits = pc.indices_nonzero(pc.is_in(known, keys))
            by_key: dict[str, list[int]] = {}
            for key, position in zip(known.take(hits).to_pylist(), hits.to_pylist(), strict=True):
                by_key.setdefault(key, []).append(position)
            found |= zip(waiting, (by_key.get(key, []) for key in keys.to_pylist()), strict=True)
        return [found[name.strip()] for name in names]


def _same(names: pa.Array) -> pa.Array:
    return names
