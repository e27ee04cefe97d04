"""What a file is, found by reading all of it as its own command would."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from genefloor.errors import InputError, examples
from genefloor.formats import abundances, halo
from genefloor.formats.annotation import read_annotation_as
from genefloor.formats.bulk import Bulk, LoggedError, read_bulk
from genefloor.formats.call_files import read_calls
from genefloor.formats.count_tables import read_count_table
from genefloor.formats.fasta import fasta_records
from genefloor.formats.fastq import Reads, check_whole, n_reads, read_fastq_sheet, read_length
from genefloor.formats.files import HDF5_MAGIC, extension, first_bytes, text_lines
from genefloor.formats.gene_lists import read_genes, read_gmt
from genefloor.formats.gene_tables import open_gene_table, text_columns
from genefloor.formats.libraries import (
    GENERIC_NAMES,
    LIBRARY_SPELLINGS,
    Library,
    find_libraries,
    listed_libraries,
)
from genefloor.formats.rows import SEPARATOR_NAMES
from genefloor.formats.tables import OpenTable, loose_key, open_table

if TYPE_CHECKING:
    from genefloor.formats.cells import CellMatrix

# A table of genes with more columns is taken for a matrix of cells, and streamed.
MOST_SAMPLES = 2_000
_ANNOTATION_ROW = re.compile(r"##gff-version|([^\t#]*\t){3}\d+\t\d+\t[^\t]*\t[-+.?]\t[.012]\t")
_MATRIX_EXTENSIONS = {"h5ad", "h5", "loom", "mtx", "rds", "rda", "rdata", "h5seurat"}
_MOST_LABELS = 500


@dataclass(slots=True)
class Description:
    """A row of `inspect`, and what of the file can be matched to a species or a data set."""

    row: dict[str, Any]
    genes: pa.Array | None = None
    matrix: "CellMatrix | None" = None
    sequences: pa.Array | None = None
    libraries: list[Library] = field(default_factory=list)
    bulk: Bulk | None = None
    problems: list[str] = field(default_factory=list)


def describe(path: Path, layer: str | None = None) -> Description:
    if path.is_dir():
        is_library = any((path / name).is_file() for name in GENERIC_NAMES)
        return _quantification(path) if is_library else _matrix(path, layer)
    if path.is_fifo():
        raise InputError(f"{path} is a pipe, which can be read only once. Save it to a file.")
    start = first_bytes(path).removeprefix(b"\xef\xbb\xbf")
    if start.startswith(HDF5_MAGIC) and _is_kallistos(path):
        return _quantification(path)
    if start.startswith((HDF5_MAGIC, b"%%Matrix")) or extension(path) in _MATRIX_EXTENSIONS:
        return _matrix(path, layer)
    by_start = {b">": _fasta, b"@": _fastq, b"[": _calls}
    if reader := {"gmt": _gene_sets}.get(extension(path)) or by_start.get(start[:1]):
        return reader(path)
    is_text = not start.startswith((b"PK\x03\x04", b"\xd0\xcf", b"PAR1"))
    if extension(path) in {"gtf", "gff", "gff3"} or (
        is_text and any(map(_ANNOTATION_ROW.match, islice(text_lines(path, "replace"), 50)))
    ):
        return _annotation(path)
    return _table(path, layer)


def label_columns(columns: dict[str, tuple[int, int]]) -> str | None:
    """Of columns with their numbers of values and of rows, those that form groups."""
    usable = (
        f"{title} ({n_values:,})"
        for title, (n_values, n_rows) in columns.items()
        if title and 0 < n_values <= min(_MOST_LABELS, n_rows - 1)
    )
    return ", ".join(usable) or None


def _is_kallistos(path: Path) -> bool:
    from genefloor.formats import hdf5

    with hdf5.decoding(path), hdf5.open_file(path) as file:
        return "est_counts" in file


def _matrix(path: Path, layer: str | None) -> Description:
    from genefloor.formats.matrix_survey import survey

    row, matrix = survey(path, layer)
    groups = row.pop("groups")
    return Description(
        {"kind": "cell matrix", "labels": label_columns(groups), **row},
        genes=pa.array(matrix.gene_ids, pa.string()),
        matrix=matrix,
    )


def _quantification(path: Path) -> Description:
    [library] = find_libraries(path)
    read = abundances.read_abundances(library.path)
    row = {"kind": "quantification", "format": read.source, "n_samples": 1}
    row |= {"units": "estimated counts and TPM", "counts": abundances.counts_place(read.source)}
    row["n_genes" if read.source == "RSEM genes" else "n_targets"] = len(read.ids)
    return Description(row | {"commands": "call, build reference"}, libraries=[library])


def _fasta(path: Path) -> Description:
    lengths = {record.name: len(record.bases) for record in fasta_records(path)}
    row = {"kind": "sequences", "format": "FASTA", "n_targets": len(lengths)}
    row["detail"] = f"{sum(lengths.values()):,} bases; {examples(lengths)}"
    row["commands"] = "build candidates (--genome or --transcripts), import reference --regions"
    return Description(row, sequences=pa.array(list(lengths), pa.string()))


def _fastq(path: Path) -> Description:
    length = read_length(path)
    row = {"kind": "reads", "format": "FASTQ", "commands": "quantify (through a sheet)"}
    return Description(row | {"detail": f"{n_reads(path):,} reads of {length:g} bases"})


def _annotation(path: Path) -> Description:
    format_name, loci = read_annotation_as(path)
    genes = {locus.gene_id: locus.biotype for locus in loci}
    sequences = dict.fromkeys(locus.sequence for locus in loci)
    named = f"{len(sequences):,} ({examples(sequences)})"
    n_coding = list(genes.values()).count("protein_coding")
    row = {
        "kind": "annotation",
        "format": format_name,
        "n_genes": len(genes),
        "n_transcripts": len({name for locus in loci for name in locus.transcripts}),
        "detail": f"coding genes: {n_coding:,}; sequences: {named}",
        "commands": "build candidates, import reference, import bgee",
    }
    return Description(row, genes=pa.array(list(genes), pa.string()))


def _gene_sets(path: Path) -> Description:
    sets = read_gmt(path)
    genes = list(dict.fromkeys(gene for _, members in sets.values() for gene in members))
    row = {"kind": "gene sets", "format": "GMT", "n_genes": len(genes), "commands": "enrich --sets"}
    return Description(row | {"detail": f"{len(sets):,} sets"}, genes=pa.array(genes, pa.string()))


def _calls(path: Path) -> Description:
    calls = read_calls(path, ["tpm", "p_value"])
    genes, libraries, methods = (
        calls[name].combine_chunks().dictionary for name in ("gene_id", "library", "method")
    )
    row = {"kind": "calls", "format": "JSON", "n_genes": len(genes), "n_samples": len(libraries)}
    row |= {"detail": f"by {examples(methods)}", "commands": "merge, evaluate"}
    return Description(row, genes=genes)


def _library_sheet(path: Path) -> Description:
    libraries, problems = listed_libraries((), path)
    conditions = {title for library in libraries for title in library.conditions}
    groups = {
        title: (len({library.conditions[title] for library in libraries}), len(libraries))
        for title in sorted(conditions)
    }
    row = {"kind": "library sheet", "n_samples": len(libraries), "labels": label_columns(groups)}
    row["commands"] = "call, build reference, build calls, merge"
    found = [library for library in libraries if library.path.is_file()]
    return Description(row, libraries=found, problems=problems)


def _fastq_sheet(path: Path) -> Description:
    def problem(reads: Reads) -> str | None:
        try:
            for file in reads.files:
                read_length(file)
            check_whole(reads)
        except InputError as error:
            return f"library {reads.name!r}: {error}"
        return None

    libraries = read_fastq_sheet(path)
    row = {"kind": "FASTQ sheet", "n_samples": len(libraries), "commands": "quantify"}
    return Description(row, problems=list(filter(None, map(problem, libraries))))


def _export(path: Path) -> Description:
    export = halo.open_export(path)
    objects = export.read(export.copies)
    row = {
        "kind": "HALO export",
        "units": "puncta",
        "n_cells": len(objects.sections),
        "commands": "puncta",
    }
    return Description(row | {"counts": ", ".join(export.copies), "n_samples": len(objects.places)})


def _rectangles(path: Path) -> Description:
    row = {"kind": "rectangles", "n_samples": len(halo.read_rectangles(path))}
    return Description(row | {"commands": "puncta --exclude"})


def _plain(kind: str, commands: str | None) -> Callable[[Path], Description]:
    def described(path: Path) -> Description:
        table = open_table(path, is_header=lambda cells: _reader_for(cells) is not None).read()
        groups = {
            title: (len({row[position] for row in table.rows}), len(table.rows))
            for position, title in enumerate(table.header)
        }
        row = {"kind": kind, "labels": label_columns(groups), "commands": commands}
        row["detail"] = f"{len(table.rows):,} rows under {examples(table.header, 12)}"
        if title := table.find("gene_id", "ensembl_id", "gene", "symbol"):
            genes = pa.array(list(dict.fromkeys(table.text(title))), pa.string())
            return Description({**row, "n_genes": len(genes)}, genes=genes)
        return Description(row)

    return described


_SAMPLE = "|".join(map(loose_key, ("library", *LIBRARY_SPELLINGS)))
# The titles that tell each kind of table, as patterns that must all be found.
_BY_TITLES: list[tuple[tuple[str, ...], Callable[[Path], Description]]] = [
    (("call", "method", "geneid|transcriptid"), _calls),
    ((_SAMPLE, "fastq1?|r1"), _fastq_sheet),
    ((_SAMPLE, "path|file"), _library_sheet),
    (("xmin", "xmax", "ymin", "ymax", "sample|section"), _rectangles),
    ((".*rankinvar(iance)?",), _plain("TREG table", "import tregs, enrich, panel --probes")),
    (("txname", "geneid"), _plain("transcript map", "import reference --tx2gene")),
    (("id", "biotype", "type"), _plain("biotypes", "import reference --biotypes")),
    (("geneid|gene|id", "truth|expressed|active|present"), _plain("truth set", "evaluate --truth")),
    (("celltype", "geneid|gene|symbol"), _plain("markers", "deconvolve --genes")),
    (("celltype", "rnacontent|.*(area|size).*"), _plain("RNA content", "deconvolve --rna-content")),
    (("imagelocation", "objectid"), _plain("HALO export without puncta", None)),
    (("cell(id|name)?|barcodes?|celltype",), _plain("cell labels", "build dataset --cells")),
]


def _reader_for(header: list[str]) -> Callable[[Path], Description] | None:
    if len(header) < 2:
        return None
    if abundances.quantifier(header):
        return _quantification
    if halo.is_export(header):
        return _export
    keys = list(map(loose_key, header[:200]))
    for patterns, reader in _BY_TITLES:
        if all(any(re.fullmatch(pattern, key) for key in keys) for pattern in patterns):
            return reader
    return None


def _table(path: Path, layer: str | None) -> Description:
    table = open_gene_table(path, lambda cells: _reader_for(cells) is not None)
    if len(table.header) > MOST_SAMPLES:
        return _matrix(path, layer)
    if reader := _reader_for(table.header):
        found = reader(path)
    elif len(table.header) == 1:
        names = pa.array(read_genes(path).names, pa.string())
        row = {"kind": "gene list", "n_genes": len(names)}
        row["commands"] = "enrich, panel --probes, deconvolve --genes"
        found = Description(row, genes=names)
    elif _has_samples(table):
        found = _gene_table(path, table)
    else:
        found = _plain("table", "those that take a sheet, a list of genes or labels")(path)
    form = table.source.form
    if found.row.get("format") in {None, "JSON", "a count table"}:
        found.row["format"] = f"text with {SEPARATOR_NAMES[form]}" if len(form) == 1 else form
    return found


def _has_samples(table: OpenTable) -> bool:
    """Whether most columns after the first hold numbers, or the last two do."""
    width, texts = len(table.header), set(text_columns(table.header, table.head)) - {0}
    return bool(table.head) and (2 * len(texts) < width or width - 1 not in texts)


def _gene_table(path: Path, table: OpenTable) -> Description:
    row: dict[str, Any] = {"kind": "gene table"}
    if table.head[0][0] == "N_unmapped" and (not table.has_header or "unstranded" in table.header):
        counts = read_count_table(path)
        sums = ", ".join(f"{name} {own.sum():,.0f}" for name, own in counts.columns.items())
        row |= {"format": "STAR", "units": "counts", "n_genes": len(counts.ids), "n_samples": 1}
        row |= {"counts": sums, "commands": "call (name the strand under `column` in a sheet)"}
        return Description(row, genes=counts.ids)
    try:
        bulk = read_bulk(path)
    except LoggedError as error:
        return Description(row | {"units": "logged or scaled", "detail": str(error)})
    are_whole = not any((np.nan_to_num(own.to_numpy()) % 1).any() for own in bulk.columns)
    is_scaled = not are_whole and np.allclose(bulk.totals, 1e6, 0.01)
    units = "counts" if are_whole else "TPM or CPM" if is_scaled else "estimated or scaled counts"
    row |= {"format": bulk.writer, "units": units, "counts": examples(bulk.samples, 6)}
    row |= {"n_genes": len(bulk.gene_ids), "n_samples": len(bulk.samples)}
    row["commands"] = "deconvolve" + ", call" * (not is_scaled)
    row["commands"] += ", build dataset --cells" * (are_whole and len(bulk.samples) > 20)
    names = [] if is_scaled else bulk.samples
    libraries = [Library(abundances.library_name(name), path, {}, name) for name in names]
    return Description(row, genes=bulk.gene_ids, libraries=libraries, bulk=bulk)
