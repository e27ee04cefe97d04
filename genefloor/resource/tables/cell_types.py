"""The tables that describe a data set's cell types. A share is of the counts of all genes."""

from genefloor.resource.schema import Column, Table
from genefloor.resource.tables.datasets import DATASET_COLUMN

_CELL_TYPE = Column("cell_type", "string", "The label")
_DONOR = Column("donor", "string", "The label; `all` if the data set has no donor column")
_GENE = Column("gene_id", "string", "Id in the matrix")
_SYMBOL = Column("symbol", "string", "Name; not unique", nullable=True)
_DETECTED = Column("n_detected", "integer", "Cells with a count of the gene")

CELL_TYPES = Table(
    name="cell_types",
    kind="dataset",
    description="The cell types of each data set.",
    key=("cell_type",),
    columns=(
        DATASET_COLUMN,
        _CELL_TYPE,
        Column("n_cells", "integer", "Cells used"),
        Column("n_donors", "integer", "Donors that have the type"),
        Column("mean_total", "number", "Mean total counts of a cell: its RNA content"),
        Column("donor_mean_total", "number", "The same, with donors weighing equally"),
    ),
)

COMPOSITIONS = Table(
    name="compositions",
    kind="dataset",
    description="The cells of each type in each donor.",
    key=("cell_type", "donor"),
    columns=(
        DATASET_COLUMN,
        _CELL_TYPE,
        _DONOR,
        Column("n_cells", "integer", "Cells used"),
        Column("total_counts", "integer", "Their counts over all genes"),
    ),
)

TYPE_EXPRESSION = Table(
    name="type_expression",
    kind="dataset",
    description="The signature: every gene in every cell type. Shares are of all genes' counts.",
    key=("cell_type", "gene_id"),
    columns=(
        DATASET_COLUMN,
        _CELL_TYPE,
        _GENE,
        _SYMBOL,
        Column("listed_id", "string", "The id beside it, if genes go by name", nullable=True),
        _DETECTED,
        Column("mean_logcounts", "number", "Mean log2 normalised count of a cell"),
        Column("variance_logcounts", "number", "Its variance between cells"),
        Column("mean_counts", "number", "Mean count of a cell"),
        Column("mean_cell_share", "number", "Mean over cells of the gene's share"),
        Column("mean_share", "number", "Mean over donors of the gene's share"),
        Column("variance_share", "number", "Its variance between donors; 0 with one donor"),
        Column("balanced_share", "number", "`mean_share` under SCDC's gene weights"),
        Column("adjusted_log_fc", "number", "Against all other cells, given donor", nullable=True),
        Column("adjusted_sd", "number", "The residual SD of that fit", nullable=True),
    ),
)

MARKERS = Table(
    name="markers",
    kind="dataset",
    description="Each type's best markers by mean ratio: up to 100, all with a ratio above 1.",
    key=("cell_type", "rank"),
    columns=(
        DATASET_COLUMN,
        _CELL_TYPE,
        Column("rank", "integer", "1 is best"),
        _GENE,
        _SYMBOL,
        Column("mean_ratio", "number", "Mean log count over the second type's; may be infinite"),
        Column("second_type", "string", "The other type with the highest mean"),
    ),
)

DONOR_EXPRESSION = Table(
    name="donor_expression",
    kind="dataset",
    description=(
        "Sums over the cells of a type and donor, for the self-test and the marker plots: the "
        "best markers in up to 8 donors. Rows without counts are left out."
    ),
    key=("donor", "cell_type", "gene_id"),
    columns=(
        DATASET_COLUMN,
        _DONOR,
        _CELL_TYPE,
        _GENE,
        _DETECTED,
        Column("counts", "integer", "Sum of counts"),
        Column("logcounts", "number", "Sum of log2 normalised counts"),
        Column("squared_logcounts", "number", "Sum of their squares"),
        Column("cell_shares", "number", "Sum of the gene's shares of each cell"),
        Column("balanced_share", "number", "The gene's share under SCDC's gene weights"),
    ),
)
