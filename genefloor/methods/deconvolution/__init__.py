"""Deconvolution methods, one a file.

Throughout, `profiles` and `variances` are types by genes and on the scale of one cell, so the
fitted amounts are numbers of cells: RNA content enters there, and only there.
"""
