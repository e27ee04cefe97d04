"""How a stored table is declared. Validation, the manifest and the docs all read this."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import pyarrow as pa

ColumnType = Literal["string", "integer", "number", "boolean"]

_ARROW_TYPES = {
    "string": pa.string(),
    "integer": pa.int64(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
}


@dataclass(frozen=True, slots=True)
class Column:
    """A column; its type is named as Frictionless names it."""

    name: str
    type: ColumnType
    description: str
    nullable: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Table:
    """A table that is stored as one Parquet part for each item of the kind `kind`.

    The first column names that item. `key` is the columns that identify a row within a part,
    which is sorted by them.
    """

    name: str
    kind: str
    description: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ()

    @property
    def arrow_schema(self) -> pa.Schema:
        return pa.schema([(column.name, _ARROW_TYPES[column.type]) for column in self.columns])

    def part(self, owner: str, values: Mapping[str, Any] | pa.Table) -> pa.Table:
        """Make an item's part from columns. NaN becomes null, as does a column left out."""
        if isinstance(values, pa.Table):
            values = dict(zip(values.column_names, values.columns, strict=True))
        schema = self.arrow_schema
        given = {
            name: column.cast(schema.field(name).type)
            if isinstance(column, pa.Array | pa.ChunkedArray)
            else pa.array(column, schema.field(name).type, from_pandas=True)
            for name, column in values.items()
        }
        rows = self.widen(pa.table(given))
        rows = rows.set_column(0, schema.field(0), pa.repeat(owner, rows.num_rows))
        if self.key:
            rows = rows.sort_by([(name, "ascending") for name in self.key])
        return rows.combine_chunks()

    def widen(self, rows: pa.Table, names: list[str] | None = None) -> pa.Table:
        """Give rows the declared columns in order, with nulls for those that they lack."""
        schema, present = self.arrow_schema, set(rows.column_names)
        names = names or schema.names
        columns = [
            rows[name] if name in present else pa.nulls(rows.num_rows, schema.field(name).type)
            for name in names
        ]
        return pa.table(columns, names)

    def problems(self, part: pa.Table) -> list[str]:
        """How a stored part breaks this declaration."""
        found = []
        for column in self.columns:
            if column.name not in part.column_names:
                found += [] if column.nullable else [f"it lacks the column {column.name}"]
            elif part[column.name].type != _ARROW_TYPES[column.type]:
                found.append(f"{column.name} is {part[column.name].type}, not {column.type}")
            elif part[column.name].null_count and not column.nullable:
                found.append(f"{column.name} has missing values")
        if not found and _n_distinct(part, self.key) < part.num_rows:
            found.append(f"rows repeat the key ({', '.join(self.key) or self.columns[0].name})")
        return found

    def descriptor(self) -> dict[str, Any]:
        """The declaration as a Frictionless table schema."""
        fields = [
            {
                "name": column.name,
                "type": column.type,
                "description": column.description,
                "constraints": {"required": not column.nullable},
            }
            for column in self.columns
        ]
        key = [self.columns[0].name, *self.key]
        return {"description": self.description, "fields": fields, "primaryKey": key}

    def markdown(self) -> str:
        key = ", ".join(f"`{name}`" for name in (self.columns[0].name, *self.key))
        rows = "".join(
            f"| `{column.name}` | {column.type}{', may be null' * column.nullable} "
            f"| {column.description} |\n"
            for column in self.columns
        )
        header = "| Column | Type | Meaning |\n|---|---|---|\n"
        return f"## `{self.name}`\n\n{self.description} Key: {key}.\n\n{header}{rows}"


def _n_distinct(part: pa.Table, key: tuple[str, ...]) -> int:
    return part.group_by(list(key)).aggregate([]).num_rows if key else 1
