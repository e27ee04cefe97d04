import genefloor
from genefloor.resource.tables import TABLES

from support.cells import simulated_cells


def dataset_steps(folder, count):
    for number in range(count):
        simulated_cells(number).write_h5ad(folder / f"cells{number}.h5ad")
    return "".join(
        f'[[dataset]]\nname = "d{number}"\nmatrix = "cells{number}.h5ad"\n'
        'species = "simulated"\ntissue = "brain"\ncell_type = "cell_type"\n'
        for number in range(count)
    )


def species_steps(demo):
    return f"""
[[reference]]
species = "simulated"
sheet = {{ path = "{demo}/libraries.tsv", licence = "CC0 1.0" }}

[[candidates]]
species = "simulated"
genome = "{demo}/genome.fa.gz"
annotation = "{demo}/annotation.gtf"
licence = "CC BY 4.0"
citation = "Simulated & 100% made up"
"""


def every_table(store, release="draft"):
    snapshot = genefloor.open_release(store, release).snapshot
    return {name: snapshot.read_all(table) for name, table in TABLES.items()}
