"""A release's methods for references and calls."""

from genefloor.api.binding import Queries, method, tabular
from genefloor.queries import calls, regions


class CallQueries(Queries):
    call = method(tabular(calls.call))
    call_summary = method(tabular(calls.call_summary))
    export_regions = method(regions.export_regions)
    export_targets = method(regions.export_targets)
    regions = method(tabular(regions.regions))
