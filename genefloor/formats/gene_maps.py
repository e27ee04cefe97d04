"""Reading BgeeCall's transcript-to-gene and gene-to-biotype tables."""

from pathlib import Path

from genefloor.errors import InputError
from genefloor.formats.tables import MISSING, TextTable, read_table


def read_tx2gene(path: Path) -> dict[str, str]:
    """Each target's gene. A region maps to itself."""
    columns = {"TXNAME": ["transcript_id", "target_id", "tx"], "GENEID": ["gene_id", "gene"]}
    table = read_table(path, columns)
    return _mapping(table, "TXNAME", table.text("GENEID"))


def read_biotypes(path: Path) -> tuple[dict[str, str | None], set[str]]:
    """Each gene's biotype, and the ids that are intergenic regions."""
    table = read_table(path, {"id": ["gene_id"], "biotype": ["gene_biotype"], "type": []})
    types = [cell.casefold() for cell in table.text("type")]
    for line, cell in zip(table.lines, types, strict=True):
        if cell not in {"genic", "intergenic"}:
            raise InputError(f"{path}, line {line:,}: type is {cell!r}. Use genic or intergenic.")
    regions = {name for name, kind in _mapping(table, "id", types).items() if kind == "intergenic"}
    biotypes = {
        name: None if biotype.casefold() in MISSING else biotype
        for name, biotype in _mapping(table, "id", table.text("biotype"), optional=True).items()
        if name not in regions
    }
    return biotypes, regions


def _mapping(
    table: TextTable, key: str, values: list[str], optional: bool = False
) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for line, name, value in zip(table.lines, table.text(key), values, strict=True):
        if not name or not (value or optional):
            raise InputError(f"{table.path}, line {line:,}: an id is empty. Fill it in.")
        if mapping.setdefault(name, value) != value:
            raise InputError(
                f"{table.path}, line {line:,}: {name!r} is given both {mapping[name]!r} and "
                f"{value!r}. Keep one."
            )
    return mapping
