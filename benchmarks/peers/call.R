# A lower bound for BgeeCall on one library: the two tximport passes that it makes.
arguments <- commandArgs(trailingOnly = TRUE)
tx2gene <- read.delim(arguments[2])
genic <- tx2gene[tx2gene$TXNAME != tx2gene$GENEID, ]
all <- tximport::tximport(arguments[1], type = "kallisto", tx2gene = tx2gene)
genes <- tximport::tximport(arguments[1], type = "kallisto", tx2gene = genic)
result <- data.frame(gene_id = rownames(all$abundance), tpm = all$abundance[, 1])
write.table(result, arguments[3], sep = "\t", quote = FALSE, row.names = FALSE)
