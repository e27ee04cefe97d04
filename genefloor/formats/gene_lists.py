"""Lists of genes, and GMT files of gene sets."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa

from genefloor.errors import InputError, examples
from genefloor.formats.files import PathLike, existing
from genefloor.formats.gene_lookup import GeneLookup
from genefloor.formats.identifiers import warn_of_dates
from genefloor.formats.rows import open_rows
from genefloor.formats.tables import loose_key, open_table

GenesLike: TypeAlias = PathLike | Iterable[str]

_IDS = ("gene_id", "ensembl_id", "gene", "genes", "probe", "probes", "target", "marker")
_SYMBOLS = ("symbol", "gene_symbol", "gene_name")


@dataclass(frozen=True, slots=True)
class GeneList:
    """Each gene's name, its symbol if the table has both, and the data sets of a `tregs` table."""

    source: str
    names: list[str]
    symbols: list[str]
    datasets: set[str] = field(default_factory=set)

    @property
    def lookup(self) -> GeneLookup:
        symbols = dict(zip(self.names, self.symbols, strict=True))
        return GeneLookup(pa.array(list(symbols)), pa.array(list(symbols.values())))

    def find_in(self, known: GeneLookup) -> dict[str, list[int]]:
        found = zip(self.names, known.find(self.names), known.find(self.symbols), strict=True)
        return {name: by_name or by_symbol for name, by_name, by_symbol in found}


def read_genes(genes: GenesLike) -> GeneList:
    """Names, a file with one on each line, or a table with a gene_id or symbol column."""
    if isinstance(genes, str | os.PathLike):
        found = _from_file(existing(genes))
        warn_of_dates(found.source, pa.array(found.names, pa.string()))
    else:
        names = [str(name).strip() for name in genes]
        found = GeneList("The list", names, names)
    if not found.names:
        raise InputError(f"{found.source} names no genes. Give one id or symbol on each line.")
    return found


def _from_file(path: Path) -> GeneList:
    opened = open_table(path, is_header=_names_genes)
    if not _names_genes(opened.header):
        filled = [[cell for cell in cells if cell] for _, cells in opened.source]
        if sum(len(cells) > 1 for cells in filled) > max(1, len(filled) / 2):
            raise InputError(
                f"{path} has the columns {examples(opened.header, 9)}. Name one gene_id or symbol."
            )
        names = [cell for cells in filled if not cells[0].startswith("#") for cell in cells]
        return GeneList(str(path), names, names)
    table = opened.read()
    names, symbols = table.text(*_IDS, *_SYMBOLS), table.text(*_SYMBOLS, *_IDS)
    rows = [row for row in range(len(names)) if names[row] or symbols[row]]
    datasets = set()
    if table.find("dataset") and table.find("subset"):
        subsets, owners = table.text("subset"), table.text("dataset")
        rows = [row for row in rows if subsets[row] == "all"] or rows
        datasets = {owners[row] for row in rows}
    return GeneList(
        str(table.path),
        [names[row] or symbols[row] for row in rows],
        [symbols[row] or names[row] for row in rows],
        datasets,
    )


def _names_genes(cells: list[str]) -> bool:
    return not set(map(loose_key, (*_IDS, *_SYMBOLS))).isdisjoint(map(loose_key, cells))


def read_gmt(path: PathLike) -> dict[str, tuple[str, list[str]]]:
    """Each set's description and genes, by its name."""
    sets: dict[str, tuple[str, list[str]]] = {}
    rows = open_rows(path := existing(path), separator="\t")
    for number, (name, *rest) in rows:
        if name.startswith("#"):
            continue
        if not rest:
            raise InputError(
                f"{path}, line {number:,}: no tab. A GMT line has a name, a description and the "
                "genes, separated by tabs."
            )
        if name in sets:
            raise InputError(f"{path}, line {number:,}: a second set named {name!r}. Keep one.")
        # Enrichr writes a weight after a comma.
        sets[name] = rest[0], [gene.partition(",")[0] for gene in rest[1:] if gene]
    if not sets:
        raise InputError(f"{path} has no gene sets. Check that it was saved whole.")
    return sets
