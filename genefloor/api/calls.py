"""A release's methods for references and calls."""

from typing import Any

import pyarrow as pa

from genefloor.api.binding import Queries, method, tabular
from genefloor.builders import quantify as quantifying
from genefloor.formats.call_files import CallsLike
from genefloor.queries import calls, cell_calls, expressed, regions
from genefloor.queries import merge as merging
from genefloor.reports import call_outputs, evaluation
from genefloor.resource.opening import open_snapshot
from genefloor.resource.snapshot import Snapshot


def curation_report(snapshot: Snapshot, species: str) -> str:
    """How the species' reference was chosen, as one self-contained HTML page."""
    from genefloor.reports.curation import curation_page

    return curation_page(snapshot, species)


@tabular
def merge(calls: CallsLike, **options: Any) -> pa.Table:
    """`Release.merge` for those who have no store; `combined` opens the default one's latest."""
    return merging.merge(open_snapshot, calls, **options)


evaluate = tabular(evaluation.evaluate)
quantify = tabular(quantifying.quantify)


class CallQueries(Queries):
    call = method(tabular(calls.call))
    call_cells = method(tabular(cell_calls.call_cells))
    call_report = method(call_outputs.call_report)
    call_summary = method(tabular(calls.call_summary))
    curation_report = method(curation_report)
    export_regions = method(regions.export_regions)
    export_targets = method(regions.export_targets)
    expressed = method(tabular(expressed.expressed))
    merge = method(tabular(merging.merge))
    regions = method(tabular(regions.regions))
    write_calls = method(tabular(call_outputs.write_calls))
