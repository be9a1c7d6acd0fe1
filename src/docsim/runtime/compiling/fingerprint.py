"""A digest of all that is compiled into a kernel: its code, and the helpers and constants that it uses, from any file.

So an edit recompiles just the kernels that it changes, and a file's date, which an image may lose, does not count.
"""

import hashlib
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from docsim.runtime.compiling.deferred import Deferred


def fingerprint(function: Callable[..., Any]) -> str:
    return short_digest(list(_parts(function, set())))


def code_size(function: Callable[..., Any]) -> int:
    """The bytes of its bytecode and its helpers', which the time to compile it roughly follows."""
    parts = (part for part in _parts(function, set()) if isinstance(part, tuple))
    return sum(len(part[0]) for part in parts if isinstance(part[0], bytes))


def short_digest(value: object) -> str:
    return hashlib.blake2b(repr(value).encode(), digest_size=8).hexdigest()


def _parts(value: Any, seen: set[object]) -> Iterator[object]:
    if isinstance(value, Deferred):
        yield value.role
        value = value.__wrapped__
    if isinstance(value, FunctionType):
        yield value.__qualname__
        if value not in seen:
            seen.add(value)
            yield from _parts((value.__code__, value.__defaults__, *_used_by(value)), seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_argcount
        yield from _parts(value.co_consts, seen)
    elif isinstance(value, tuple | list | dict):
        yield len(value), getattr(value, "_fields", None)
        for item in value.items() if isinstance(value, dict) else value:
            yield from _parts(item, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype.str, value.shape, hashlib.blake2b(value.tobytes()).digest()
    elif isinstance(value, frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, np.generic):  # How these print is a global setting.
        yield value.dtype.str, value.tobytes()
    elif isinstance(value, int | float | str | bytes | None):
        yield value
    else:  # A class, a module or a built-in function. Its repr might hold an address.
        yield getattr(value, "__name__", type(value).__name__), getattr(value, "_fields", None)


def _used_by(function: FunctionType) -> Iterator[object]:
    names = dict.fromkeys(_names(function.__code__))
    yield from (cell.cell_contents for cell in function.__closure__ or ())
    for value in (function.__globals__[name] for name in names if name in function.__globals__):
        yield value
        if isinstance(value, ModuleType) and value.__name__.split(".")[0] == function.__module__.split(".")[0]:
            yield from (vars(value)[name] for name in names if name in vars(value))  # As in `keys.pack(...)`.


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
