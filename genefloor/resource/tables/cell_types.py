"""The tables that describe a data set's cell types."""

from genefloor.resource.schema import Column, Table
from genefloor.resource.tables.datasets import DATASET_COLUMN

CELL_TYPES = Table(
    name="cell_types",
    kind="dataset",
    description="The cell types of each data set.",
    key=("cell_type",),
    columns=(
        DATASET_COLUMN,
        Column("cell_type", "string", "The label"),
        Column("n_cells", "integer", "Cells used"),
        Column("mean_total", "number", "Mean total counts of a cell"),
    ),
)
