"""The tables of a single-cell data set and its TREG rankings."""

from genefloor.resource.schema import Column, ColumnType, Table

WHOLE = "all"
CONSENSUS = "consensus"
TOO_ABUNDANT = "too_abundant"
SAMPLE_COUNTS = "sample_counts"


def _optional(name: str, column_type: ColumnType, description: str) -> Column:
    return Column(name, column_type, description, nullable=True)


DATASET_COLUMN = Column("dataset", "string", "The name that the data set was built under")
_SUBSET = Column("subset", "string", "`all`, or the region or condition that was ranked apart")
_GENE_ID = Column("gene_id", "string", "Id in the matrix")
_SYMBOL = _optional("symbol", "string", "Name; not unique")
_MAX_ZEROS = _optional("max_proportion_zero", "number", "Zeros in its worst group")
_LIMITING_GROUP = _optional("limiting_group", "string", "That group")
_T = _optional("total_rna_t", "number", "Moderated t against total counts")
_SLOPE = _optional("total_rna_slope", "number", "Slope of log2(count + 1) on log2(total)")
_GROUP = Column("filter_group", "string", "A cell type, or `type / region`")

DATASETS = Table(
    name="datasets",
    kind="dataset",
    description="One row for each single-cell data set.",
    columns=(
        DATASET_COLUMN,
        Column("species", "string", "As given"),
        Column("tissue", "string", "The UBERON term's label, or free text"),
        _optional("tissue_id", "string", "The UBERON term"),
        _optional("assay", "string", "`cells` or `nuclei`"),
        _optional("age", "string", "As given"),
        _optional("disease", "string", "As given"),
        _optional("n_cells", "integer", "Cells used"),
        _optional("n_cells_dropped", "integer", "Unlabelled, empty or of an excluded type"),
        _optional("n_cell_types", "integer", "Cell types used"),
        _optional("n_donors", "integer", "Donors among the cells used"),
        Column("n_genes", "integer", "Genes in the matrix"),
        Column("n_ranked", "integer", "Genes that passed both TREG filters"),
        _optional("max_zero", "number", "The proportion-zero cutoff"),
    ),
)

TISSUE_NAMES = Table(
    name="tissue_names",
    kind="dataset",
    description="The names that find a data set: of its tissue, and of all that contains it.",
    key=("name",),
    columns=(
        DATASET_COLUMN,
        Column("name", "string", "A label, synonym or id, in lower case"),
        Column("tissue", "string", "The label of the term that it names"),
        _optional("tissue_id", "string", "That term"),
        Column("distance", "integer", "Steps up the ontology from the data set's own term"),
    ),
)

SUBSETS = Table(
    name="subsets",
    kind="dataset",
    description="The sets of cells that were filtered and ranked.",
    key=("subset",),
    columns=(
        DATASET_COLUMN,
        _SUBSET,
        Column("kind", "string", "`all`, `region` or `condition`"),
        _optional("n_cells", "integer", "Cells used"),
        Column("n_top_half", "integer", "Genes above the median"),
        Column("n_ranked", "integer", "Those that also passed the proportion-zero filter"),
    ),
)

DATASET_GENES = Table(
    name="dataset_genes",
    kind="dataset",
    description="Every gene of a data set, and how it fared in the TREG filters.",
    key=("subset", "gene_id"),
    columns=(
        DATASET_COLUMN,
        _SUBSET,
        _GENE_ID,
        _SYMBOL,
        _optional("mean_logcounts", "number", "Mean log2 normalised count"),
        Column("top_half", "boolean", "Whether that is above the median of all genes"),
        _MAX_ZEROS,
        _LIMITING_GROUP,
        _SLOPE,
        _T,
        _optional("total_rna_p", "number", "Its two-sided p-value"),
        _optional("total_rna_q", "number", "That, adjusted by Benjamini and Hochberg"),
    ),
)

