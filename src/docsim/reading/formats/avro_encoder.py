"""Avro output, encoded a column at a time: a row-by-row writer would take most of a run."""

import json
import re
from collections.abc import Iterable
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from isal import isal_zlib
from numpy.typing import NDArray

from docsim.runtime import as_mask, bounds_of, from_buffers, ranges, text_buffers

_BYTES = pa.large_binary()
_EMPTY = pa.scalar(b"", _BYTES)
# Fixed rather than random, so that equal results are equal files. It is not valid UTF-8, so no text holds it.
_SYNC = bytes.fromhex("d0c5fe1f8a93b7ff64e2c0a95d7bf4c1")
_BLOCK_ROWS = 8192
_PLAIN_TYPES = {
    pa.string(): "string",
    pa.large_string(): "string",
    pa.bool_(): "boolean",
    pa.int32(): "int",
    pa.int64(): "long",
    pa.float32(): "float",
    pa.float64(): "double",
}


def write_avro(file: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch], name: str = "docsim.Row") -> None:
    """Write a deflated container of records called `name`. A nullable field is a union with null first."""
    metadata = {"avro.schema": json.dumps(_record_type(schema, name)), "avro.codec": "deflate"}
    entries = b"".join(_sized(text.encode()) for entry in metadata.items() for text in entry)
    file.write(b"Obj\x01" + _long(len(metadata)) + entries + _long(0) + _SYNC)
    for batch in batches:
        if not batch.num_rows:
            continue
        encoded, bounds = text_buffers(_encode_fields(schema, batch.columns))
        for start, stop in ranges(batch.num_rows, _BLOCK_ROWS):
            block = isal_zlib.compress(encoded[bounds[start] : bounds[stop]].data, 1, wbits=-15)
            file.write(_long(stop - start) + _sized(block) + _SYNC)


def _record_type(fields: Iterable[pa.Field], name: str) -> dict[str, Any]:
    namespace, _, short_name = name.rpartition(".")
    described: list[dict[str, Any]] = []
    for field in fields:
        # Avro allows only identifiers as names, and a spreadsheet's columns are anything.
        own = re.sub(r"\W|^(?=\d)|^$", "_", field.name, flags=re.ASCII)
        while any(own == other["name"] for other in described):
            own += "_"
        kind = _type(field.type, f"{namespace}.{own.capitalize()}")
        union = {"type": ["null", kind], "default": None}
        described.append({"name": own, **(union if field.nullable else {"type": kind})})
    return {"type": "record", "name": short_name, "namespace": namespace, "fields": described}


def _type(kind: pa.DataType, name: str) -> Any:
    if pa.types.is_struct(kind):
        return _record_type(kind, name)
    if pa.types.is_nested(kind):
        return {"type": "array", "items": _type(kind.value_type, name)}
    return _PLAIN_TYPES[kind]


def _encode_fields(fields: Iterable[pa.Field], columns: Iterable[pa.Array]) -> pa.Array:
    parts = []
    for field, column in zip(fields, columns, strict=True):
        values = _encode(column)
        if field.nullable:
            parts.append(_varints(as_mask(column.is_valid())))
        if column.null_count:
            values = [pc.if_else(column.is_valid(), part, _EMPTY) for part in values]
        parts += values
    return pc.binary_join_element_wise(*parts, _EMPTY)


def _encode(column: pa.Array) -> list[pa.Array]:
    """The pieces that make each value's encoding when joined. Those of a null are arbitrary."""
    if pa.types.is_struct(column.type):
        return [_encode_fields(column.type, column.flatten())]
    if pa.types.is_nested(column.type):
        bounds = column.offsets.to_numpy().astype(np.int64)
        items = pc.binary_join_element_wise(*_encode(column.values), _EMPTY)
        ending = pc.if_else(np.diff(bounds) > 0, pa.scalar(_long(0), _BYTES), _EMPTY)
        return [_varints(np.diff(bounds)), pc.binary_join(pa.LargeListArray.from_arrays(bounds, items), _EMPTY), ending]
    if pa.types.is_boolean(column.type):
        return [from_buffers(as_mask(column).view(np.uint8), np.arange(len(column) + 1), _BYTES)]
    if pa.types.is_integer(column.type):
        return [_varints(column.fill_null(0).to_numpy())]
    if pa.types.is_floating(column.type):
        width = column.type.byte_width
        values = column.fill_null(0).to_numpy().astype(f"<f{width}")
        return [from_buffers(values.view(np.uint8), np.arange(len(values) + 1) * width, _BYTES)]
    strings = column.cast(_BYTES)
    return [_varints(np.diff(text_buffers(strings)[1])), strings]


def _varints(numbers: NDArray[Any]) -> pa.Array:
    """Avro's zigzag integers: seven bits a byte, lowest first, with the top bit set on all but the last."""
    signed = numbers.astype(np.int64)
    zigzag = ((signed << 1) ^ (signed >> 63)).view(np.uint64)
    width = max(1, -(-int(zigzag.max(initial=0)).bit_length() // 7))
    if width == 1:
        return from_buffers(zigzag.astype(np.uint8), np.arange(len(zigzag) + 1), _BYTES)
    remaining = zigzag[:, None] >> np.arange(0, 7 * width, 7, dtype=np.uint64)
    used = remaining > 0
    used[:, 0] = True
    digits = (remaining & 127).astype(np.uint8) | ((remaining > 127).astype(np.uint8) << 7)
    return from_buffers(digits[used], bounds_of(used.sum(axis=1)), _BYTES)


def _long(number: int) -> bytes:
    return _varints(np.array([number]))[0].as_py()


def _sized(content: bytes) -> bytes:
    return _long(len(content)) + content
