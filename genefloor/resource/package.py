"""The files that describe a release to other tools: the data package, SQL views and checksums."""

import hashlib
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any

import msgspec

from genefloor.resource.manifest import (
    CATALOG_FILE,
    CHECKSUMS_FILE,
    MANIFEST_FILE,
    Item,
    Manifest,
    Part,
    distinct_parts,
    encode,
)
from genefloor.resource.schema import Table
from genefloor.resource.tables import TABLES
from genefloor.version import __version__

_SQL_TYPES = {"string": "VARCHAR", "integer": "BIGINT", "number": "DOUBLE", "boolean": "BOOLEAN"}


def describe_release(
    name: str, items: list[Item], parent: str | None, description: str | None
) -> dict[str, bytes]:
    """The content of each descriptive file, by its name."""
    views = (view_sql(table, items, lambda part: part.path) for table in TABLES.values())
    catalog = "".join(f"{view};\n" for view in views).encode()
    manifest = Manifest(
        release=name,
        created=datetime.now(UTC).isoformat(),
        parent=parent,
        description=description,
        published_with=__version__,
        catalog_sha256=hashlib.sha256(catalog).hexdigest(),
        items=items,
    )
    package = encode(_data_package(manifest))
    checksums = checksums_of(manifest, hashlib.sha256(package).hexdigest())
    return {CATALOG_FILE: catalog, MANIFEST_FILE: package, CHECKSUMS_FILE: checksums}


def checksums_of(manifest: Manifest, manifest_sha256: str) -> bytes:
    """The list that `sha256sum -c` reads."""
    hashes = {CATALOG_FILE: manifest.catalog_sha256, MANIFEST_FILE: manifest_sha256}
    hashes |= {part.path: part.sha256 for part in distinct_parts(manifest.items)}
    return "".join(f"{sha256}  {path}\n" for path, sha256 in hashes.items()).encode()


def descriptive_parts(manifest: Manifest, manifest_sha256: str) -> list[Part]:
    """The three files that describe a release, with the hashes that they must have."""
    checksums = hashlib.sha256(checksums_of(manifest, manifest_sha256)).hexdigest()
    return [
        Part(MANIFEST_FILE, manifest_sha256, 0),
        Part(CATALOG_FILE, manifest.catalog_sha256, 0),
        Part(CHECKSUMS_FILE, checksums, 0),
    ]


def view_sql(table: Table, items: Iterable[Item], locate: Callable[[Part], str]) -> str:
    """A DuckDB view with the declared columns, over exactly the items' parts."""
    nulls = ", ".join(f'NULL::{_SQL_TYPES[c.type]} AS "{c.name}"' for c in table.columns)
    view = f'CREATE OR REPLACE VIEW "{table.name}" AS SELECT {nulls} WHERE false'
    paths = [locate(item.tables[table.name]) for item in items if table.name in item.tables]
    if not paths:
        return view
    # Hive partitioning would let a parent folder named `tissue=x` overwrite that column.
    return (
        f"{view} UNION ALL BY NAME SELECT * FROM read_parquet([{', '.join(map(quoted, paths))}], "
        "hive_partitioning = false, union_by_name = true)"
    )


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _data_package(manifest: Manifest) -> dict[str, Any]:
    sources = [source for item in manifest.items for source in item.sources]
    definitions = {name: table.descriptor() for name, table in TABLES.items()}
    package = {
        "name": f"genefloor-{manifest.release.lower()}",
        "title": f"genefloor release {manifest.release}",
        "version": manifest.release,
        "created": manifest.created,
        "resources": [_resource(part) for part in distinct_parts(manifest.items)],
        "genefloor": msgspec.structs.asdict(manifest) | {"tables": definitions},
    }
    if licences := sorted({source.licence for source in sources if source.licence}):
        package["licenses"] = [{"name": "-".join(name.split()), "title": name} for name in licences]
    return package


def _resource(part: Part) -> dict[str, Any]:
    folder = part.path.split("/")[-2]
    resource = {
        "name": f"{folder}-{part.sha256[:16]}",
        # Frictionless checks the size and hash of a Parquet file only if it is not called a table.
        "type": "file",
        "path": part.path,
        "bytes": part.bytes,
        "hash": f"sha256:{part.sha256}",
    }
    if part.rows is None:
        return resource
    return resource | {"format": "parquet", "table": folder, "rowCount": part.rows}
