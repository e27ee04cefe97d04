"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def method_name(text: str) -> str:
    """Methods are published as `MuSiC`, `zFPKM` and `fdr_inverse`."""
    return text.casefold().replace("_", "-")


Store = Annotated[
    str | None,
    Option(
        "--store",
        metavar="PATH|URL",
        help="The store. Default: $GENEFLOOR_STORE, then your data folder.",
    ),
]
Release = Annotated[
    str | None,
    Option("--release", metavar="NAME", help="A release, or `draft`. Default: the latest."),
]
Out = Annotated[
    Path | None,
    Option("--out", "-o", metavar="FILE", help="Write to .tsv, .csv, .json or .parquet, or .gz."),
]
Species = Annotated[str, Argument(metavar="SPECIES", help="The species' name, in any case.")]
Dataset = Annotated[str, Argument(metavar="DATASET", help="The data set's name, in any case.")]
Libraries = Annotated[
    list[Path] | None,
    Argument(metavar="[LIBRARY]...", help="Quantification files, or their folders."),
]
Sheet = Annotated[
    Path | None,
    Option("--sheet", metavar="FILE", help="A table with the columns library and path."),
]
Jobs = Annotated[
    int | None, Option("--jobs", "-j", metavar="N", help="Work in this many local processes.")
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster.")
]
ReleaseName = Annotated[
    str | None, Argument(metavar="[NAME]", help="A release. Default: the latest.")
]
