"""Region ids, and writing regions as BED or GTF."""

import re
from typing import BinaryIO

import pyarrow as pa

from genefloor.errors import InputError

_REGION_ID = re.compile(r"(.+)[_-](\d{1,15})[_-](\d{1,15})")


def region_id(sequence: str, start: int, end: int) -> str:
    return f"{sequence}_{start}_{end}"


def coordinates_of(identifier: str) -> tuple[str, int, int] | tuple[None, None, None]:
    """The sequence, start and end that an id spells, if it does. Sequence names may hold `_`."""
    if (found := _REGION_ID.fullmatch(identifier)) and int(found[2]) <= int(found[3]):
        return found[1], int(found[2]), int(found[3])
    return None, None, None


def write_bed(regions: pa.Table, stream: BinaryIO) -> None:
    for name, sequence, start, end in _located(regions):
        stream.write(f"{sequence}\t{start - 1}\t{end}\t{name}\n".encode())


def write_gtf(regions: pa.Table, stream: BinaryIO) -> None:
    """Each region is a gene with one exon, so the rows can be appended to an annotation."""
    for name, sequence, start, end in _located(regions):
        gene = f'gene_id "{name}"; gene_biotype "intergenic";'
        for kind in ("gene", "transcript", "exon"):
            attributes = gene if kind == "gene" else f'{gene} transcript_id "{name}";'
            row = f"{sequence}\tgenefloor\t{kind}\t{start}\t{end}\t.\t+\t.\t{attributes}\n"
            stream.write(row.encode())


def _located(regions: pa.Table) -> list[tuple[str, str, int, int]]:
    if regions["start"].null_count:
        raise InputError(
            "These regions were imported with ids that give no coordinates. Export them as .tsv."
        )
    columns = (regions[name].to_pylist() for name in ("region_id", "sequence", "start", "end"))
    return list(zip(*columns, strict=True))
