"""The tables of a species: its candidate regions, and the reference chosen from them."""

from genefloor.resource.schema import Column, Table

SPECIES_COLUMN = Column("species", "string", "The name that the species was built under")

_PLACE = (
    Column("sequence", "string", "Chromosome or scaffold", nullable=True),
    Column("start", "integer", "First base", nullable=True),
    Column("end", "integer", "Last base", nullable=True),
)
_REGION = (
    SPECIES_COLUMN,
    Column("region_id", "string", "The region's name in a quantification"),
    *_PLACE,
    Column("length", "integer", "Bases in its stored sequence; null if none", nullable=True),
    Column("gc", "number", "Share of G and C among its A, C, G and T", nullable=True),
    Column("n_fraction", "number", "Share of its bases that are N", nullable=True),
)

SPECIES = Table(
    name="species",
    kind="candidates",
    description="One row for each species.",
    columns=(
        SPECIES_COLUMN,
        Column("regions", "string", "The rule that made the candidates, or `imported`"),
        Column("n_genes", "integer", "Annotated genes"),
        Column("n_transcripts", "integer", "Annotated transcripts"),
        Column("n_candidates", "integer", "Candidate intergenic regions"),
    ),
)

GENES = Table(
    name="genes",
    kind="candidates",
    description="Annotated genes. A gene on several sequences is placed at its first.",
    key=("gene_id",),
    columns=(
        SPECIES_COLUMN,
        Column("gene_id", "string", "Id in the annotation"),
        Column("symbol", "string", "Name; not unique", nullable=True),
        Column("biotype", "string", "Such as `protein_coding`", nullable=True),
        *_PLACE,
    ),
)

TRANSCRIPTS = Table(
    name="transcripts",
    kind="candidates",
    description="The gene of each transcript.",
    key=("transcript_id",),
    columns=(
        SPECIES_COLUMN,
        Column("transcript_id", "string", "The transcript's name in a quantification"),
        Column("gene_id", "string", "Its gene"),
        Column("length", "integer", "Bases in its stored sequence; null if none", nullable=True),
    ),
)

CANDIDATES = Table(
    name="candidates",
    kind="candidates",
    description="Intergenic regions before curation.",
    key=("region_id",),
    columns=_REGION,
)

CANDIDATE_FILTERS = Table(
    name="candidate_filters",
    kind="candidates",
    description="How many regions were left after each step that made the candidates.",
    key=("step",),
    columns=(
        SPECIES_COLUMN,
        Column("step", "integer", "Order, from 1"),
        Column("filter", "string", "What the step keeps"),
        Column("n_regions", "integer", "Regions left after it"),
    ),
)

CURATION = Table(
    name="curation",
    kind="reference",
    description="How each species' reference regions were chosen.",
    columns=(
        SPECIES_COLUMN,
        Column("curation", "string", "The method, or `imported`"),
        Column(
            "chosen_by",
            "string",
            "`overlap`, `crossover`, `mode`, `component` or `mitt`",
            nullable=True,
        ),
        Column("reason", "string", "Why, for a manual choice", nullable=True),
        Column("model", "string", "Mixture: E, V, or X for one component", nullable=True),
        Column("n_components", "integer", "Components in the mixture", nullable=True),
        Column("component", "integer", "The last component kept", nullable=True),
        Column("mitt_log2", "number", "Maximum intergenic TPM threshold, log2", nullable=True),
        Column("n_libraries", "integer", "Libraries pooled", nullable=True),
        Column("n_reference", "integer", "Regions in the reference"),
    ),
)

REGIONS = Table(
    name="regions",
    kind="reference",
    description="Every candidate with its fate.",
    key=("region_id",),
    columns=(
        *_REGION,
        Column("counts", "number", "Reads in the pooled libraries", nullable=True),
        Column("log2_tpm", "number", "Pooled TPM, log2; null without reads", nullable=True),
        Column("component", "integer", "Its most probable component", nullable=True),
        Column("p_value", "number", "Counts curation: merged over libraries", nullable=True),
        Column("is_reference", "boolean", "Whether it is part of the background"),
    ),
)

MIXTURE_COMPONENTS = Table(
    name="mixture_components",
    kind="reference",
    description="The Gaussian mixture fitted to the candidates' pooled log2 TPM.",
    key=("component",),
    columns=(
        SPECIES_COLUMN,
        Column("component", "integer", "Number, from 1, in the order of the starting bins"),
        Column("weight", "number", "Mixing share"),
        Column("mean", "number", "Mean log2 TPM"),
        Column("variance", "number", "Variance of log2 TPM"),
        Column("n_assigned", "integer", "Regions for which it is the most probable"),
        Column("mitt_log2", "number", "The MITT if it were chosen", nullable=True),
    ),
)

POOLED_GENES = Table(
    name="pooled_genes",
    kind="reference",
    description="Genes in the pooled libraries, which the regions are judged against.",
    key=("gene_id",),
    columns=(
        SPECIES_COLUMN,
        Column("gene_id", "string", "Id in the annotation"),
        Column("counts", "number", "Reads in the pooled libraries"),
        Column("log2_tpm", "number", "Pooled TPM, log2; null without reads", nullable=True),
    ),
)

CURATION_EFFECTS = Table(
    name="curation_effects",
    kind="reference",
    description="Each pooled library, called by pvalue against all candidates and the reference.",
    key=("library",),
    columns=(
        SPECIES_COLUMN,
        Column("library", "string", "Its name"),
        Column("matt_uncurated", "number", "MATT against all candidates", nullable=True),
        Column("matt", "number", "MATT against the reference", nullable=True),
        Column("coding_present_uncurated", "number", "Share, against all", nullable=True),
        Column("coding_present", "number", "Share, against the reference", nullable=True),
    ),
)

CURATION_STABILITY = Table(
    name="curation_stability",
    kind="reference",
    description="The curation repeated without each library and tissue, if that was asked for.",
    key=("left_out", "name"),
    columns=(
        SPECIES_COLUMN,
        Column("left_out", "string", "`library` or `tissue`"),
        Column("name", "string", "Which one"),
        Column("mitt_log2", "number", "The MITT without it; null if that failed", nullable=True),
        Column("n_reference", "integer", "Reference regions without it", nullable=True),
        Column("jaccard", "number", "Their Jaccard index with the reference", nullable=True),
    ),
)
