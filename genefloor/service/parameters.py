"""What requests may say. Names are the commands'; none of these is ever a path or a URL."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_PAGE_ROWS = 10_000
MAX_GENES_IN_ADDRESS = 500
MAX_GENES_IN_BODY = 10_000

Text = Annotated[str, Field(max_length=500)]
Count = Annotated[int, Field(ge=1, le=10**9)]
Genes = Annotated[list[Text], Field(max_length=MAX_GENES_IN_ADDRESS, description="Ids or symbols")]
Dataset = Annotated[Text, Field(description="The data set's name, in any case")]
Species = Annotated[Text, Field(description="The species' name, in any case")]
Tissue = Annotated[Text | None, Field(description="A name, synonym or UBERON id")]
MaxCount = Annotated[float | None, Field(description="Skip genes with a higher mean count")]
TableFormat = Literal["json", "tsv", "csv", "parquet"]


class Strict(BaseModel):
    """A misspelt filter is refused: ignoring it would answer another question."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Pinned(Strict):
    release: Text | None = Field(None, description="A release's name. Default: the latest")

    def options(self) -> dict[str, Any]:
        """The arguments of the query itself."""
        return self.model_dump(exclude=set(Paged.model_fields))


class Paged(Pinned):
    format: TableFormat = "json"
    limit: int | None = Field(None, ge=1, le=MAX_PAGE_ROWS, description="Rows in the page")
    offset: int = Field(0, ge=0, le=10**12, description="Rows before the page")


class Ranked(Paged):
    top: Count
    all: bool = Field(False, description="Every ranked gene, in place of the top")
    gene: Genes = []

    def options(self) -> dict[str, Any]:
        options = super().options()
        return options | {"top": None if options.pop("all") else self.top}


class Tregs(Ranked):
    tissue: Tissue = None
    species: Species | None = None
    dataset: Dataset | None = None
    top: Count = Field(10, description="Genes from each ranking")
    assay: Text | None = Field(None, description="`cells` or `nuclei`")
    age: Text | None = None
    disease: Text | None = None
    cell_type: list[Text] = Field([], description="Only data sets that have all these types")
    subset: Text | None = Field(None, description="Only `all`, or this region or condition")
    shared: bool = Field(False, description="The genes in the top of every region or condition")
    max_count: MaxCount = None
    evidence: bool = Field(False, description="Add columns on stability, abundance and slope")


class OfDataset(Paged):
    dataset: Dataset


class Evidence(OfDataset):
    what: Literal["subsets", "cutoffs", "groups", "zeros", "genes", "types", "left-out"] = "cutoffs"


class Panel(OfDataset):
    size: Count = Field(3, description="Genes in the panel")
    probes: Genes | None = None
    max_count: MaxCount = None
    split: Literal["donors", "cells"] | None = Field(None, description="What to hold out")


class Markers(Ranked):
    dataset: Text | None = Field(None, description="Without it, `gene` searches them all")
    top: Count = Field(25, description="Markers for each type")
    method: Literal["mean-ratio", "one-vs-all"] = "mean-ratio"
    adjust_donor: bool = False


class Expressed(Paged):
    species: Species
    gene: Genes = []
    tissue: Text | None = None
    all: bool = Field(False, description="Every call, not only the genes that are present")


class Regions(Paged):
    species: Species
    set: Literal["candidates", "reference", "other"] | None = None


class InSpecies(Paged):
    species: Species | None = None


class GeneBatch(InSpecies):
    gene: Genes


class GeneList(Strict):
    gene: list[Text] = Field(max_length=MAX_GENES_IN_BODY, description="Ids or symbols")


class OneGene(InSpecies):
    gene: Text = Field(description="An id or symbol")


class Search(Paged):
    text: Text = Field(description="A part of a name or id")
    top: int = Field(10, ge=1, le=100, description="Matches of each kind")


class Difference(Paged):
    before: Text = Field(description="The release to compare `release` with")


class Cited(Pinned):
    species: Species | None = None
    dataset: Dataset | None = None


class DatasetView(Pinned):
    dataset: Dataset


class SpeciesView(Pinned):
    species: Species


class TregFigure(DatasetView):
    figure: Literal["ranks", "total-rna", "stability", "zeros", "cutoffs"]
    gene: Genes = []


class Uploaded(Pinned):
    format: TableFormat | Literal["html"] = Field("json", description="`html` is the report")
    limit: Count | None = Field(None, description="Only the first rows. Default: all")
    report: bool = Field(False, description="Add the HTML report to a JSON answer")

    @property
    def wants_report(self) -> bool:
        return self.format == "html" or (self.report and self.format == "json")

    def options(self) -> dict[str, Any]:
        return self.model_dump(exclude=set(Uploaded.model_fields))


class Call(Uploaded):
    species: Species
    name: list[Text] = Field([], description="A name for each file. Default: from its file name")
    method: Text = Field("pvalue", description="As for `genefloor call`")
    alpha: float = 0.05
    correction: Literal["bh", "bonferroni"] | None = None
    cutoff: float | None = Field(None, description="The threshold of `zfpkm` or `tpm`")
    level: Literal["gene", "transcript"] = "gene"
    protocol: Text | None = None


class Deconvolve(Uploaded):
    dataset: Dataset
    method: Text = Field("robust", description="As for `genefloor deconvolve`")
    genes: Literal["markers", "all"] | None = Field(None, description="Or upload `gene_list`")
    top: Count = Field(25, description="Markers for each type")
    content_column: Text | None = None
    fill_content: bool = False
    matched: bool | None = None
    also: list[Text] = Field([], max_length=20, description="More data sets, for `scdc`")
    linear: bool = Field(False, description="The values look logged, but are not")
