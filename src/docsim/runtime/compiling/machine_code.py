"""A compiled kernel as bytes, and back. This rests on Numba's private parts, so a caller must be ready for any error.

Numba's own cache first loads its whole compiler, and then parses the kernel's bitcode. Running needs neither.
"""

import pickle
from functools import partial
from typing import Any

from llvmlite import binding


def packed(result: Any) -> bytes:
    from numba.core import serialize

    (name, kind, (machine_code, bitcode)), *details, environments = result._reduce()
    module = result.library._get_module_for_linking()
    symbols = [one.name for one in (*module.functions, *module.global_variables) if one.is_declaration]
    needed = [symbol for symbol in symbols if not symbol.startswith("llvm.")]
    # Numba reads the bitcode to learn which symbols there are, and asks for only one.
    outline = binding.parse_assembly(f'@"{result.fndesc.llvm_cpython_wrapper_name}" = global i8 0').as_bitcode()
    # Those of Numba's own functions hold nothing, and would import their modules.
    environments = [one for one in environments if one.consts or not one.globals["__name__"].startswith("numba.")]
    return serialize.dumps((needed, bitcode, ((name, kind, (machine_code, outline)), *details, environments)))


def unpacked(content: bytes, context: Any) -> Any:
    from numba.core import compiler

    needed, bitcode, reduced = pickle.loads(content)
    if not all(map(binding.address_of_symbol, needed)):
        context.refresh()
    result = compiler.CompileResult._rebuild(context, *reduced)
    result.library._get_module_for_linking = partial(binding.parse_bitcode, bitcode)  # For a kernel that calls this.
    return result
