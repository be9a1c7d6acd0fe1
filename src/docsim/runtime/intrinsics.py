"""Processor instructions that Numba does not expose. They can be called from kernels only."""

from typing import Any

from docsim.runtime.compiling.deferred import DeferredModule
from docsim.runtime.jit import intrinsic

ir, types, cgutils = map(DeferredModule, ("llvmlite.ir", "numba.core.types", "numba.core.cgutils"))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache. An index out of range is harmless."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        int32, address = ir.IntType(32), _address(context, builder, signature, arguments)
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
        function = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), int32(0), int32(3), int32(1)])

    return types.void(array, types.int64), emit


@intrinsic
def load_eight_bytes(_: Any, array: Any, index: Any) -> Any:
    """The uint64 that starts at `array[index]` of a byte array, aligned or not."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, arguments), ir.IntType(64).as_pointer())
        return builder.load(address, align=1)

    return types.uint64(array, types.int64), emit


@intrinsic
def nonzero_bits(_: Any, array: Any, index: Any) -> Any:
    """A bit for each of the 64 bytes from `array[index]` on, set where it is not zero."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = ir.VectorType(ir.IntType(8), 64)
        values = builder.load(
            builder.bitcast(_address(context, builder, signature, arguments), lanes.as_pointer()), align=1
        )
        return builder.bitcast(builder.icmp_unsigned("!=", values, lanes(None)), ir.IntType(64))

    return types.int64(array, types.int64), emit


@intrinsic
def atomic_or(_: Any, array: Any, index: Any, bits: Any) -> Any:
    """Set `bits` in the int64 `array[index]` and return its old value, with acquire ordering."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.atomic_rmw("or", _address(context, builder, signature, arguments), arguments[2], "acquire")

    return types.int64(array, types.int64, types.int64), emit


@intrinsic
def atomic_store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Store the int64 `array[index]`, with release ordering."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store_atomic(arguments[2], _address(context, builder, signature, arguments), "release", 8)

    return types.void(array, types.int64, types.int64), emit


@intrinsic
def lowest_bit(_: Any, value: Any) -> Any:
    """The position of the lowest bit that is set in an int64, or 64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), emit


@intrinsic
def bit_count(_: Any, value: Any) -> Any:
    """How many bits of an int64 are set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), emit
