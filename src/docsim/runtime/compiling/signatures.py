"""The types that a kernel is compiled for, as plain data that any process can read back.

A number is its type's name, as in "int64". An array has a colon for each dimension, as in "uint8[:,:]", and may add
" readonly", and " F" or " A" for a layout other than C's. A tuple is a list, and a named tuple is {class: list}.
"""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any

from numba import types


def described(signature: Sequence[Any]) -> list[Any]:
    return [_described(kind) for kind in signature]


def restored(description: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(_restored(kind) for kind in description)


def field_names(signature: Sequence[Any]) -> list[Any]:
    """The machine code knows a field by its position, so it depends on these as well."""
    tuples = (kind for kind in signature if isinstance(kind, types.BaseTuple))
    return [(getattr(kind, "fields", ()), field_names(kind)) for kind in tuples]


def _described(kind: Any) -> Any:
    if isinstance(kind, types.BaseNamedTuple):
        return {f"{kind.instance_class.__module__}:{kind.instance_class.__qualname__}": described(kind)}
    if isinstance(kind, types.BaseTuple):
        return described(kind)
    if isinstance(kind, types.Array):
        marks = {"readonly": not kind.mutable, "unaligned": not kind.aligned, kind.layout: kind.layout != "C"}
        return " ".join([f"{kind.dtype}[{','.join(':' * kind.ndim)}]", *(mark for mark in marks if marks[mark])])
    return str(kind)


def _restored(kind: Any) -> Any:
    if isinstance(kind, dict):
        [(name, fields)] = kind.items()
        return types.BaseTuple.from_types(restored(fields), resolve_name(name))
    if isinstance(kind, list):
        return types.BaseTuple.from_types(restored(kind))
    shape, *marks = kind.split()
    name, is_array, dimensions = shape.partition("[")
    number = types.boolean if name == "bool" else getattr(types, name)
    if not is_array:
        return number
    layout = next((mark for mark in marks if mark in ("F", "A")), "C")
    return types.Array(number, dimensions.count(":"), layout, "readonly" in marks, aligned="unaligned" not in marks)
