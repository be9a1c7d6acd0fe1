"""Numba's compiler, less the work that kernels have no use for.

This rests on its private parts. Where it stops calling a method that is replaced here, compiling only takes longer.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """Numba would set up its passes anew for each function that is only declared."""
        module.data_layout = self._codegen._data_layout
        super()._optimize_functions(_Definitions(module))


class _Definitions:
    def __init__(self, module: Any) -> None:
        self._module = module
        self.functions = [function for function in module.functions if not function.is_declaration]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


class _KernelLibrary(_Library):
    def add_ir_module(self, module: Any) -> None:
        """The code that unpacks Python's arguments is often longer than the kernel, and runs once a call."""
        for function in module.functions if module.name == "wrapper" else ():
            if not function.is_declaration:
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)


class _HelperLibrary(_Library):
    """A helper is optimised within each kernel that it is copied into, and never runs by itself."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = self._is_unemitted = True

    @property
    def codegen(self) -> Any:
        """Without machine code, there is no variable in which to set the environment."""
        return SimpleNamespace(set_env=lambda *_: None) if hasattr(self, "_is_unemitted") else super().codegen


class KernelCompiler(Compiler):  # type: ignore[misc]
    _library: type[_Library] = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self._library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class HelperCompiler(KernelCompiler):
    _library = _HelperLibrary
