"""A small simulated organism, for trying genefloor offline."""
