"""A release's methods for markers and deconvolution."""

from typing import TYPE_CHECKING, Any

from genefloor.api.binding import Queries, method, tabular
from genefloor.formats.bulk import BulkLike
from genefloor.queries import deconvolution, marker_scores, markers, self_test, signatures
from genefloor.resource.snapshot import Snapshot

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def deconvolution_report(
    snapshot: Snapshot, /, dataset: str, bulk: BulkLike, **options: Any
) -> str:
    """The HTML report. Options are those of `deconvolve`, with `sheet` and `by` for groups."""
    from genefloor.reports import deconvolution as report

    return report.deconvolution_report(snapshot, dataset, bulk, **options)


class DeconvolutionQueries(Queries):
    deconvolution_report = method(deconvolution_report)
    cell_types = method(tabular(signatures.cell_types))
    marker_of = method(tabular(markers.marker_of))
    markers = method(tabular(markers.markers))
    deconvolve = method(tabular(deconvolution.deconvolve))
    deconvolve_summary = method(tabular(deconvolution.deconvolve_summary))
    marker_scores = method(tabular(marker_scores.marker_scores))
    self_test = method(tabular(self_test.self_test))

    def marker_plot(self, dataset: str, **options: Any) -> "Figure":
        """A panel for each marker, 5 a type by default. Options are those of `markers`."""
        from genefloor.reports.markers import marker_plot

        return marker_plot(self.snapshot, dataset, **options)

    def marker_heat_map(self, dataset: str, **options: Any) -> "Figure":
        """All the markers against every type and donor. Options are those of `markers`."""
        from genefloor.reports.markers import marker_heat_map

        return marker_heat_map(self.snapshot, dataset, **options)
