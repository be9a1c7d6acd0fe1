"""The decorators that turn a function into a compiled kernel."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import extending
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for use in kernels. An unsigned index spares the check for a negative one; mixed with a signed value, it
# turns signed or float, so keep the two apart.
signed: Callable[[Any], Any] = np.int64
unsigned: Callable[[Any], Any] = np.uint64

_COMMON = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_KERNEL = _COMMON | {"nogil": True}
_HELPER = _COMMON | {"forceinline": True, "no_cpython_wrapper": True}

try:
    from docsim.runtime.compiling import dispatchers
except ImportError:  # A Numba with other private parts. Its own compiler and cache are slower, and do the job.
    _IS_KNOWN = False
else:
    _IS_KNOWN = True
    _KERNEL |= dispatchers.KERNEL_OPTIONS
    _HELPER |= dispatchers.HELPER_OPTIONS


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache the code on disk where a folder is writable.

    A kernel cannot allocate: its caller passes the room it needs, and so it does no reference counting.
    """
    compiled = numba.njit(**_KERNEL)(function)
    if not (_IS_KNOWN and dispatchers.fit_kernel(compiled)):
        with suppress(AttributeError, RuntimeError):  # NUMBA_DISABLE_JIT is set, or no folder is writable.
            compiled.enable_caching()
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """Compile into the kernels that call it."""
    compiled = numba.njit(**_HELPER)(function)
    if _IS_KNOWN:
        dispatchers.fit_helper(compiled)
    return cast(Function, compiled)


def view(function: Function) -> Function:
    """A helper that returns a slice, which only code that is copied into its caller may do."""
    return cast(Function, numba.njit(inline="always", _nrt=False)(function))


def formula(function: Function) -> Function:
    """A helper that Python can also call, on whole arrays. So a kernel and NumPy code share one definition."""
    return extending.register_jitable(**_HELPER)(function)
