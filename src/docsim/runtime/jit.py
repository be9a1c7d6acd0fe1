"""The decorators that turn a function into a compiled kernel."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import extending
from numba.core.compiler_lock import global_compiler_lock
from numpy.typing import NDArray

from docsim.runtime.compiling.cache import KernelCache, Signature

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for use in kernels. An unsigned index spares the check for a negative one; mixed with a signed value, it
# turns signed or float, so keep the two apart.
signed: Callable[[Any], Any] = np.int64
unsigned: Callable[[Any], Any] = np.uint64


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache the code on disk where a folder is writable.

    A kernel cannot allocate: its caller passes the room it needs, and so it does no reference counting.
    """
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)
    if hasattr(compiled, "_cache"):  # Not a public part of Numba.
        compiled._cache = KernelCache(compiled)
        compiled.compile = partial(_load_or_compile, compiled)
        compiled._compilation_chain_init_hook = lambda: None  # It would look through all packages for Numba's plug-ins.
    else:
        with suppress(AttributeError, RuntimeError):  # NUMBA_DISABLE_JIT is set, or no folder is writable.
            compiled.enable_caching()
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


def _load_or_compile(compiled: Any, signature: Signature) -> Any:
    # Numba's lock comes first, or two threads could each hold one of the two that both need.
    with global_compiler_lock, ExitStack() as stack:
        if signature not in compiled.overloads and not compiled._cache.has(signature):
            stack.enter_context(compiled._cache.making(signature))
        return type(compiled).compile(compiled, signature)
