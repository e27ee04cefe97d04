"""A finished deconvolution, and the tables that it gives."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from genefloor.arrays import Floats
from genefloor.formats.bulk import Bulk
from genefloor.methods.deconvolution.cohorts import Estimate
from genefloor.methods.mean_ratio import mean_ratios
from genefloor.queries.markers import ratio_rows
from genefloor.queries.shared_genes import SharedGenes
from genefloor.queries.signatures import Reference


@dataclass(frozen=True, kw_only=True)
class Deconvolution:
    """`reference` has the types that were estimated, and `all_types` those of the data set."""

    method: str
    release: str
    reference: Reference
    all_types: list[str]
    bulk: Bulk
    shared: SharedGenes
    content: Floats
    content_source: str
    estimates: list[Estimate]

    @property
    def n_failed(self) -> int:
        return sum(estimate.cells is None for estimate in self.estimates)

    def matrix(self, name: str = "cells") -> Floats:
        """An array of `Estimate` as samples by all types, NaN where there is no estimate."""
        values = np.full((len(self.estimates), len(self.all_types)), np.nan)
        columns = [self.all_types.index(cell_type) for cell_type in self.reference.types]
        for row, estimate in zip(values, self.estimates, strict=True):
            if (own := getattr(estimate, name)) is not None:
                row[columns] = own
        return values

    def fractions(self) -> pa.Table:
        """A row for each sample and type."""
        samples, types = np.indices((len(self.estimates), len(self.all_types))).reshape(2, -1)
        markers = dict(zip(self.reference.types, map(len, self.shared.markers), strict=True))
        statuses = [
            _status(estimate, markers.get(cell_type))
            for estimate in self.estimates
            for cell_type in self.all_types
        ]
        fields = {
            "cell_fraction": "cells",
            "rna_fraction": "rna",
            "lower": "lower",
            "upper": "upper",
        }
        return pa.table(
            {
                "sample": pa.array(self.bulk.samples).take(samples),
                "cell_type": pa.array(self.all_types).take(types),
                **{title: _numbers(self.matrix(name).ravel()) for title, name in fields.items()},
                "status": statuses,
                "method": pa.repeat(self.method, len(samples)),
                "n_markers": pa.array([markers.get(name, 0) for name in self.all_types]).take(
                    types
                ),
            }
        )

    def summary(self) -> pa.Table:
        """A row for each sample, with how well it was fitted."""
        each = self.estimates
        return pa.table(
            {
                "sample": self.bulk.samples,
                "status": [estimate.status for estimate in each],
                "method": pa.repeat(self.method, len(each)),
                "n_genes": [estimate.n_genes for estimate in each],
                "correlation": pa.array([e.correlation for e in each], pa.float64()),
                "median_residual": pa.array([e.median_residual for e in each], pa.float64()),
                "release": pa.repeat(self.release, len(each)),
            }
        )

    def covariates(self) -> pa.Table:
        """Cell fractions with a row for each sample and a column for each type."""
        statuses = [estimate.status for estimate in self.estimates]
        columns = [self.bulk.samples, *map(_numbers, self.matrix().T), statuses]
        return pa.table(columns, ["sample", *self.all_types, "status"])

    def markers(self) -> pa.Table:
        """The markers that were fitted, ranked among the genes that both sides have."""
        ratios = mean_ratios(self.reference.signature)
        parts = (ratio_rows(self.reference, ratios, *own) for own in enumerate(self.shared.markers))
        return pa.concat_tables(parts)


def _status(estimate: Estimate, n_markers: int | None) -> str:
    if estimate.cells is None or n_markers:
        return estimate.status
    if n_markers is None:
        return "type_not_estimated"
    return f"{estimate.status};no_markers".removeprefix("ok;")


def _numbers(values: Floats) -> pa.Array:
    return pa.array(values, mask=np.isnan(values))
