"""Rows of any format as one Arrow table, with their own columns, types and nested values."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from docsim.reading.arrow_types import as_values, take_rows
from docsim.reading.rows import Rows
from docsim.records import Result
from docsim.runtime import Array, Run
from docsim.runtime.spill import table_bytes, table_from
from docsim.writing.records import as_json, json_stand_in

_FAULTS = (pa.ArrowException, OverflowError, UnicodeError, TypeError)


def as_one_table(
    pieces: Iterable[tuple[Rows, Array]], run: Run, can_hold: Callable[[pa.DataType], bool] = lambda _: True
) -> Result:
    """Of each batch, the rows at these positions. A column that fits no one type, or no such type, is JSON text."""
    held, schemas = [], []
    for rows, positions in pieces:
        batch = take_rows(_as_batch(rows), positions)
        held.append(run.memory.hold(table_bytes(batch)))
        if batch.schema not in schemas:
            schemas.append(batch.schema)
    names = dict.fromkeys(name for schema in schemas for name in schema.names)
    fields = (_common(name, schemas) for name in names)
    schema = pa.schema(
        [field if can_hold(field.type) else field.with_type(pa.string()) for field in fields],
        schemas[0].metadata if len(schemas) == 1 else None,
    )

    def conformed(table: pa.Table) -> list[pa.RecordBatch]:
        return pa.Table.from_arrays([_as_type(table, field) for field in schema], schema=schema).to_batches()

    return Result(schema, (batch for one in held for batch in conformed(table_from(one.load()))))


def _as_batch(rows: Rows) -> pa.RecordBatch:
    if rows.table is not None and rows.table.schema.names == list(rows.names):
        return rows.table
    names = rows.names if rows.dicts is None else dict.fromkeys(name for row in rows.dicts for name in row)
    return pa.record_batch({str(name): _as_array(rows.column(name)) for name in names})


def _as_array(cells: list[Any] | pa.Array) -> pa.Array:
    if isinstance(cells, list):
        with suppress(*_FAULTS):
            # Parquet has no object without keys, and Arrow would take a text among lists for a list of letters.
            if "struct<>" not in str((column := pa.array(cells)).type) and not {str, list} <= set(map(type, cells)):
                return column
        return _as_text(cells)
    return cells


def _as_text(cells: Sequence[Any]) -> pa.Array:
    plain = (json_stand_in(cell) if isinstance(cell, bytes) else cell for cell in cells)
    texts = (cell if cell is None or isinstance(cell, str) else as_json(cell).decode() for cell in plain)
    return pa.array([text and text.encode(errors="replace") for text in texts], pa.string())


def _common(name: str, schemas: list[pa.Schema]) -> pa.Field:
    if len(schemas) == 1:
        return schemas[0].field(name)
    own = [pa.schema([schema.field(name)]) for schema in schemas if name in schema.names]
    try:
        return pa.unify_schemas(own, promote_options="permissive").field(0).with_nullable(True)
    except pa.ArrowException:
        return pa.field(name, pa.string())


def _as_type(table: pa.Table, field: pa.Field) -> pa.Array | pa.ChunkedArray:
    if field.name not in table.schema.names:
        return pa.nulls(table.num_rows, field.type)
    column, is_text = table[field.name], field.type == pa.string()
    if not (is_text and "binary" in str(column.type)):
        with suppress(pa.ArrowException):
            return column.cast(field.type)
    return _as_text(as_values(column)) if is_text else pa.array(column.to_pylist(), field.type)
