"""What passes between the floors: the fields of a record, a single document, and a table of results."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()
TEXT_LIST = pa.large_list(TEXT)
VECTOR = pa.large_list(pa.float32())  # Of the column "vector", which records have only if the user names one.

TEXT_FIELDS = ("title", "abstract", "keywords", "text")
METADATA_FIELDS = ("authors", "year", "doi", "journal", "volume", "pages", "language")
# Not part of a record as users see it, but of help in telling duplicates and in writing references.
EXTRA_FIELDS = ("issue", "type")
FIELDS = len(TEXT_FIELDS)

_TYPES = {"keywords": TEXT_LIST, "authors": TEXT_LIST, "year": pa.int32()}
_PUBLIC_TYPES = {TEXT: pa.string(), TEXT_LIST: pa.list_(pa.string())}
SCHEMA = pa.schema((name, _TYPES.get(name, TEXT)) for name in ("id", *TEXT_FIELDS, *METADATA_FIELDS, *EXTRA_FIELDS))
RECORD = pa.schema((f.name, _PUBLIC_TYPES.get(f.type, f.type)) for f in SCHEMA if f.name not in EXTRA_FIELDS)

FIELD_GAP = "\n\n"
QUOTE_INDENT = "\u2001"  # An em quad. A reader puts it before each line that its file styles as a block quote.


class Query(NamedTuple):
    """One document that is compared, checked, or asked of an index."""

    fields: tuple[str, ...]  # Title, abstract, keywords and text. A missing one is empty.
    id: str = "text"
    vector: tuple[float, ...] | None = None  # The embedding that came with it.
    further: tuple[tuple[str, Any], ...] = ()  # The other fields that were asked for, each with its value.

    @staticmethod
    def of(text: str, id: str = "text") -> "Query":
        return Query(("", "", "", text), id)

    @property
    def text(self) -> str:
        """The fields joined by empty lines. Offsets count in this."""
        return FIELD_GAP.join(filter(None, self.fields))


@dataclass
class Result:
    """A table that is computed as it is consumed, so it can be written only once."""

    schema: pa.Schema
    batches: Iterable[pa.RecordBatch]

    @staticmethod
    def of(table: pa.Table) -> "Result":
        return Result(table.schema, table.to_batches(1 << 16))

    def table(self) -> pa.Table:
        return pa.Table.from_batches(self.batches, self.schema)


def as_text(column: pa.Array) -> pa.Array:
    return pc.binary_join(column, pa.scalar("; ", TEXT)) if column.type == TEXT_LIST else column.cast(TEXT)


def as_queries(table: pa.Table | pa.RecordBatch, further: Sequence[str] = ()) -> list[Query]:
    columns = (as_text(table[name]).fill_null("").to_pylist() for name in TEXT_FIELDS)
    vectors = table["vector"].to_pylist() if "vector" in table.schema.names else [None] * len(table)
    more = [tuple(row.items()) for row in table.select(list(further)).to_pylist()] if further else [()] * len(table)
    rows = zip(table["id"].to_pylist(), vectors, more, *columns, strict=True)
    return [Query(tuple(fields), id, tuple(vector) if vector else None, own) for id, vector, own, *fields in rows]


def required(**kinds: pa.DataType) -> list[pa.Field]:
    """Columns of a result that hold no null."""
    return [pa.field(name, kind, False) for name, kind in kinds.items()]
