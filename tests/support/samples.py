"""A small valid file of each format, and ways to damage them."""

import gzip
import shutil

import h5py
import numpy as np
import pandas as pd
from scipy.io import mmwrite

import genefloor

from support.cells import simulated_cells
from support.running import read_tsv

_GFF3 = """##gff-version 3
1\t.\tgene\t1\t90\t.\t+\t.\tID=gene:g;Name=a%3Bb;biotype=lncRNA
1\t.\tmRNA\t1\t90\t.\t+\t.\tID=t;Parent=gene:g
1\t.\texon\t1\t40\t.\t+\t.\tParent=t
1\t.\tCDS\t5\t40\t.\t+\t0\tID=c;Parent=t
"""
_TEXTS = {
    "a.gff3": _GFF3,
    "a.fa": ">a one\nACGTN\nacgt\n>b\nRYK\n",
    "a.fastq": "@a\nACGT\n+\nIIII\n" * 2,
    "a.gmt": "one\tna\ta\tb\ntwo\tna\tc\n",
    "list.txt": "symbol\na\n1-Mar\n",
    "htseq.txt": "a\t1\nb\t200\n__no_feature\t7\n",
    "star.tab": "N_unmapped\t9\t9\t9\na\t100\t1\t99\n",
    "european.csv": 'Title\ngene;symbol;s;t\na;"x;y";1.234,5;2\nb;z;300;4,5\n',
    "halo.csv": "Analysis Region,XMax,A Copies\ns,1,2\ns,3,4\n",
    "edges.csv": "sample,x_min,x_max,y_min,y_max\ns,1,2,3,4\n",
    "labels.csv": "cell,type\nc0,a\nc1,a\n",
    "sheet.csv": "library,path,tissue\na,a.tsv,x\nb,htseq.txt,x\n",
    "barcodes.tsv": "".join(f"c{i}-1\n" for i in range(6)),
    "features.tsv": "".join(f"g{i}\ts{i}\tGene Expression\n" for i in range(5)),
}
_INSERTS = [b"\t", b",", b";", b'"', b"\n", b"\r", b"\0", b"\xff", b"-", b".", b"=", b">", b" "]
_INSERTS += [b"9" * 30, b"1e999", b"nan", "²".encode(), b"Parent=t;", b"Total", b"#"]


def sample_files(demo, folder):
    """Needs the demo's store."""
    folder.mkdir()
    for name, text in _TEXTS.items():
        (folder / name).write_text(text)
    (folder / "a.gtf").write_text(
        "".join((demo / "annotation.gtf").read_text().splitlines(True)[:5])
    )
    library, cells = read_tsv(demo / "new_liver/abundance.tsv"), simulated_cells(0, 6, 5)
    library[:6].to_csv(folder / "a.tsv", sep="\t", index=False)
    with h5py.File(folder / "abundance.h5", "w") as file:
        file["est_counts"], file["aux/ids"] = library.est_counts, library.target_id.to_numpy("S")
        file["aux/lengths"], file["aux/eff_lengths"] = library.length, library.eff_length
    bulk = pd.read_csv(demo / "bulk.tsv", sep="\t", index_col=0)[:4]
    bulk.to_excel(folder / "a.xlsx")
    bulk.to_parquet(folder / "a.parquet")
    calls = genefloor.open_release().call("simulated", demo / "new_liver")[:3]
    calls.to_csv(folder / "calls.csv", index=False)
    calls.to_json(folder / "calls.json", orient="records")
    cells.write_h5ad(folder / "a.h5ad")
    mmwrite(folder / "matrix.mtx", cells.X.T)
    with h5py.File(folder / "a.loom", "w") as file:
        file["matrix"], file["row_attrs/Gene"] = cells.X.toarray().T, np.array(list("abcde"), "S")
        file["col_attrs/CellID"] = np.array(list("uvwxyz"), "S")
    with (folder / "a.tsv").open("rb") as plain, gzip.open(folder / "b.tsv.gz", "wb") as packed:
        shutil.copyfileobj(plain, packed)
    return sorted(folder.iterdir())


def mutated(content, random):
    content = bytearray(content)
    for _ in range(random.randint(1, 4)):
        at = random.randrange(len(content) + 1)
        span = random.choice([0, 0, 1, 3, 20, len(content)])
        content[at : at + span] = random.choice(
            [*_INSERTS, b"", b"", content[max(0, at - 30) : at]]
        )
    return bytes(content)
