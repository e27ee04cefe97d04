# Usage: summaries.R CELLS.h5ad STEP... Each step writes peer-STEP.tsv.
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "cells.R"))
suppressMessages(library(SingleCellExperiment))
arguments <- commandArgs(trailingOnly = TRUE)
cells <- scuttle::logNormCounts(read_cells(arguments[1]))

steps <- list(
    tregs = function() {
        means <- Matrix::rowMeans(logcounts(cells))
        top <- cells[means > median(means), ]
        passing <- TREG::filter_prop_zero(TREG::get_prop_zero(top, "cell_type"), cutoff = 0.75)
        scores <- TREG::rank_invariance_express(top[passing, ], "cell_type")
        data.frame(gene_id = names(scores), rank_invariance = scores)
    },
    # It makes its input dense, so the genes go in four parts to fit in memory.
    `mean-ratio` = function() {
        parts <- split(seq_len(nrow(cells)), cut(seq_len(nrow(cells)), 4))
        do.call(rbind, lapply(parts, function(genes) {
            DeconvoBuddies::get_mean_ratio(cells[genes, ], "cell_type")
        }))
    },
    `one-vs-all` = function() {
        do.call(rbind, lapply(unique(cells$cell_type), function(type) {
            tests <- scran::findMarkers(cells, cells$cell_type == type, direction = "up")[["TRUE"]]
            data.frame(cell_type = type, gene_id = rownames(tests), p_value = tests$p.value)
        }))
    },
    signature = function() {
        shares <- MuSiC::music_basis(cells, clusters = "cell_type", samples = "donor")$M.theta
        data.frame(gene_id = rownames(shares), shares)
    }
)
for (step in arguments[-1]) {
    result <- timed(step, steps[[step]]())
    write.table(result, paste0("peer-", step, ".tsv"), sep = "\t", quote = FALSE, row.names = FALSE)
    invisible(gc())
}
