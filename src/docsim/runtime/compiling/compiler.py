"""Numba's part: from a function and a signature to machine code."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from numba import extending

from docsim.runtime.compiling.deferred import Deferred
from docsim.runtime.compiling.machine_code import MachineCode
from docsim.runtime.compiling.signatures import Signature, numba_types

_COMMON: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_KERNEL = _COMMON | {"nogil": True}
_HELPER = _COMMON | {"forceinline": True, "no_cpython_wrapper": True}

with suppress(ImportError):  # With other private parts, Numba's own pipeline is slower, and does the job.
    from docsim.runtime.compiling.pipelines import HelperCompiler, KernelCompiler

    _KERNEL["pipeline_class"], _HELPER["pipeline_class"] = KernelCompiler, HelperCompiler


def compiled(kernel: Deferred, signature: Signature) -> tuple[Callable[..., Any], MachineCode | None]:
    """The kernel for this process to call, and its code for others, unless that cannot be taken out of this one."""
    types = numba_types(signature)  # This may import modules with more helpers.
    while Deferred.waiting:
        one = Deferred.waiting[0]
        one.real = _DECORATORS[one.role](one.__wrapped__)
        if one.role == "view":  # Numba looks for these on what it is to copy.
            vars(one).update(py_func=one.__wrapped__, targetoptions=one.real.targetoptions)
        Deferred.waiting.popleft()
    call = kernel.real.compile(types)
    try:
        return call, _machine_code(kernel.real.overloads[types])
    except (AttributeError, TypeError, ValueError):  # These are not public parts of Numba.
        return call, None


def _machine_code(result: Any) -> MachineCode | None:
    library, function = result.library, result.fndesc
    if library.has_dynamic_globals or result.environment.consts:  # It has addresses or objects of this process.
        return None
    symbols = (*library._final_module.functions, *library._final_module.global_variables)
    needed = [one.name for one in symbols if one.is_declaration and not one.name.startswith("llvm.")]
    return MachineCode(function.llvm_cpython_wrapper_name, function.env_name, needed, library._get_compiled_object())


def _helper(function: Callable[..., Any]) -> Any:
    helper = numba.njit(**_HELPER)(function)
    with suppress(AttributeError):
        helper.get_call_template = partial(_for_any_values, helper.get_call_template)
    return helper


def _for_any_values(compile_call: Callable[..., Any], types: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """Numba would compile a helper anew for each constant, even for the 0 at which a counter starts."""
    return compile_call(tuple(map(numba.types.unliteral, types)), named)


_DECORATORS = {
    "kernel": numba.njit(**_KERNEL),
    "helper": _helper,
    "view": numba.njit(inline="always", _nrt=False),
    "formula": extending.register_jitable(**_HELPER),
    "intrinsic": extending.intrinsic,
}


@extending.typeof_impl.register(Deferred)  # type: ignore[untyped-decorator]
def _type_of_real(one: Deferred, _: Any) -> Any:
    return numba.core.registry.cpu_target.typing_context.resolve_value_type(one.real)
