"""Writing results in BgeeCall's own files, for the scripts that read them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc

from genefloor.arrays import Floats
from genefloor.formats.results import write_table

_SUFFIXES = {
    "pvalue": "",
    "bgeecall": "",
    "counts": "",
    "qvalue": "_qValue",
    "ratio": "_intergenic",
}
METHODS = tuple(_SUFFIXES)
_MERGE_NAMES = {"bh": "BH", "fdr-inverse": "fdr_inverse", "mean": "Mean", "median": "Median"}


def file_name(text: str) -> str:
    """A user's name as one part of a path."""
    return quote(text, safe=" +=,@()").replace(".", "%2E", int(text.startswith(".")))


def write_library(
    folder: Path,
    calls: pa.Table,
    columns: Mapping[str, Floats],
    summary: Mapping[str, Any],
    fit: Mapping[str, float],
    alpha: float,
) -> None:
    """Write the calls and the cutoff file into the library's own folder within `folder`.

    BgeeCall knows only present and absent, so genes that are neither are left out.
    """
    level, method = (
        "transcript" if "transcript_id" in calls.column_names else "gene",
        summary["method"],
    )
    rows = {
        "id": calls[f"{level}_id"],
        "abundance": columns["abundance"],
        "counts": calls["counts"],
    }
    rows |= {"length": columns["length"], "biotype": calls["biotype"]}
    rows["type"] = pa.repeat("genic", len(calls))
    if method == "qvalue":
        rows["qValue"] = calls["q_value"]
    elif method != "ratio":
        rows |= {"zScore": calls["z"], "pValue": pc.coalesce(calls["q_value"], calls["p_value"])}
    table = _decided(pa.table(rows | {"call": calls["call"]})).sort_by("id")
    (folder := folder / file_name(summary["library"])).mkdir(parents=True, exist_ok=True)
    _write(table, folder / f"{level}_level_abundance+calls{_SUFFIXES[method]}.tsv")
    info = _cutoff_info(table, summary, fit, alpha)
    values = ["NA" if value is None else str(value) for value in info.values()]
    # The file has no header, so its first row stands in for one.
    pairs = pa.table([list(info), values], ["libraryId", summary["library"]])
    _write(pairs, folder / f"{level}_cutoff_info_file{_SUFFIXES[method]}.tsv")


def write_merged(folder: Path, merged: pa.Table, alpha: float) -> None:
    """Write one file for each condition of `merge`'s result."""
    *by, id_column = merged.column_names[: merged.column_names.index("n_libraries")]
    method = merged["method"][0].as_py().removeprefix("weighted-")
    score = "minimum_qValue" if method == "fdr-inverse" else "minimum_pValue"
    n_genes = pc.count_distinct(merged[id_column]).as_py()
    folder.mkdir(parents=True, exist_ok=True)
    for start in range(0, len(merged), n_genes):
        rows = merged.slice(start, n_genes)
        condition = "".join(f"_{name}={rows[name][0]}" for name in by)
        name = f"Calls_merging_{_MERGE_NAMES.get(method, method)}_cutoff={alpha:g}{condition}.tsv"
        table = pa.table({"id": rows[id_column], score: rows["score"], "call": rows["call"]})
        _write(_decided(table), folder / file_name(name))


def _decided(table: pa.Table) -> pa.Table:
    return table.filter(pc.is_in(table["call"], pa.array(["present", "absent"])))


def _write(table: pa.Table, path: Path) -> None:
    columns = [column.cast(pa.string()).fill_null("NA") for column in table.columns]
    write_table(pa.table(columns, table.column_names), path)


def _cutoff_info(
    table: pa.Table, summary: Mapping[str, Any], fit: Mapping[str, float], alpha: float
) -> dict[str, float | None]:
    is_present = pc.equal(table["call"], "present").to_numpy()
    coding = is_present[pc.equal(table["biotype"], "protein_coding").fill_null(False).to_numpy()]
    info = {
        "cutoffTPM": summary["matt"],
        "proportionGenicPresent": 100 * is_present.mean(),
        "numberGenicPresent": is_present.sum(),
        "numberGenic": is_present.size,
        "proportionCodingPresent": 100 * coding.mean() if coding.size else None,
        "numberPresentCoding": coding.sum(),
        "numberCoding": coding.size,
        "proportionIntergenicPresent": 100 * summary["regions_present"],
        "numberIntergenicPresent": round(summary["regions_present"] * summary["n_regions"]),
        "numberIntergenic": summary["n_regions"],
    }
    if summary["method"] == "qvalue":
        return info | {"qValueCutoff": alpha}
    if summary["method"] == "ratio":
        return info | {"ratioIntergenicCodingPresent": fit["ratio"]}
    mean, sd = (2 ** fit[name] if fit else None for name in ("mean", "sd"))
    return info | {"pValueCutoff": alpha, "meanIntergenic": mean, "sdIntergenic": sd}
