"""Sources whose rows need more than a column name to become records. Each is known by its keys, in any format."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from docsim.reading.dialects import crossref, csl, openaire, openalex, web_of_science


@dataclass(frozen=True)
class Dialect:
    name: str
    keys: Collection[str]  # Those that `adapt` reads.
    adapt: Callable[[Mapping[str, Any]], dict[str, Any]]  # A row under docsim's own column names.


_MODULES: list[ModuleType] = [openalex, openaire, crossref, csl, web_of_science]


def find_dialect(names: Collection[str]) -> Dialect | None:
    present = set(names)
    for module in _MODULES:
        if module.is_dialect(present):
            return Dialect(module.__name__.rpartition(".")[2], module.KEYS, module.adapt)
    return None
