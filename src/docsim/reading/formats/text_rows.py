"""Writes CSV, TSV and JSON Lines, which are put together column by column in Arrow."""

from collections.abc import Iterable
from typing import IO

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from docsim.reading.formats.spreadsheet import guard
from docsim.records import TEXT
from docsim.runtime import as_mask, joined, rewrite, text_buffers

_NUMBER = r"^[-+]?[\d.,]+([eE][-+]?\d+)?$"


def write_jsonl(file: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    for batch in batches:
        parts = [part for name in schema.names for part in (",", _key(name), _json(batch[name]))]
        _write_rows(file, joined("{", *parts[1:], "}\n"))


def _join_items(lists: pa.Array, items: pa.Array, separator: str) -> pa.Array:
    texts = pa.LargeListArray.from_arrays(lists.offsets.cast(pa.int64()), items)
    return pc.if_else(lists.is_valid(), pc.binary_join(texts, pa.scalar(separator, TEXT)), pa.scalar(None, TEXT))


def _write_rows(file: IO[bytes], rows: pa.Array) -> None:
    text, bounds = text_buffers(rows)
    file.write(text[bounds[0] : bounds[-1]].data)


def _key(name: str) -> str:
    return orjson.dumps(name).decode() + ":"


def _json(column: pa.Array) -> pa.Array:
    if pa.types.is_struct(column.type):
        fields = zip(column.type, column.flatten(), strict=True)
        parts = [part for field, values in fields for part in (",", _key(field.name), _json(values))]
        values = joined("{", *parts[1:], "}")
    elif pa.types.is_nested(column.type):
        values = joined("[", _join_items(column, _json(column.values), ","), "]")
    elif column.type in (pa.string(), TEXT):
        special = as_mask(pc.match_substring_regex(column, r'["\\\x00-\x1f]'))
        values = joined('"', rewrite(column, special, lambda text: orjson.dumps(text)[1:-1].decode()), '"')
    elif pa.types.is_floating(column.type):  # 1.0 rather than 1, for readers that infer types.
        values = column.cast(TEXT)
        values = pc.if_else(pc.ascii_is_decimal(values), joined(values, ".0"), values)
    else:
        values = column.cast(TEXT)
    return values.fill_null("null")


def write_delimited(
    file: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch], separator: str, spares_numbers: bool = False
) -> None:
    """Cells are quoted only where they must be, and none can be taken for a formula, or unless spared for a number."""
    file.write((separator.join(_cells(pa.array(schema.names, TEXT), separator).to_pylist()) + "\n").encode())
    for batch in batches:
        parts = [part for column in batch.columns for part in (separator, _cells(column, separator, spares_numbers))]
        _write_rows(file, joined(*parts[1:], "\n"))


def _flatten(column: pa.Array) -> pa.Array:
    """Any column as one string per row: list items are joined by `; `, and an item's fields by a space."""
    if pa.types.is_struct(column.type):
        return pc.binary_join_element_wise(*map(_flatten, column.flatten()), pa.scalar(" ", TEXT))
    if pa.types.is_nested(column.type):
        return _join_items(column, _flatten(column.values), "; ")
    return column.cast(TEXT)


def _holds(strings: pa.Array, characters: str) -> bool:
    """Whether any string may hold one of these ASCII characters: far quicker than a match on each string."""
    text = text_buffers(strings)[0].tobytes()
    return any(byte in text for byte in characters.encode())


def _cells(column: pa.Array, separator: str, spares_numbers: bool = False) -> pa.Array:
    cells = _flatten(column).fill_null("")
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return cells
    text, bounds = text_buffers(cells)
    if len(text) and np.isin(text[np.minimum(bounds[:-1], len(text) - 1)], list(b"'=+-@\t\r")).any():
        cells = (
            pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, guard(cells))
            if spares_numbers
            else guard(cells)
        )
    # A semicolon is quoted as well, since spreadsheets in many countries split at it.
    special = f'"\r\n;{separator}'
    if not _holds(cells, special):
        return cells
    quoted = joined('"', pc.replace_substring(cells, '"', '""'), '"')
    return pc.if_else(pc.match_substring_regex(cells, f"[{special}]"), quoted, cells)
