"""The tables of a single-cell data set and its TREG rankings."""

from genefloor.resource.schema import Column, Table

DATASET_COLUMN = Column("dataset", "string", "The name that the data set was built under")

DATASETS = Table(
    name="datasets",
    kind="dataset",
    description="One row for each single-cell data set.",
    columns=(
        DATASET_COLUMN,
        Column("species", "string", "As given"),
        Column("tissue", "string", "Where the cells come from"),
        Column("assay", "string", "`cells` or `nuclei`", nullable=True),
        Column("age", "string", "As given", nullable=True),
        Column("disease", "string", "As given", nullable=True),
        Column("n_cells", "integer", "Cells used", nullable=True),
        Column("n_cells_dropped", "integer", "Unlabelled, empty or alone in a type", nullable=True),
        Column("n_cell_types", "integer", "Cell types used", nullable=True),
        Column("n_donors", "integer", "Donors among the cells used", nullable=True),
        Column("n_genes", "integer", "Genes in the matrix"),
        Column("n_ranked", "integer", "Genes that passed both TREG filters"),
        Column("max_zero", "number", "The proportion-zero cutoff", nullable=True),
    ),
)

DATASET_GENES = Table(
    name="dataset_genes",
    kind="dataset",
    description="Every gene of a data set, and how it fared in the TREG filters.",
    key=("subset", "gene_id"),
    columns=(
        DATASET_COLUMN,
        Column("subset", "string", "`all`, or the cells that were ranked apart"),
        Column("gene_id", "string", "Id in the matrix"),
        Column("symbol", "string", "Name; not unique", nullable=True),
        Column("mean_logcounts", "number", "Mean log2 normalised count", nullable=True),
        Column("top_half", "boolean", "Whether that is above the median of all genes"),
        Column("max_proportion_zero", "number", "Zeros in its worst group", nullable=True),
        Column("limiting_group", "string", "That group", nullable=True),
    ),
)

TREGS = Table(
    name="tregs",
    kind="dataset",
    description="The genes that passed both filters, ranked by rank invariance.",
    key=("subset", "rank", "gene_id"),
    columns=(
        DATASET_COLUMN,
        Column("subset", "string", "`all`, or the cells that were ranked apart"),
        Column("tissue", "string", "The data set's tissue"),
        Column("rank", "integer", "1 is best; tied genes share the better rank"),
        Column("gene_id", "string", "Id in the matrix"),
        Column("symbol", "string", "Name; not unique", nullable=True),
        Column("rank_invariance", "number", "The paper's statistic; the best is `n_ranked`"),
        Column("n_ranked", "integer", "Genes ranked in this subset"),
        Column("max_proportion_zero", "number", "Zeros in its worst group", nullable=True),
        Column("total_rna_t", "number", "Moderated t against total counts", nullable=True),
        Column("flags", "string", "Cautions, separated by `;`", nullable=True),
    ),
)
