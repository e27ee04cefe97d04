"""Simulated inputs of the sizes that the field works with. `scale` 1 is the usual size."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
from anndata.io import write_elem

from genefloor.formats.results import write_table

# The sizes of the TREG paper's ten cell types.
TYPE_SIZES = [27_000, 15_000, 14_000, 6_000, 4_400, 3_898, 100, 66, 32, 31]


def human_libraries(folder: Path, seed: int, n_libraries: int, scale: float = 1) -> list[Path]:
    """Libraries of 250,000 transcripts, 60,000 genes and 30,000 regions, with BgeeCall's maps."""
    rng = np.random.default_rng(seed)
    n_transcripts, n_genes, n_regions = (int(n * scale) for n in (250_000, 60_000, 30_000))
    gene_of = rng.permutation(
        np.append(np.arange(n_genes), rng.integers(n_genes, size=n_transcripts - n_genes))
    )
    genes = np.array([f"ENSG{number:011d}" for number in range(n_genes)])
    lengths = rng.lognormal(7.2, 0.8, n_transcripts).clip(250).astype(int)
    lengths = np.append(lengths, rng.integers(1_001, 20_000, n_regions))
    regions = [
        f"{1 + i % 22}_{30_000 * i + 1}_{30_000 * i + length}"
        for i, length in enumerate(lengths[n_transcripts:])
    ]
    targets = [f"ENST{number:011d}" for number in rng.permutation(n_transcripts)] + regions
    folder.mkdir(parents=True, exist_ok=True)
    tx2gene = {"TXNAME": targets, "GENEID": [*genes[gene_of], *regions]}
    write_table(pa.table(tx2gene), folder / "tx2gene.tsv")
    biotypes = {
        "id": [*genes, *regions],
        "biotype": [
            *rng.choice(["protein_coding", "lncRNA", "miRNA"], n_genes),
            *["NA"] * n_regions,
        ],
        "type": ["genic"] * n_genes + ["intergenic"] * n_regions,
    }
    write_table(pa.table(biotypes), folder / "gene2biotype.tsv")

    levels = (rng.random(n_genes) < 0.4) * rng.lognormal(5, 2, n_genes)
    rates = np.append(levels[gene_of] * rng.exponential(1, n_transcripts), np.zeros(n_regions))
    rates += rng.lognormal(-2, 1, len(targets))
    effective = lengths - 179.37
    paths = [folder / f"lib{number:03d}" / "abundance.tsv" for number in range(n_libraries)]
    for path in paths:
        expected = effective * rates * rng.lognormal(0, 0.3, len(targets))
        counts = rng.poisson(3e7 * scale * expected / expected.sum()).astype(float)
        counts[:n_transcripts] *= rng.uniform(0.9, 1.1, n_transcripts)
        tpm = 1e6 * (counts / effective) / (counts / effective).sum()
        path.parent.mkdir(exist_ok=True)
        columns = {"target_id": targets, "length": lengths, "eff_length": effective.round(2)}
        columns |= {"est_counts": _six_digits(counts), "tpm": _six_digits(tpm)}
        write_table(pa.table(columns), path)
    return paths


def _six_digits(values: np.ndarray) -> np.ndarray:
    """As kallisto prints them."""
    unit = 10.0 ** (5 - np.floor(np.log10(np.where(values > 0, values, 1))))
    return np.rint(values * unit) / unit


def paper_matrix(path: Path, seed: int, scale: float = 1, compression: str | None = None) -> Path:
    """70,527 nuclei by 23,038 genes, about 12% of them not zero, in 10 types from 8 donors.

    Above the usual size, each block of cells is repeated, which spares most of the simulating.
    """
    rng, n_genes, n_copies = np.random.default_rng(seed), 23_038, max(1, int(scale))
    sizes = [max(30, round(size * min(scale, 1))) for size in TYPE_SIZES]
    types = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    blocks = np.split(types, range(1_000, len(types), 1_000))
    types = np.concatenate([np.tile(block, n_copies) for block in blocks])
    donors = rng.integers(8, size=len(types))
    profiles = rng.lognormal(-3.38, 1.85, n_genes) * rng.lognormal(0, 0.55, (len(sizes), n_genes))
    profiles = (profiles * rng.uniform(0.6, 1.3, (len(sizes), 1))).astype(np.float32)
    labels = {
        "cell_type": [f"type{code}" for code in types],
        "donor": [f"donor{code}" for code in donors],
        "region": [f"region{code}" for code in rng.integers(5, size=len(types))],
    }
    with h5py.File(path, "w") as file:
        file.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})
        cells = pd.Index([f"cell{i}" for i in range(len(types))], dtype=object)
        write_elem(file, "obs", pd.DataFrame(labels, cells, dtype=object).astype("category"))
        genes = pd.Index([f"ENSG{i:011d}" for i in range(n_genes)], dtype=object)
        write_elem(file, "var", pd.DataFrame(index=genes))
        matrix = file.create_group("X")
        matrix.attrs.update({"encoding-type": "csr_matrix", "encoding-version": "0.1.0"})
        matrix.attrs["shape"] = (len(types), n_genes)
        options = {"maxshape": (None,), "chunks": (100_000,), "compression": compression}
        data, indices = (
            matrix.create_dataset(name, (0,), dtype, **options)
            for name, dtype in (("data", np.float32), ("indices", np.int32))
        )
        per_cell = [[0]]
        for block in blocks:
            counts = rng.poisson(profiles[block] * rng.lognormal(0, 0.4, (len(block), 1)))
            rows, columns = counts.nonzero()
            for dataset, values in ((data, counts[rows, columns]), (indices, columns)):
                start = len(dataset)
                dataset.resize((start + n_copies * len(values),))
                dataset[start:] = np.tile(values.astype(dataset.dtype), n_copies)
            per_cell += [np.bincount(rows, minlength=len(block))] * n_copies
        matrix["indptr"] = np.cumsum(np.concatenate(per_cell))
    return path


def gene_sets(path: Path, seed: int, scale: float = 1) -> None:
    """10,000 sets of the matrix's genes, as a GMT file."""
    rng, genes = np.random.default_rng(seed), np.array([f"ENSG{i:011d}" for i in range(23_038)])
    with path.open("w") as gmt:
        for number, size in enumerate(rng.lognormal(3.7, 1.1, int(10_000 * scale)).clip(5, 2_000)):
            members = rng.choice(genes, int(size), replace=False)
            print(f"set{number}", "simulated", *members, sep="\t", file=gmt)


def halo_export(path: Path, seed: int, scale: float = 1) -> None:
    """300,000 nuclei of three types, with a TREG's puncta."""
    rng, n = np.random.default_rng(seed), int(300_000 * scale)
    types, sizes = rng.integers(3, size=n), rng.gamma(20, 1 / 20, n)
    columns = {
        "Analysis Region": rng.choice(["section1", "section2", "section3"], n),
        "XMax": rng.integers(40_000, size=n),
        "YMax": rng.integers(40_000, size=n),
        "AKT3 (Opal 570) Copies": rng.poisson((9 - 3 * types) * sizes),
        "Nucleus Area (μm²)": (40 * sizes).round(4),
    }
    for code, marker in enumerate(("SLC17A7", "GAD1", "MBP")):
        columns[f"{marker} Copies"] = (types == code) * rng.poisson(6, n)
    write_table(pa.table(columns), path)
