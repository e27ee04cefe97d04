import hashlib
import io
from dataclasses import dataclass

import pandas as pd
import pytest

from genefloor.cli import main


@dataclass
class Result:
    out: str
    err: str

    @property
    def table(self):
        return read_tsv(io.StringIO(self.out))


def run_in_process(arguments, status, capfd):
    capfd.readouterr()
    with pytest.raises(SystemExit) as ended:
        main([str(argument) for argument in arguments])
    result = Result(*capfd.readouterr())
    assert (ended.value.code or 0) == status, result.err
    return result


def read_tsv(path, **options):
    options = {"keep_default_na": False, "na_values": ["", "NA"]} | options
    return pd.read_csv(path, sep="\t", float_precision="round_trip", **options)


def files_of(folder):
    """Every file's hash, for showing that a command changed nothing."""
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): hashlib.sha256(path.read_bytes()).digest() for path in paths}


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.unlink()
    path.write_bytes(content)
