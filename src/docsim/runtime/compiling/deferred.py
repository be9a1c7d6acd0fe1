"""Stand-ins for what only the compiler needs, so that defining a kernel imports no Numba."""

from collections import deque
from collections.abc import Callable
from functools import update_wrapper
from importlib import import_module
from types import ModuleType
from typing import Any, ClassVar


class Deferred:
    """A function for kernels to call. `role` names the decorator of `compiler.py` that will make the `real` one."""

    waiting: ClassVar["deque[Deferred]"] = deque()
    __wrapped__: Callable[..., Any]
    real: Any

    def __init__(self, function: Callable[..., Any], role: str) -> None:
        update_wrapper(self, function)  # type: ignore[arg-type]
        self.role = role
        self.waiting.append(self)


class DeferredModule(ModuleType):
    """A module that is imported when one of its public names is first used."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(import_module(self.__name__), name)
