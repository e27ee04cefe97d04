"""Finding a species' region FASTA in Bgee's lists, or among its community's records."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from genefloor.errors import InputError, StoreError, examples
from genefloor.formats.downloads import download
from genefloor.formats.tables import TextTable, column_key, read_table

RELEASES_URL = "https://www.bgee.org/ftp/intergenic/intergenic_release.tsv"
COMMUNITY_URL = "https://zenodo.org/api/records/?communities=bgee_intergenic"
CITATION = "Fonseca Costa et al. 2022, doi:10.1101/2022.03.31.486555"
_FASTA_COLUMN = "referenceIntergenicFastaURL"


class _File(msgspec.Struct):
    key: str
    links: dict[str, str]


class _Metadata(msgspec.Struct):
    keywords: list[str] = []


class _Record(msgspec.Struct):
    metadata: _Metadata
    files: list[_File] = []


class _Hits(msgspec.Struct):
    hits: list[_Record]


class _Page(msgspec.Struct):
    hits: _Hits
    links: dict[str, str] = {}


def regions_url(species: str, release: str | None, url: str | None, scratch: Path) -> str:
    """Where the regions are. `species` is an NCBI taxon, or a name in the release's list."""
    if release == "community":
        return _community_url(species, url or COMMUNITY_URL, scratch)
    table = _table(
        url or RELEASES_URL, scratch, dict.fromkeys(("release", "FTPURL", _FASTA_COLUMN), ())
    )
    rows = zip(table.text("release"), table.text("FTPURL"), table.text(_FASTA_COLUMN), strict=True)
    releases = {name: (folder, fasta) for name, folder, fasta in rows if fasta}
    if (release := release or next(iter(releases), "")) not in releases:
        raise InputError(
            f"Bgee has no release {release!r}. Choose from "
            f"{examples([*releases, 'community'], 12)}."
        )
    folder, fasta = releases[release]
    if not species.isdigit():
        species = _taxon(species, _table(f"{folder.rstrip('/')}/species_info.tsv", scratch))
    return fasta.replace("SPECIES_ID", species)


def _table(
    url: str, scratch: Path, required: Mapping[str, Sequence[str]] | None = None
) -> TextTable:
    path = download(url, scratch)
    try:
        return read_table(path, required)
    except InputError as error:
        raise StoreError(f"{url} is not the list that was expected: {error}") from None


def _taxon(name: str, species: TextTable) -> str:
    title = species.find("speciesId", "species_id") or species.header[0]
    for taxon, row in zip(species.text(title), species.rows, strict=True):
        if column_key(name) in map(column_key, row):
            return taxon
    listed = examples((" ".join(row[:2]) for row in species.rows), 60)
    raise InputError(
        f"Bgee lists no species {name!r}. Give its NCBI taxon with --taxon; Bgee has {listed}."
    )


def _community_url(taxon: str, url: str, scratch: Path) -> str:
    seen = set()
    while url and url not in seen:
        seen.add(url)
        try:
            page = msgspec.json.decode(
                download(url, scratch, name="records").read_bytes(), type=_Page
            )
        except msgspec.MsgspecError as error:
            raise StoreError(
                f"{url} is not a list of records ({error}). Check the address."
            ) from None
        for record in page.hits.hits:
            if f"speciesId:{taxon}" in (word.replace(" ", "") for word in record.metadata.keywords):
                for file in record.files:
                    if file.key.endswith("ref_intergenic.fa.gz") and "self" in file.links:
                        return file.links["self"]
        url = page.links.get("next", "")
    raise InputError(f"Bgee's community has no regions for the taxon {taxon!r}. Check --taxon.")
