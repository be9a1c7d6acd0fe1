"""Picks values out of nested JSON in which anything may be null, or a list where one value is usual.

These run dozens of times for each record of a dump, so each tries JSON's own types before the general case.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

_JUST_OBJECTS = frozenset([dict])


def every(value: Any, *path: str) -> list[Any]:
    """All values at `path`, going through each item of every list on the way."""
    if len(path) == 1 and type(value) is dict:
        value, path = value.get(path[0]), ()
    if value is None:
        return []
    if type(value) is list and not path and _JUST_OBJECTS.issuperset(map(type, value)):
        return value.copy()
    found: list[Any] = []
    _collect(value, path, found)
    return found


def _collect(value: Any, path: tuple[str, ...], found: list[Any]) -> None:
    while path and type(value) is dict:
        value, path = value.get(path[0]), path[1:]
    if value is None:
        return
    if type(value) is str:
        if value and not path:
            found.append(value)
    elif isinstance(value, (list, tuple, np.ndarray)):
        for item in value:
            _collect(item, path, found)
    elif not path:
        if not isinstance(value, float) or value == value:  # pandas has NaN for null.
            found.append(value)
    elif isinstance(value, Mapping):
        _collect(value.get(path[0]), path[1:], found)


def first(value: Any, *path: str) -> Any:
    inner = value
    for key in path:
        if type(inner) is not dict:
            break
        inner = inner.get(key)
    else:
        if type(inner) is list and inner and type(inner[0]) is str and inner[0]:
            return inner[0]
        if type(inner) is str:
            return inner or None
    if inner is None:
        return None
    found: list[Any] = []
    _collect(value, path, found)
    return found[0] if found else None


def having(value: Any, key: str, *wanted: str) -> list[Any]:
    """Those objects of a list whose `key` is one of `wanted`."""
    return [entry for entry in every(value) if first(entry, key) in wanted]


def joined(separator: str, *parts: Any) -> str:
    """The parts that are there."""
    return separator.join([str(part) for part in parts if part is not None])


def person(name: Any) -> Any:
    """`Family, Given` for a name in CSL's form."""
    if type(name) is dict:
        family, given = name.get("family"), name.get("given")
        if type(family) is type(given) is str and family and given and "non-dropping-particle" not in name:
            return f"{family}, {given}"
    elif not isinstance(name, Mapping):
        return name
    family = joined(" ", *every(name, "non-dropping-particle"), *every(name, "family"))
    return joined(", ", *every([family, name.get("given")])) or name.get("literal") or name.get("name")
