"""The decorators that turn a function into a compiled kernel."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import extending
from numpy.typing import NDArray

from docsim.version import __version__

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for use in kernels. An unsigned index spares the check for a negative one; mixed with a signed value, it
# turns signed or float, so keep the two apart.
signed: Callable[[Any], Any] = np.int64
unsigned: Callable[[Any], Any] = np.uint64


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache the code on disk where a folder is writable.

    A kernel cannot allocate: its caller passes the room it needs, and so it does no reference counting.
    Numba's cache notices changes to the defining file only, so a kernel lives beside its helpers and constants.
    """
    compiled = numba.njit(nogil=True, error_model="numpy", _nrt=False)(function)
    with suppress(RuntimeError):  # No writable folder: each process compiles for itself.
        compiled.enable_caching()
    with suppress(AttributeError):  # These are not public parts of Numba.
        index = compiled._cache._cache_file
        index._source_stamp = (index._source_stamp, __version__)  # A new release may change only a helper's file.
        # A full disk costs the cache entry, not the run; and so does an older release's entry for a class that moved.
        compiled._cache.save_overload = partial(_or_empty, OSError, compiled._cache.save_overload)
        index._load_index = partial(_or_empty, (ImportError, AttributeError), index._load_index)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile into the kernels that call it."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(forceinline=True, error_model="numpy", **options)(function))


def view(function: Function) -> Function:
    """A helper that returns a slice, which only code that is copied into its caller may do."""
    return cast(Function, numba.njit(inline="always", _nrt=False)(function))


def formula(function: Function) -> Function:
    """A helper that Python can also call, on whole arrays. So a kernel and NumPy code share one definition."""
    return extending.register_jitable(forceinline=True, error_model="numpy", _nrt=False)(function)


def _or_empty(errors: Any, call: Callable[..., Any], *arguments: Any) -> Any:
    with suppress(errors):
        return call(*arguments)
    return {}
