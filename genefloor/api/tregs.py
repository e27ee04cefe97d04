"""A release's methods for total RNA expression genes."""

from genefloor.api.binding import Queries, method, tabular
from genefloor.queries import tregs


class TregQueries(Queries):
    tregs = method(tabular(tregs.tregs))
