"""Fits our cache and our compiler to Numba's dispatchers, through parts of them that are not public."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock

from docsim.runtime.compiling.cache import KernelCache, Signature
from docsim.runtime.compiling.pipelines import HelperCompiler, KernelCompiler

KERNEL_OPTIONS: dict[str, Any] = {"pipeline_class": KernelCompiler}
HELPER_OPTIONS: dict[str, Any] = {"pipeline_class": HelperCompiler}


def fit_kernel(kernel: Any) -> bool:
    """Gives False, and changes nothing, if it is not the dispatcher that we know."""
    if not hasattr(kernel, "_cache"):
        return False
    kernel._cache = KernelCache(kernel)
    kernel.compile = partial(_load_or_compile, kernel)
    kernel._compilation_chain_init_hook = lambda: None  # It would look through all packages for Numba's plug-ins.
    return True


def fit_helper(helper: Any) -> None:
    if hasattr(helper, "get_call_template"):
        helper.get_call_template = partial(_for_any_values, helper.get_call_template)


def _load_or_compile(kernel: Any, signature: Signature) -> Any:
    # Numba's lock comes first, or two threads could each hold one of the two that both need.
    with global_compiler_lock, ExitStack() as stack:
        if signature not in kernel.overloads and not kernel._cache.has(signature):
            stack.enter_context(kernel._cache.making(signature))
        return type(kernel).compile(kernel, signature)


def _for_any_values(compile_call: Callable[..., Any], types: Signature, named: dict[str, Any]) -> Any:
    """Numba would compile a helper anew for each constant, even for the 0 at which a counter starts."""
    return compile_call(tuple(map(numba.types.unliteral, types)), named)
