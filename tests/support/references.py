import genefloor

from support.running import read_tsv

HUMAN_LIBRARIES = ("SRR1039508", "SRR1039509", "SRR1039512")


def import_tables(species, folder, **options):
    tables = {"tx2gene": folder / "tx2gene.tsv.gz", "biotypes": folder / "gene2biotype.tsv.gz"}
    return genefloor.import_reference(species, **tables, **options)


def import_simulated_reference(data, scratch, species="sim"):
    """simulated_A with only its truly silent regions, as the expected calls were made."""
    folder = data / "intergenic" / "simulated_A"
    targets = read_tsv(folder / "lib1.reference.abundance.tsv.gz").target_id
    tx2gene = read_tsv(folder / "tx2gene.tsv.gz")
    tx2gene[tx2gene.TXNAME.isin(targets)].to_csv(scratch / "tx2gene.tsv", sep="\t", index=False)
    biotypes = folder / "gene2biotype.tsv.gz"
    genefloor.import_reference(species, tx2gene=scratch / "tx2gene.tsv", biotypes=biotypes)


def expected(data, name):
    return read_tsv(data / "intergenic" / "expected" / f"{name}.tsv.gz")
