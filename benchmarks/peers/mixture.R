# Usage: mixture.R ABUNDANCE.tsv OUT.tsv. mclust's default fit to the regions' log2 TPM.
suppressMessages(library(mclust))
arguments <- commandArgs(trailingOnly = TRUE)
targets <- read.delim(arguments[1])
tpm <- targets$tpm[grepl("_", targets$target_id)]
set.seed(1)
fit <- densityMclust(log2(tpm[tpm > 1e-6]), plot = FALSE, verbose = FALSE)
result <- data.frame(model = fit$modelName, components = fit$G, loglik = fit$loglik)
write.table(result, arguments[2], sep = "\t", quote = FALSE, row.names = FALSE)
