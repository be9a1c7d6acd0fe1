"""The decorators that turn a function into a compiled kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from docsim.runtime.compiling.deferred import Deferred
from docsim.runtime.compiling.kernel import Kernel

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for use in kernels. An unsigned index spares the check for a negative one; mixed with a signed value, it
# turns signed or float, so keep the two apart.
signed: Callable[[Any], Any] = np.int64
unsigned: Callable[[Any], Any] = np.uint64


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache the code on disk where a folder is writable.

    A kernel cannot allocate: its caller passes the room it needs, and so it does no reference counting. It takes
    numbers, arrays and tuples of them, by position.
    """
    return cast(Function, Kernel(function))


def helper(function: Function) -> Function:
    """Compile into the kernels that call it."""
    return cast(Function, Deferred(function, "helper"))


def view(function: Function) -> Function:
    """A helper that returns a slice, which only code that is copied into its caller may do."""
    return cast(Function, Deferred(function, "view"))


def formula(function: Function) -> Function:
    """A helper that Python can also call, on whole arrays. So a kernel and NumPy code share one definition."""
    Deferred(function, "formula")
    return function


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that is written in LLVM's instructions, as for Numba's decorator of this name."""
    return cast(Callable[..., Any], Deferred(function, "intrinsic"))
