# Usage: markers.R mean-ratio|one-vs-all CELLS.h5ad OUT.tsv
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "cells.R"))
suppressMessages(library(SingleCellExperiment))
arguments <- commandArgs(trailingOnly = TRUE)
cells <- scuttle::logNormCounts(read_cells(arguments[2]))
result <- timed(arguments[1], if (arguments[1] == "mean-ratio") {
    DeconvoBuddies::get_mean_ratio(cells, "cell_type")
} else {
    do.call(rbind, lapply(unique(cells$cell_type), function(type) {
        tests <- scran::findMarkers(cells, cells$cell_type == type, direction = "up")[["TRUE"]]
        data.frame(cell_type = type, gene_id = rownames(tests), p_value = tests$p.value)
    }))
})
write.table(result, arguments[3], sep = "\t", quote = FALSE, row.names = FALSE)
