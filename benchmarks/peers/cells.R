# Shared by the marker and deconvolution peers: an h5ad file with counts in CSR form.
read_cells <- function(path) {
    read <- function(name) as.vector(rhdf5::h5read(path, name))
    index <- function(frame) {
        name <- rhdf5::h5readAttributes(path, frame)[["_index"]]
        rhdf5::h5closeAll()
        read(paste0(frame, "/", name))
    }
    labels <- function(name) {
        read(paste0("obs/", name, "/categories"))[as.integer(read(paste0("obs/", name, "/codes"))) + 1]
    }
    names <- list(index("var"), index("obs"))
    counts <- Matrix::sparseMatrix(
        i = read("X/indices"), p = read("X/indptr"), x = as.numeric(read("X/data")),
        index1 = FALSE, dims = lengths(names), dimnames = names
    )
    SingleCellExperiment::SingleCellExperiment(
        list(counts = counts),
        colData = data.frame(cell_type = labels("cell_type"), donor = labels("donor"))
    )
}

timed <- function(step, code) {
    cost <- system.time(value <- code)
    message(sprintf("%s: %.1f CPU s", step, cost[["user.self"]] + cost[["sys.self"]]))
    value
}
