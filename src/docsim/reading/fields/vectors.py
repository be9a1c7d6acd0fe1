"""Cells of any type as embedding vectors. Whether their numbers and lengths make sense is not judged here."""

import numbers
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.reading.fields.values import OnFault
from docsim.reading.fields.vector_text import parse_all, parse_one
from docsim.runtime import Array, bounds_of

_KEY = "vector"  # Semantic Scholar gives {"model": ..., "vector": [...]}.
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)
_NONE = np.empty(0, np.float32)
_MATRIX = "it holds several lists where one vector is expected"


def vector_column(cells: list[Any] | pa.Array, on_fault: OnFault) -> pa.Array:
    """The cells as VECTOR. A missing or empty one is null, and so is one that `on_fault` is told is no vector."""
    if not isinstance(cells, list):
        if isinstance(cells.type, pa.FixedShapeTensorType) and sum(size > 1 for size in cells.type.shape) > 1:
            for row in pc.indices_nonzero(cells.is_valid()).to_pylist():
                on_fault(row, _MATRIX)
            return _vectors(_NONE, np.zeros(len(cells), np.int64))
        cells = _unwrapped(cells)
        if isinstance(cells.type, _LISTS) and _is_numeric(cells.type.value_type):
            values = cells.flatten().cast(pa.float32(), safe=False)
            sizes = pc.list_value_length(cells).fill_null(0).to_numpy()
            return _vectors(values.fill_null(np.nan) if values.null_count else values, sizes)
        is_text = cells.type in (pa.string(), pa.large_string(), pa.string_view())
        cells = (cells.cast(pa.large_binary()) if is_text else cells).to_pylist()  # It may be invalid UTF-8.
    cells = list(map(_content, cells))
    with np.errstate(over="ignore"):  # A number past float32 becomes infinite.
        if parsed := parse_all(cells):
            return _vectors(*parsed)
        found = [_NONE] * len(cells)
        for row, cell in enumerate(cells):
            try:
                found[row] = _numbers(cell)
            except (ValueError, OverflowError) as error:
                on_fault(row, str(error))
        return _vectors(np.concatenate([_NONE, *found], dtype=np.float32), np.array(list(map(len, found)), np.int64))


def _vectors(values: Array | pa.Array, sizes: Array) -> pa.Array:
    return pa.LargeListArray.from_arrays(bounds_of(sizes), values, mask=pa.array(sizes == 0))


def _is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def _unwrapped(cells: pa.Array) -> pa.Array:
    """The lists inside a tensor type, or inside objects."""
    key = _KEY
    if isinstance(cells, pa.ExtensionArray):
        key = "data" if cells.type.extension_name == "arrow.variable_shape_tensor" else key
        cells = cells.storage
    return pc.struct_field(cells, key) if pa.types.is_struct(cells.type) and key in cells.type.names else cells


def _content(cell: Any) -> Any:
    if isinstance(cell, Mapping) and (_KEY in cell or not cell):
        cell = cell.get(_KEY)
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return None if _is_missing(cell) else cell


def _is_missing(value: Any) -> bool:
    is_nan = isinstance(value, float | np.floating) and np.isnan(value)
    return bool(value is None or is_nan or type(value).__name__ in ("NAType", "NaTType"))


def _numbers(cell: Any) -> Array:
    """Raises ValueError with the cause."""
    if cell is None:
        return _NONE
    if isinstance(cell, str):
        return parse_one(cell)
    try:
        values = np.asarray(cell)
    except (ValueError, TypeError, RuntimeError):
        is_ragged = isinstance(cell, list | tuple)
        raise ValueError(_MATRIX if is_ragged else f"NumPy cannot read its {type(cell).__name__}") from None
    if not values.ndim:
        kind = "an object without the key 'vector'" if isinstance(cell, Mapping) else repr(cell)[:40]
        raise ValueError(f"it holds {kind} where a vector is expected")
    if values.size and values.size != values.shape[-1]:  # A model's answer for one text is a matrix of one row.
        raise ValueError(_MATRIX)
    if values.dtype.kind in "fiu":
        return values.ravel()
    return np.array([_number(value) for value in np.asarray(cell, object).ravel()], np.float64)


def _number(value: Any) -> float:
    if _is_missing(value):
        return np.nan
    if isinstance(value, bool) or not isinstance(value, numbers.Real | Decimal):
        raise ValueError(f"its list holds {repr(value)[:40]} where a number is expected")
    return float(value)
