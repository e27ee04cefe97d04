"""The tables of a species' stored calls."""

from genefloor.resource.schema import Column, Table
from genefloor.resource.tables.species import SPECIES_COLUMN

_CONDITION = (
    SPECIES_COLUMN,
    Column("tissue", "string", "As the sheet names it"),
    Column("condition", "string", "The sheet's other grouping columns, or `all`"),
)

CALLS = Table(
    name="calls",
    kind="calls",
    description="Each gene's call in each tissue and condition, merged over its libraries.",
    key=("tissue", "condition", "gene_id"),
    columns=(
        *_CONDITION,
        Column("gene_id", "string", "Id in the annotation"),
        Column("n_libraries", "integer", "Libraries that scored the gene"),
        Column("tpm", "number", "Mean TPM over the libraries that measured it", nullable=True),
        Column("score", "number", "The merged p-value or q-value", nullable=True),
        Column("call", "string", "`present`, `absent`, `not_measured` or `not_assessable`"),
        Column("method", "string", "How the libraries were merged"),
    ),
)

CALLED_LIBRARIES = Table(
    name="called_libraries",
    kind="calls",
    description="The libraries behind the stored calls, those that failed included.",
    key=("library",),
    columns=(
        *_CONDITION,
        Column("library", "string", "Its name"),
        Column("status", "string", "`ok` or `failed`"),
        Column("method", "string", "How it was called"),
        Column("matt", "number", "The lowest TPM called present", nullable=True),
        Column("coding_present", "number", "Share of coding genes present", nullable=True),
        Column("flags", "string", "As in the summary of `call`", nullable=True),
    ),
)
