"""JSON Lines: one object a line."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import orjson
import pyarrow as pa

from docsim.reading.columns import chosen_columns, find_columns
from docsim.reading.dialects import find_dialect
from docsim.reading.dialects.dialect import Dialect
from docsim.reading.encoding import NOT_UTF8
from docsim.reading.format import Format, Rows, Source, Stream
from docsim.reading.formats.json_pruning import pruned_objects, weight
from docsim.reading.formats.json_values import DECODER, is_json, mended
from docsim.reading.formats.text_rows import write_jsonl
from docsim.reading.lines import line_blocks
from docsim.reading.rows import dict_rows, filled_up
from docsim.records import TEXT

_ARROW_TYPES = {str: TEXT, list: pa.list_(TEXT), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
_FLAT_KEYS = 64
_FIRST_LINES = 128  # About so many tell whether Arrow can parse the rest.


def _read(stream: Stream, source: Source) -> Iterator[Rows]:
    return filled_up(_blocks(stream, source), _dialect)


def _dialect(rows: Rows) -> Dialect | None:
    return find_dialect(rows.names, JSONL.layout, rows.example)


def _blocks(stream: Stream, source: Source) -> Iterator[Rows]:
    """Each block goes to the quickest parser that reads it right: Arrow's, msgspec, orjson, or Python's own."""
    ordinal = opening_ordinal = source.span.first_ordinal if source.span else 1
    schema = None
    for first, count, block in line_blocks(stream, source):
        if block.isspace():
            continue
        numbers = range(first, first + count), range(ordinal, ordinal + count)
        if ordinal == opening_ordinal and count > 4 * _FIRST_LINES:
            head = block[: len(block) * _FIRST_LINES // count].rpartition(b"\n")[0] + b"\n"
            opening = _parse_strict(head, *numbers, source)
            schema = opening and _flat_schema(opening)
        rows = _parse_flat(block, schema, *numbers, source, stream.threads) if schema and not source.whole else None
        if not rows:
            rows = _parse_dump(block, *numbers, source)
        if not rows:
            rows = _parse_strict(block, *numbers, source)
            schema = _flat_schema(rows) if rows else None
        if rows:
            ordinal += count
            yield rows
            del rows, block
            continue
        objects, places, ordinals = [], [], []
        for number, line in enumerate(block.split(b"\n"), first):
            if not line.strip():
                continue
            try:
                objects.append(_parse_leniently(line))
                places.append(number)
                ordinals.append(ordinal)
            except ValueError as error:
                source.bad(number, str(error))
            ordinal += 1
        if objects:
            yield dict_rows(objects, places, ordinals)


def _flat_schema(rows: Rows) -> pa.Schema | None:
    """The rows' keys and types, if each key holds one simple type: the next block will most likely be alike."""
    types = {}
    for name in rows.names[: _FLAT_KEYS + 1]:
        values = [value for value in rows.column(name) if value is not None]
        kinds = set(map(type, values)) or {str}
        if kinds == {list} and any(type(item) is not str and item is not None for value in values for item in value):
            return None
        types[name] = _ARROW_TYPES.get(kinds.pop())
        if kinds or types[name] is None:
            return None
    return pa.schema(types) if len(types) <= _FLAT_KEYS else None


def _parse_flat(
    block: bytes, schema: pa.Schema, places: range, ordinals: range, source: Source, threads: int
) -> Rows | None:
    """For lines that all fit `schema`. Arrow makes no Python objects, and frees the GIL."""
    import pyarrow.json as pa_json

    pieces = min(threads, len(places) // _FIRST_LINES + 1)  # A line that is longer than a piece fails.
    try:
        table = pa_json.read_json(
            pa.BufferReader(block),
            pa_json.ReadOptions(use_threads=pieces > 1, block_size=len(block) // pieces + 1),
            pa_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
    except pa.ArrowException:
        return None
    if table.num_rows != len(places):  # Blank lines, which would put the line numbers out.
        return None
    return _unless_float_ids(Rows(schema.names, lambda name: table[name].combine_chunks(), places, ordinals), source)


def _parse_dump(block: bytes, places: range, ordinals: range, source: Source) -> Rows | None:
    """For lines of a nested dialect, when no other column can be asked for."""
    if source.whole or source.further or chosen_columns(source.settings):
        return None
    opening = _parse_strict(block[: block.index(b"\n") + 1], places[:1], ordinals[:1], source)
    dialect = opening and _dialect(opening)
    if not dialect or dialect.is_open or not dialect.is_nested:
        return None
    objects = pruned_objects(block, dialect) or []
    rows = _object_rows(objects, places, ordinals, source)
    return replace(rows, weight=weight(objects, block)) if rows and _dialect(rows) is dialect else None


def _parse_strict(block: bytes, places: range, ordinals: range, source: Source) -> Rows | None:
    """For lines that are all valid objects."""
    try:
        return _object_rows(list(map(orjson.loads, block.split(b"\n")[:-1])), places, ordinals, source)
    except orjson.JSONDecodeError:
        return None


def _object_rows(objects: list[Any], places: range, ordinals: range, source: Source) -> Rows | None:
    if set(map(type, objects)) != {dict}:
        return None
    return _unless_float_ids(dict_rows(objects, places, ordinals), source)


def _unless_float_ids(rows: Rows, source: Source) -> Rows | None:
    """An id such as 2101.00010, or one of over 64 bits, has lost digits as a float."""
    for name in find_columns(rows.names, source.settings, ["id"]).get("id", []):
        ids = rows.column(name)
        if float in map(type, ids) if isinstance(ids, list) else pa.types.is_floating(ids.type):
            return None
    return rows


def _parse_leniently(line: bytes) -> dict[str, Any]:
    try:
        text = line.decode().lstrip("\ufeff")
        value = mended(DECODER.decode(text), text)
    except UnicodeDecodeError:
        raise ValueError(NOT_UTF8) from None
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("the line is valid JSON, but not an object with fields such as title")
    return value


JSONL = Format("jsonl", ".jsonl .ndjson .json", _read, recognise=is_json, if_named="", layout="json", write=write_jsonl)