TREGS = Table(
    name="tregs",
    kind="dataset",
    description="The genes that passed both filters, ranked by rank invariance.",
    key=("subset", "rank", "gene_id"),
    columns=(
        DATASET_COLUMN,
        _SUBSET,
        Column("tissue", "string", "The data set's tissue"),
        Column("rank", "integer", "1 is best; tied genes share the better rank"),
        _GENE_ID,
        _SYMBOL,
        Column("rank_invariance", "number", "The paper's statistic; the best is `n_ranked`"),
        Column("n_ranked", "integer", "Genes ranked in this subset"),
        _MAX_ZEROS,
        _T,
        _optional("flags", "string", "Cautions, separated by `;`"),
        _optional("stability", "number", "Share of resamples with the gene in the top ten"),
        _optional("rank_lower", "integer", "5th percentile of its rank over resamples"),
        _optional("rank_upper", "integer", "95th percentile"),
        _optional("worst_rank_without_donor", "integer", "Leaving out each donor in turn"),
        _optional("worst_rank_without_type", "integer", "Leaving out each cell type in turn"),
        _LIMITING_GROUP,
        _SLOPE,
        _optional("mean_count", "number", "Mean count in a cell"),
        _optional("abundance_z", "number", "Robust z-score of its log2 among the ranked genes"),
    ),
)

TREG_CUTOFFS = Table(
    name="treg_cutoffs",
    kind="dataset",
    description="How many top-half genes pass at each proportion-zero cutoff.",
    key=("subset", "cutoff"),
    columns=(
        DATASET_COLUMN,
        _SUBSET,
        Column("cutoff", "number", "A gene passes if it is below this in every group"),
        Column("n_passing", "integer", "Genes that pass"),
        _optional("limiting_group", "string", "The group in which the fewest pass"),
        _optional("n_passing_without", "integer", "Genes that would pass without that group"),
    ),
)

TREG_GROUPS = Table(
    name="treg_groups",
    kind="dataset",
    description="The groups of cells in which zeros were counted.",
    key=("subset", "filter_group"),
    columns=(
        DATASET_COLUMN,
        _SUBSET,
        _GROUP,
        _optional("n_cells", "integer", "Cells in it"),
        Column("n_passing", "integer", "Top-half genes that pass in this group"),
    ),
)

PROPORTION_ZERO = Table(
    name="proportion_zero",
    kind="dataset",
    description="The zeros of each top-half gene in each group of the whole data set.",
    key=("filter_group", "gene_id"),
    columns=(
        DATASET_COLUMN,
        _GROUP,
        _GENE_ID,
        Column("proportion_zero", "number", "Share of the group's cells without the gene"),
    ),
)

TREG_LEFT_OUT = Table(
    name="treg_left_out",
    kind="dataset",
    description="What becomes of the top ten when one donor or cell type is left out.",
    key=("kind", "left_out"),
    columns=(
        DATASET_COLUMN,
        Column("kind", "string", "`donor` or `cell_type`"),
        Column("left_out", "string", "Its label"),
        Column("n_staying", "integer", "Genes of the top ten that stay there"),
        Column("best_gene_id", "string", "The gene that then ranks first"),
    ),
)

TREG_TYPES = Table(
    name="treg_types",
    kind="dataset",
    description="Ranked and housekeeping genes in each cell type of the sample of cells.",
    key=("gene_id", "cell_type"),
    columns=(
        DATASET_COLUMN,
        _GENE_ID,
        Column("cell_type", "string", "The label"),
        Column("mean_count", "number", "Mean count in a cell"),
        _SLOPE,
        *(
            Column(f"rank_p{p:02}", "number", f"Percentile {p} of its rank among a cell's genes")
            for p in (5, 25, 50, 75, 95)
        ),
    ),
)

SAMPLE_CELLS = Table(
    name="sample_cells",
    kind="dataset",
    description="A seeded sample of cells: the columns of the file `sample_counts`.",
    key=("position",),
    columns=(
        DATASET_COLUMN,
        Column("position", "integer", "Its column, from 0"),
        Column("cell_type", "string", "The label"),
        _optional("donor", "string", "The label"),
        Column("total", "integer", "Its counts over all genes"),
    ),
)

SAMPLE_GENES = Table(
    name="sample_genes",
    kind="dataset",
    description="The ranked and housekeeping genes: the rows of the file `sample_counts`.",
    key=("position",),
    columns=(
        DATASET_COLUMN,
        Column("position", "integer", "Its row, from 0"),
        _GENE_ID,
        _SYMBOL,
        Column("is_housekeeping", "boolean", "Whether it is a usual housekeeping gene"),
    ),
)

TYPE_TOTALS = Table(
    name="type_totals",
    kind="dataset",
    description="Total counts of a cell by type, for comparison with puncta.",
    key=("subset", "cell_type"),
    columns=(
        DATASET_COLUMN,
        _SUBSET,
        Column("cell_type", "string", "The label"),
        Column("n_cells", "integer", "Cells used"),
        Column("mean_total", "number", "Their mean"),
        Column("sd_total", "number", "Their standard deviation"),
    ),
)
