"""Ways round the types that Arrow cannot select from, or Python cannot hold."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa

from docsim.runtime import Array

_UNVIEWED = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def take_rows(table: Any, positions: Array) -> Any:
    """Of an Arrow table, batch or column, also where it has the view types that Polars writes."""
    is_table = hasattr(table, "schema")
    own = table.schema if is_table else table.type
    plain = _retyped(pa.struct(own) if is_table else own, lambda kind: _UNVIEWED.get(kind, kind))
    plain = pa.schema(plain, own.metadata) if is_table else plain
    return table.take(positions) if plain == own else table.cast(plain).take(positions).cast(own)


def as_values(column: pa.Array) -> list[Any]:
    """The cells as Python's objects. Times in nanoseconds, which those cannot hold, are text."""
    kind = _retyped(column.type, lambda kind: pa.string() if getattr(kind, "unit", None) == "ns" else kind)
    values: list[Any] = (column if kind == column.type else column.cast(kind)).to_pylist()
    return values


def _retyped(kind: pa.DataType, change: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    def inner(field: pa.Field) -> pa.Field:
        return field.with_type(_retyped(field.type, change))

    if pa.types.is_struct(kind):
        return pa.struct(map(inner, kind))
    if pa.types.is_map(kind):
        return pa.map_(inner(kind.key_field), inner(kind.item_field), kind.keys_sorted)
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(inner(kind.value_field), kind.list_size)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return (pa.list_ if pa.types.is_list(kind) else pa.large_list)(inner(kind.value_field))
    return change(kind)
