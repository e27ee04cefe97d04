"""Tables with a row for each gene and a column for each sample: counts, TPM or a matrix."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from genefloor.arrays import Floats
from genefloor.errors import InputError, examples
from genefloor.formats.columns import NUMBER, TEXT, Types, converted, read_columns
from genefloor.formats.identifiers import warn_of_dates
from genefloor.formats.numbers import MISSING, is_number
from genefloor.formats.summary_rows import TALLY_PATTERN, is_total
from genefloor.formats.tables import OpenTable, column_key, open_table
from genefloor.notes import note

STAR_COLUMNS = ("unstranded", "forward", "reverse")

# Titles are compared without their spaces, dots and underscores.
_ID = re.compile(r"(ensembl)?(gene|feature|target|transcript)?id|gene|ensembl(gene)?")
_SYMBOL = re.compile(r"(external|hgnc|mgi)?(gene)?(symbol|name)s?|description")
_LENGTH = re.compile(r"(gene)?length")
_ABOUT_GENES = re.compile(
    r"entrez(gene)?(id)?|transcriptids?|(gene)?(bio)?type|chr(om(osome(name)?)?)?|seqnames?|strand|"
    r"(gene)?(start|end)(position)?|eff(ective)?length|width|gccontent"
)
_ID_TITLE = re.compile(
    r"(genes?|ids?|names?|symbols?|features?|ensembl|entrez|transcript|target|samples?|cells?|"
    r"barcodes?|probe|ref|row|index|hugo|hgnc|tracking|x|unnamed0|indexlevel0)*"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class GeneTable:
    """The samples' values by name, without the counter's own tallies.

    Attributes:
        writer: featureCounts, HTSeq, STAR or `a count table`.
    """

    source: str
    writer: str
    ids: pa.Array
    symbols: pa.Array | None
    length: Floats | None
    columns: dict[str, pa.ChunkedArray]


def open_gene_table(path: Path, is_header: Callable[[list[str]], bool] | None = None) -> OpenTable:
    return open_table(path, is_header=is_header, is_data=_is_data)


def read_gene_table(table: OpenTable, most: int | None = None) -> GeneTable:
    header = table.header if table.has_header else _implied_header(table)
    return _gene_table(
        str(table.path), header, table.head, lambda types: read_columns(table, types, most)
    )


def gene_table_of(source: str, rows: pa.Table) -> GeneTable:
    """The same from a table in memory."""
    first = zip(*(column[:50].to_pylist() for column in rows.columns), strict=True)
    return _gene_table(
        source,
        [title.strip() for title in rows.column_names],
        [["" if cell is None else str(cell) for cell in row] for row in first],
        lambda types: [converted(source, rows, *wanted) for wanted in types.items()],
    )


def text_columns(header: list[str], head: list[list[str]]) -> list[int]:
    """The positions of the columns that describe the genes: by their titles, or as words."""
    found = []
    for position, key in enumerate(map(_key, header)):
        cells = (row[position] for row in head[:20] if row[position].casefold() not in MISSING)
        kinds = [cell.isdecimal() or is_number(cell) or "inf" in cell.lower()[:4] for cell in cells]
        is_titled = any(known.fullmatch(key) for known in (_ID, _SYMBOL, _ABOUT_GENES))
        if is_titled or 2 * sum(kinds) < len(kinds):
            found.append(position)
    return found


def symbol_column(header: list[str], positions: Iterable[int]) -> int | None:
    """GCT files keep the symbol under `Description`, so that title is the last resort."""
    fitting = [i for i in positions if _SYMBOL.fullmatch(_key(header[i]))]
    return min(fitting, key=lambda i: _key(header[i]) == "description", default=None)


def _key(title: str) -> str:
    return re.sub(r"[\W_]", "", column_key(title))


def _is_data(cells: list[str]) -> bool:
    """Samples may be named by numbers, if the first title shows the row to be a header."""
    return not _ID_TITLE.fullmatch(_key(cells[0])) and any(map(is_number, cells[1:]))


def _implied_header(table: OpenTable) -> list[str]:
    """HTSeq and STAR write no header."""
    first = table.head[0]
    if first[0] == "N_unmapped" and len(first) == 4:
        return ["gene_id", *STAR_COLUMNS]
    if len(first) == 2 or (len(first) == 3 and not is_number(first[1])):
        return ["gene_id", *["symbol"][: len(first) - 2], table.path.name.split(".")[0] or "counts"]
    raise InputError(
        f"{table.path} starts with {examples(first, 4)}, which looks like a gene's row. Add a "
        "header row that names the samples, with gene_id as its first title."
    )


def _id_column(header: list[str], head: list[list[str]], texts: list[int]) -> tuple[int, bool]:
    """The position of the ids, and whether the first column only numbers the rows."""
    firsts = [row[0] for row in head]
    is_numbering = any(firsts == list(map(str, range(n, n + len(head)))) for n in (0, 1))
    titled = [i for i in texts if _ID.fullmatch(_key(header[i]))]
    if texts and 0 not in texts and (is_numbering or titled or _key(header[0])):
        return (titled or texts)[0], is_numbering or not header[0]
    # Of a symbol and an id, the id is the safer key.
    return titled[0] if titled and _SYMBOL.fullmatch(_key(header[0])) else 0, False


def _gene_table(
    source: str,
    header: list[str],
    head: list[list[str]],
    read: Callable[[Types], list[pa.ChunkedArray]],
) -> GeneTable:
    texts = text_columns(header, head)
    ids_at, is_numbered = _id_column(header, head, texts)
    rest = [i for i in range(is_numbered, len(header)) if i != ids_at]
    rest = [i for i in rest if header[i] or any(row[i] for row in head)]
    length_at = next((i for i in rest if _LENGTH.fullmatch(_key(header[i]))), None)
    about = [i for i in rest if i == length_at or i in texts]
    samples = [i for i in rest if i not in about]
    _check_names(source, [header[i] for i in samples], header)
    symbols_at = symbol_column(header, about)
    types = {ids_at: TEXT, symbols_at: TEXT, length_at: NUMBER} | dict.fromkeys(samples, NUMBER)
    wanted = {position: kind for position, kind in types.items() if position is not None}
    columns = dict(zip(wanted, read(wanted), strict=True))
    ids = columns[ids_at].combine_chunks()
    writer = "featureCounts" if header[:2] == ["Geneid", "Chr"] else "a count table"
    if about and writer != "featureCounts":
        titles = examples((header[i] for i in about), 8)
        note(f"{source}: these columns describe the genes, and are not samples: {titles}.")
    if (is_tally := pc.match_substring_regex(ids, TALLY_PATTERN)).true_count:
        note(f"{source}: left out {is_tally.true_count} rows of unassigned reads.")
        writer = "STAR" if ids[0].as_py() == "N_unmapped" and "unstranded" in header else "HTSeq"
    if (is_unnamed := pc.equal(ids, "")).true_count:
        note(f"{source}: left out {is_unnamed.true_count:,} rows without an id.")
    is_sum = pc.match_substring_regex(ids, "(?i)^(grand )?totals?$")
    if (is_gene := pc.invert(pc.or_(pc.or_(is_tally, is_sum), is_unnamed))).false_count:
        columns = {position: column.filter(is_gene) for position, column in columns.items()}
        ids = ids.filter(is_gene)
    if not len(ids):
        raise InputError(f"{source} has no genes. Give a row for each, with its id first.")
    warn_of_dates(source, ids)
    return GeneTable(
        source=source,
        writer=writer,
        ids=ids,
        symbols=None if symbols_at is None else columns[symbols_at].combine_chunks(),
        length=None if length_at is None else columns[length_at].to_numpy(),
        columns=_without_totals(source, {header[i]: columns[i] for i in samples}),
    )


def _without_totals(source: str, columns: dict[str, pa.ChunkedArray]) -> dict[str, pa.ChunkedArray]:
    """A sample may be called `total`, as total RNA is, so the values decide."""
    for title in filter(is_total, columns):
        others = {name: column for name, column in columns.items() if name != title}
        sums = sum(column.to_numpy() for column in others.values())
        if others and np.allclose(sums, columns[title].to_numpy(), 1e-3, equal_nan=True):
            note(f"{source}: left out the column {title!r}, the sum of the others.")
            return others
    return columns


def _check_names(source: str, samples: list[str], header: list[str]) -> None:
    if not samples:
        raise InputError(
            f"{source} has no sample columns: of {examples(header, 8)}, none holds numbers. Give "
            "the gene id first, then a column for each sample."
        )
    if "" in samples:
        raise InputError(f"{source} has a column of numbers without a name. Name every sample.")
    if repeats := [name for name, count in Counter(samples).items() if count > 1]:
        raise InputError(f"{source} has several samples named {examples(repeats)}. Rename them.")
