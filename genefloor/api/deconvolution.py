"""A release's methods for markers and deconvolution."""

from genefloor.api.binding import Queries


class DeconvolutionQueries(Queries):
    pass
