# Usage: merge.R FOLDER. BgeeCall's merge of the libraries' result files in a folder.
folder <- commandArgs(trailingOnly = TRUE)[1]
sheet <- data.frame(species_id = 9606, output_directory = folder)
write.table(sheet, path <- tempfile(), sep = "\t", quote = FALSE, row.names = FALSE)
BgeeCall::merging_libraries(path, approach = "BH", outDir = folder)
