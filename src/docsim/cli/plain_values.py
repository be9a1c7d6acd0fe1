"""Converts the values that leave no doubt. For that the newest Typer imports Pydantic, a tenth of a short run.

Every other value, and so every error, is still Typer's.
"""

import os
import re
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

_NUMBERS = {int: r"-?[0-9]{1,18}", float: r"-?[0-9]{1,18}(\.[0-9]+)?"}


def converting_plainly(parameter: Any) -> Any:
    """These are not public parts of Typer. Where they are missing, it is left to itself."""
    described = getattr(parameter, "type_descriptor", None)
    if getattr(described, "is_ranged", True) or getattr(described, "is_choice", True):
        return parameter
    if hasattr(described, "annotation") and hasattr(type(parameter), "get_runtime_param"):
        parameter.get_runtime_param = partial(SimpleNamespace, coerce=_converted)
    return parameter


def _converted(value: Any, param: Any, ctx: Any) -> Any:
    kind = param.type_descriptor.annotation
    if value is None:
        return () if param.multiple or param.nargs == -1 else None
    if kind in (bool, int, float, str) and isinstance(value, kind) and _is_plain(value):
        return kind(value)
    if (
        kind == list[str]
        and isinstance(value, list | tuple)
        and all(type(one) is str and _is_plain(one) for one in value)
    ):
        return list(value)
    if isinstance(value, str) and kind in _NUMBERS and re.fullmatch(_NUMBERS[kind], value):
        return kind(value)
    if isinstance(value, str) and kind is Path and _is_plain(value) and _is_folder_or_free(value):
        return Path(value)
    return type(param).get_runtime_param(param).coerce(value, param=param, ctx=ctx)


def _is_folder_or_free(path: str) -> bool:
    return os.access(path, os.R_OK) if os.path.isdir(path) else not os.path.exists(path)


def _is_plain(value: object) -> bool:
    return value.isprintable() if isinstance(value, str) else isinstance(value, int | float)
