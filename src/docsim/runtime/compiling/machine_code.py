"""A compiled kernel as an object file, and how it is loaded without Numba."""

import ctypes
import sys
from collections.abc import Callable
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any, NamedTuple

from docsim.runtime.compiling.deferred import DeferredModule

llvm = DeferredModule("llvmlite.binding")  # So it loads on a worker, while the input is being parsed.
Call = Callable[[tuple[Any, ...]], Any]  # Takes the arguments as one tuple.
# A C function as Python calls it: with self, the arguments and the keywords. It releases the GIL itself.
_PYTHON_FUNCTION = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)


class MachineCode(NamedTuple):
    entry: str  # The symbol of the function that takes Python's arguments.
    environment: str  # That of a pointer to the Python objects that the code uses. It uses none, but refuses a null.
    needed: list[str]  # The symbols that it takes from the process.
    object_file: bytes


def loaded(code: MachineCode) -> Call:
    """Raises where that cannot be done. LLVM would end the process for a missing symbol, so that is checked first."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)  # Its own, so that no two names can clash.
    _provide(code.needed)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
    engine.finalize_object()
    entry, environment = engine.get_function_address(code.entry), engine.get_global_value_address(code.environment)
    if not (entry and environment):
        raise LookupError(code.entry)
    ctypes.c_void_p.from_address(environment).value = id(None)
    engine.detach()  # The code must stay for as long as any thread may run it.
    function = _PYTHON_FUNCTION(entry)
    return lambda arguments: function(None, arguments, None)


def _provide(symbols: list[str]) -> None:
    """On Linux the process has them all, but for Numba's C functions. Elsewhere Numba supplies parts of C's runtime."""
    if sys.platform == "linux":
        for symbol in _c_functions().keys() & symbols:
            llvm.add_symbol(symbol, _c_functions()[symbol])
    if sys.platform != "linux" or not all(map(llvm.address_of_symbol, symbols)):
        from numba.core.registry import cpu_target

        cpu_target.target_context.refresh()
        if missing := [symbol for symbol in symbols if not llvm.address_of_symbol(symbol)]:
            raise LookupError(missing)


@cache
def _c_functions() -> dict[str, int]:
    """Those that unpack an array, for example. Their extension module is not public, and loads without its package."""
    name = "numba._helperlib"
    if (module := sys.modules.get(name)) is None:
        package = find_spec("numba")
        if not (spec := package and PathFinder.find_spec(name, package.submodule_search_locations)):
            return {}
        module = module_from_spec(spec)
        if "numba" not in sys.modules:
            sys.modules.pop(name, None)  # So that a later import goes its usual way.
    return {f"numba_{function}": address for function, address in getattr(module, "c_helpers", {}).items()}
