import json

import pandas as pd
import pytest

import genefloor

from support.hosting import static_host


@pytest.fixture
def site(demo, demo_store, run, tmp_path):
    """Bgee's layout and two pages of community records, on loopback."""
    (tmp_path / "1.0/ref_intergenic").mkdir(parents=True)
    run(
        "export",
        "regions",
        "simulated",
        "--out",
        tmp_path / "1.0/ref_intergenic/8010_intergenic.fa.gz",
    )
    (tmp_path / "1.0/species_info.tsv").write_text("speciesId\tspeciesName\n8010\tEsox lucius\n")
    with static_host(tmp_path) as host:
        url = host.url
        fasta = f"{url}/1.0/ref_intergenic/SPECIES_ID_intergenic.fa.gz"
        (tmp_path / "list.tsv").write_text(
            f"release\tFTPURL\treferenceIntergenicFastaURL\n1.0\t{url}/1.0/\t{fasta}\ncustom\t\t\n"
        )
        file = {
            "key": "ref_intergenic.fa.gz",
            "links": {"self": fasta.replace("SPECIES_ID", "8010")},
        }
        record = {"metadata": {"keywords": ["speciesId:8010"]}, "files": [file]}
        (tmp_path / "p1").write_text(
            json.dumps({"hits": {"hits": []}, "links": {"next": f"{url}/p2"}})
        )
        (tmp_path / "p2").write_text(json.dumps({"hits": {"hits": [record]}}))
        yield url


def test_import_from_bgee(site, demo, run):
    annotation = ["--annotation", demo / "annotation.gtf"]
    listed = [*annotation, "--url", f"{site}/list.tsv"]
    run("import", "bgee", "esox lucius", *listed)
    run("import", "bgee", "8010", *annotation, "--url", f"{site}/p1", "--bgee-release", "community")
    release = genefloor.open_release(release="draft")
    own = release.call("simulated", demo / "new_liver")
    for species in ("esox lucius", "8010"):
        pd.testing.assert_frame_equal(release.call(species, demo / "new_liver"), own)
    assert "--taxon" in run("import", "bgee", "yeti", *listed, status=2).err
    assert "404" in run("import", "bgee", "1", *listed, status=4).err
    assert "SHA-256" in run("import", "bgee", "8010", *listed, "--sha256", "0" * 64, status=4).err


@pytest.mark.parametrize(
    ("ids", "status", "message"),
    [
        (
            ["1_1_50", "1_60_99", "1_201_250", "1_300_350", "1_200_210"],
            0,
            "1 of 5 regions lie on genes",
        ),
        (["1_1_100", "1_150_160", "1_300_350"], 2, "2 of 3 regions lie on genes"),
        (["X_1_50", "upstream_other"], 2, "name no sequence or gene"),
    ],
)
def test_regions_must_fit_the_annotation(run, tmp_path, ids, status, message):
    (tmp_path / "a.gtf").write_text(
        'chr1\t.\texon\t100\t200\t.\t+\t.\tgene_id "g"; transcript_id "t";\n'
    )
    (tmp_path / "r.fa").write_text("".join(f">{name}\nACGT\n" for name in ids))
    files = ["--regions", tmp_path / "r.fa", "--annotation", tmp_path / "a.gtf"]
    assert message in run("import", "reference", "s", *files, status=status).err
    if not status:
        assert set(run("export", "regions", "s").table.region_id) == set(ids[:4])
