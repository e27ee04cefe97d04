"""A release's methods for total RNA expression genes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from genefloor.api.binding import Queries, method, tabular
from genefloor.formats.files import PathLike
from genefloor.queries import enrichment, panels, puncta, tregs

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class TregQueries(Queries):
    treg_evidence = method(tabular(tregs.treg_evidence))
    tregs = method(tabular(tregs.tregs))
    panel = method(tabular(panels.panel))
    enrich = method(tabular(enrichment.enrich))
    puncta = method(tabular(puncta.puncta))

    def treg_report(self, dataset: str, path: PathLike | None = None) -> str:
        """A data set's HTML report, which is also written to `path` if that is given."""
        from genefloor.reports.treg_report import treg_report

        return treg_report(self.snapshot, dataset, path)

    def treg_figure(self, dataset: str, figure: str, genes: Sequence[str] = ()) -> "Figure":
        """One figure of the report: `zeros`, `cutoffs`, `stability`, `ranks` or `total-rna`."""
        from genefloor.reports.treg_figures import treg_figure

        return treg_figure(self.snapshot, dataset, figure, genes)
