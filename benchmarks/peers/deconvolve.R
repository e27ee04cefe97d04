# Usage: deconvolve.R music|bisque|scdc|dwls CELLS.h5ad BULK OUT.tsv [GENES.txt]
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "cells.R"))
arguments <- commandArgs(trailingOnly = TRUE)
method <- arguments[1]
cells <- read_cells(arguments[2])
counts <- SingleCellExperiment::counts(cells)
separator <- if (grepl("[.]csv", arguments[3])) "," else "\t"
bulk <- as.matrix(read.delim(arguments[3], sep = separator, row.names = 1, check.names = FALSE))
genes <- if (length(arguments) > 4) intersect(readLines(arguments[5]), rownames(bulk))
types <- sort(unique(cells$cell_type))
reference <- function() {
    labels <- as.data.frame(SummarizedExperiment::colData(cells))
    Biobase::ExpressionSet(as.matrix(counts), Biobase::AnnotatedDataFrame(labels))
}
if (method == "music") suppressMessages(library(MuSiC))

result <- timed(method, switch(method,
    music = music_prop(
        bulk, cells, markers = genes, clusters = "cell_type", samples = "donor", verbose = FALSE
    )$Est.prop.weighted,
    bisque = t(BisqueRNA::ReferenceBasedDecomposition(
        Biobase::ExpressionSet(bulk), reference(), genes, "cell_type", "donor",
        use.overlap = FALSE, verbose = FALSE, old.cpm = FALSE
    )$bulk.props),
    scdc = suppressMessages({
        library(SCDC)
        SCDC_prop(ExpressionSet(bulk), reference(), "cell_type", "donor", types)$prop.est.mvw
    }),
    dwls = {
        library(DWLS)
        means <- sapply(types, function(type) Matrix::rowMeans(counts[genes, cells$cell_type == type]))
        t(apply(bulk[genes, ], 2, function(sample) {
            damping <- findDampeningConstant(means, sample, solveOLSInternal(means, sample))
            c(solveDampenedWLS(means, sample), damping = damping)
        }))
    }
))
write.table(result, arguments[4], sep = "\t", quote = FALSE, col.names = NA)
