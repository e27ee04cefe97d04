"""Finding the genes that people name, by id or by symbol."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from genefloor.formats.identifiers import match_ids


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
        for column, folds in ((self.ids, 0), (self.symbols, 0), (self.symbols, 1), (self.ids, 1)):
            waiting = [name for name, positions in found.items() if not positions]
            if not waiting:
                break
            known = pc.utf8_lower(column) if folds else column
            keys = [name.lower() for name in waiting] if folds else waiting
            hits = pc.indices_nonzero(pc.is_in(known, pa.array(keys, pa.string())))
            by_key: dict[str, list[int]] = {}
            for key, position in zip(known.take(hits).to_pylist(), hits.to_pylist(), strict=True):
                by_key.setdefault(key, []).append(position)
            found |= {name: by_key.get(key, []) for name, key in zip(waiting, keys, strict=True)}
        if waiting := [name for name, positions in found.items() if not positions]:
            positions = match_ids(pa.array(waiting, pa.string()), self.ids).positions.tolist()
            found |= {name: [at] for name, at in zip(waiting, positions, strict=True) if at >= 0}
        return [found[name.strip()] for name in names]
