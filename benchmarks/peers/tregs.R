# The TREG package's workflow on an h5ad file with counts in CSR form.
arguments <- commandArgs(trailingOnly = TRUE)
read <- function(name) as.vector(rhdf5::h5read(arguments[1], name))
genes <- read("var/_index")
counts <- Matrix::sparseMatrix(
    i = read("X/indices"), p = read("X/indptr"), x = read("X/data"), index1 = FALSE,
    dims = c(length(genes), length(read("obs/_index"))), dimnames = list(genes, NULL)
)
cells <- SingleCellExperiment::SingleCellExperiment(list(counts = counts))
cells$cell_type <- read("obs/cell_type/categories")[as.integer(read("obs/cell_type/codes")) + 1]
cells <- scuttle::logNormCounts(cells)
means <- Matrix::rowMeans(SingleCellExperiment::logcounts(cells))
cells <- cells[means > median(means), ]
passing <- TREG::filter_prop_zero(TREG::get_prop_zero(cells, "cell_type"), cutoff = 0.75)
scores <- TREG::rank_invariance_express(cells[passing, ], "cell_type")
result <- data.frame(gene_id = names(scores), rank_invariance = scores)
write.table(result, arguments[2], sep = "\t", quote = FALSE, row.names = FALSE)
