"""The types that a kernel is compiled for, as plain data that any process can read back.

A number is its type's name, as in "int64". An array has a colon for each dimension, as in "uint8[:,:]", and may add
" readonly", and " F" or " A" for a layout other than C's. A tuple is a list, and a named one is {class: {field: type}}.
"""

from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numpy import ndarray

Signature = list[Any]
_PYTHON_TYPES = {bool: "bool", int: "int64", float: "float64", type(None): "none"}


def signature_key(values: Iterable[Any]) -> tuple[Any, ...]:
    """Equal keys mean equal signatures. This runs on every call of a kernel, and is several times as quick."""
    return tuple([
        (value.dtype, value.ndim, value.flags.num) if isinstance(value, ndarray)
        else (type(value), signature_key(value)) if isinstance(value, tuple)
        else type(value)
        for value in values
    ])  # fmt: skip


def signature_of(values: Iterable[Any]) -> Signature:
    return [_type_of(value) for value in values]


def numba_types(signature: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(_numba_type(kind) for kind in signature)


def _type_of(value: Any) -> Any:
    if isinstance(value, tuple):
        kind, items = type(value), signature_of(value)
        fields = getattr(kind, "_fields", None)
        return {f"{kind.__module__}:{kind.__qualname__}": dict(zip(fields, items, strict=True))} if fields else items
    if isinstance(value, ndarray) and value.dtype.isnative:
        layout = "" if value.flags.c_contiguous else " F" if value.flags.f_contiguous else " A"
        return f"{value.dtype.name}[{','.join(':' * value.ndim)}]{' readonly' * (not value.flags.writeable)}{layout}"
    if isinstance(value, np.number | np.bool):
        return value.dtype.name
    for kind, name in _PYTHON_TYPES.items():
        if isinstance(value, kind):
            return name
    raise TypeError(f"A kernel takes numbers, arrays in this machine's byte order and tuples, not {value!r:.80}.")


def _numba_type(kind: Any) -> Any:
    from numba import types

    if isinstance(kind, dict):
        [(name, fields)] = kind.items()
        if (named := resolve_name(name))._fields != tuple(fields):
            raise TypeError(f"{name} does not have the fields {list(fields)}.")
        return types.BaseTuple.from_types(numba_types(fields.values()), named)
    if isinstance(kind, list):
        return types.BaseTuple.from_types(numba_types(kind))
    shape, *marks = kind.split()
    name, is_array, dimensions = shape.partition("[")
    number = types.boolean if name == "bool" else getattr(types, name)
    layout = next((mark for mark in marks if mark in ("F", "A")), "C")
    return types.Array(number, dimensions.count(":"), layout, "readonly" in marks) if is_array else number
