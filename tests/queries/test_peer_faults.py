"""Inputs on which BgeeCall or Bgee's pipeline goes wrong.

Others stand beside their feature: the crossover's floor (test_reference), few regions with reads
(test_calling, test_calls), merges by id, weights and the ratio (test_call_methods, test_merge).
"""

import numpy as np
import pytest

import genefloor
from genefloor.methods.thresholds import crossover

from support.references import HUMAN_LIBRARIES, expected, import_tables
from support.running import read_tsv


@pytest.fixture
def folder(data):
    return data / "intergenic/human_chr1"


def test_pooled_genes_keep_their_own_biotypes(data, folder):
    import_tables("h", folder, candidates=True)
    libraries = [folder / f"{name}.abundance.tsv.gz" for name in HUMAN_LIBRARIES]
    genefloor.build_reference("h", libraries, curation="crossover")

    in_r = expected(data, "summed.human_chr1").set_index("gene_id").query("tpm > 1e-6")
    true = read_tsv(folder / "gene2biotype.tsv.gz", index_col="id").loc[in_r.index]
    logs = np.log2(in_r.tpm.to_numpy())
    regions = logs[true.type == "intergenic"]
    right, scrambled = (
        crossover(regions, logs[table.biotype == "protein_coding"]) for table in (true, in_r)
    )
    assert genefloor.open_release().sql("FROM curation").mitt_log2[0] == right != scrambled


def test_one_library_can_be_pooled(folder):
    import_tables("h", folder, candidates=True)
    genefloor.build_reference("h", path := folder / "SRR1039508.abundance.tsv.gz")
    regions = genefloor.open_release().regions("h", "candidates")
    own = read_tsv(path, index_col=0).tpm[regions.region_id]
    np.testing.assert_allclose((2**regions.log2_tpm).fillna(0), own, rtol=1e-4)


def test_regions_are_scored_by_bgeecall_too(folder):
    import_tables("h", folder)
    path = folder / "SRR1039508.abundance.tsv.gz"
    row = genefloor.open_release().call_summary("h", path, method="bgeecall").iloc[0]
    tpm = read_tsv(path).query("not target_id.str.startswith('ENST')").tpm
    assert row.regions_present == pytest.approx((tpm >= row.matt).mean(), abs=0.01)
    assert row.regions_present > 0


@pytest.mark.parametrize(
    ("extra", "biotype"),
    [("", None), ('havana_gene_id "x"; gene_type "protein_coding"; ', "protein_coding")],
)
def test_bare_headers_any_ids_and_exons_alone(tmp_path, extra, biotype):
    genes = {"ENSG00000223972.5": ("chr1", 1), "YAL001C": ("chr1", 5_001)}
    genes |= {"gene-TP53": ("chr2", 1), "F54D7.7": ("chr2", 6_001)}
    (tmp_path / "g.fa").write_text("".join(f">chr{n}\n{'ACGT' * 2_000}\n" for n in (1, 2)))
    (tmp_path / "a.gtf").write_text(
        "".join(
            f"{sequence}\t.\texon\t{start}\t{start + 998}\t.\t+\t.\t"
            f'{extra}gene_id "{gene}"; transcript_id "{gene}.t";\n'
            for gene, (sequence, start) in genes.items()
        )
    )
    genefloor.build_candidates("s", genome=tmp_path / "g.fa", annotation=tmp_path / "a.gtf")
    release = genefloor.open_release()
    release.export_targets("s", tmp_path / "t.fa")

    names = [word[1:] for word in (tmp_path / "t.fa").read_text().split() if word[0] == ">"]
    assert set(names) == {*(f"{gene}.t" for gene in genes), "chr1_1500_4500", "chr2_1500_5500"}
    assert release.sql("FROM genes").biotype.dropna().tolist() == [biotype] * 4 * bool(biotype)


@pytest.mark.parametrize("rule", ["centred", "flanking"])
def test_margins_hold_towards_every_gene(folder, rule):
    """499 bases between, not 500: without that lost base, the regions would not be Bgee's."""
    inputs = {"genome": folder / "genome.fa.gz", "annotation": folder / "spans.gtf.gz"}
    genefloor.build_candidates("h", **inputs, regions=rule)
    gaps = genefloor.open_release().sql(
        'SELECT greatest(g.start - r."end", r.start - g."end") - 1 AS n FROM candidates r, genes g'
    )
    assert gaps.n.min() == 499
