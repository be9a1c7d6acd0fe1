"""Parses only those parts of a dump's lines that its dialect reads. They are about a tenth of each line."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypedDict

import orjson
import pyarrow as pa

from docsim.reading.dialects import DIALECTS
from docsim.reading.dialects.dialect import Dialect, Shape
from docsim.records import METADATA_FIELDS, TEXT_FIELDS


def pruned_objects(block: bytes, dialect: Dialect) -> list[Any] | None:
    """The value of each line, with at least what `dialect` reads. None unless every line is strictly valid."""
    import msgspec

    if not _is_utf8(block):  # msgspec checks only the strings that it keeps.
        return None
    decode, objects = _decoder(dialect), []
    try:
        for line in _lines(block):
            try:
                row = decode(line)
            except msgspec.ValidationError:  # Such as a text where an object is usual.
                objects.append(orjson.loads(line))
                continue
            for name, parse in dialect.parsers.items():
                if name in row:
                    row[name] = parse(memoryview(row[name]))
            objects.append(row)
    except (msgspec.DecodeError, orjson.JSONDecodeError, RecursionError):
        return None
    return objects


def weight(objects: list[Any], block: bytes) -> int:
    """About their size as JSON, by a sample. The floor bounds what is held if that misses the large ones."""
    import msgspec

    sample = objects[:: len(objects) // 16 + 1]
    return max(len(msgspec.json.encode(sample)) * len(objects) // len(sample), len(block) // 8)


def _is_utf8(block: bytes) -> bool:
    bounds = pa.array([0, len(block)], pa.int64()).buffers()[1]
    try:
        pa.Array.from_buffers(pa.large_string(), 1, [None, bounds, pa.py_buffer(block)]).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _lines(block: bytes) -> Iterator[memoryview]:
    """Without the copy that `split` makes, which takes half as long as parsing."""
    view, start = memoryview(block), 0
    while (end := block.find(b"\n", start)) >= 0:
        yield view[start:end]
        start = end + 1


@cache
def _decoder(dialect: Dialect) -> Callable[[memoryview], Any]:
    """It also keeps the columns with docsim's own names, and the keys by which an earlier dialect would be chosen."""
    import msgspec

    earlier = [name for other in DIALECTS[: DIALECTS.index(dialect)] for name in other.keys]
    keys = {**dict.fromkeys([*TEXT_FIELDS, *METADATA_FIELDS, *earlier]), **dialect.keys}
    return msgspec.json.Decoder(_object_type(keys, **dict.fromkeys(dialect.parsers, msgspec.Raw))).decode


def _object_type(keys: Shape, **fixed: Any) -> Any:
    types: dict[str, Any] = {}
    for name, inner in keys.items():
        if inner is None:
            types[name] = Any
        else:
            one = _object_type(inner) | None
            types[name] = one | list[one]  # type: ignore[valid-type]
    return TypedDict("Pruned", types | fixed, total=False)  # type: ignore[operator]
