"""Picks values out of nested JSON in which anything may be null, or a list where one value is usual."""

from collections.abc import Mapping
from typing import Any


def every(value: Any, *path: str) -> list[Any]:
    """All values at `path`, going through each item of every list on the way."""
    if isinstance(value, list | tuple):
        return [found for item in value for found in every(item, *path)]
    if not path:
        return [] if value is None or value == "" else [value]
    return every(value.get(path[0]), *path[1:]) if isinstance(value, Mapping) else []


def first(value: Any, *path: str) -> Any:
    return next(iter(every(value, *path)), None)


def person(name: Any) -> Any:
    """`Family, Given` for a name in CSL's form."""
    if not isinstance(name, Mapping):
        return name
    family = " ".join(map(str, every(name, "non-dropping-particle") + every(name, "family")))
    return ", ".join(map(str, every([family, name.get("given")]))) or name.get("literal") or name.get("name")
