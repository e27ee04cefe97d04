"""scanpy's one-versus-all t-test. Usage: markers.py CELLS.h5ad OUT.tsv"""

import sys

import scanpy

cells = scanpy.read_h5ad(sys.argv[1])
# scanpy needs both index arrays of one type.
cells.X.indptr = cells.X.indptr.astype(cells.X.indices.dtype)
scanpy.pp.normalize_total(cells)
scanpy.pp.log1p(cells, base=2)
scanpy.tl.rank_genes_groups(cells, "cell_type", method="t-test")
scanpy.get.rank_genes_groups_df(cells, None).to_csv(sys.argv[2], sep="\t", index=False)
