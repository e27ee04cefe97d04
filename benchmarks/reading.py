"""Only read the inputs, with the usual library for each. Usage: reading.py PATTERN..."""

import sys
from pathlib import Path

_VALUES = 4_000_000


def read(path: Path) -> None:
    if path.suffix == ".h5ad":
        import h5py

        with h5py.File(path) as file:
            for array in (file["X/data"], file["X/indices"]):
                for start in range(0, len(array), _VALUES):
                    array[start : start + _VALUES]
    elif {".fa", ".fastq"} & set(path.suffixes):
        import needletail

        for record in needletail.parse_fastx_file(path):
            record.seq  # noqa: B018
    else:
        from pyarrow import csv

        delimiter = "," if path.suffix == ".csv" else "\t"
        options = csv.ParseOptions(delimiter=delimiter, quote_char=False)
        csv.read_csv(path, csv.ReadOptions(block_size=1 << 22), options)


if __name__ == "__main__":
    for pattern in sys.argv[1:]:
        for found in Path().glob(pattern):
            read(found)
