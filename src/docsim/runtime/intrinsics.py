"""Processor instructions that Numba does not expose. They can be called from kernels only."""

from typing import Any

from docsim.runtime.compiling.deferred import DeferredModule
from docsim.runtime.jit import intrinsic

ir, types, cgutils = map(DeferredModule, ("llvmlite.ir", "numba.core.types", "numba.core.cgutils"))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _prefetch(builder: Any, address: Any) -> None:
    int32 = ir.IntType(32)
    prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
    function = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
    builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), int32(0), int32(3), int32(1)])


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache. An index out of range is harmless."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _prefetch(builder, _address(context, builder, signature, arguments))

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
def look_up(_: Any, table: Any, index: Any) -> Any:
    """`table[index]` of int32, in a way that keeps its loop out of vector registers, which gather slowly."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = builder.load_atomic(_address(context, builder, signature, arguments), "unordered", 4)
        return builder.sext(value, ir.IntType(64))

    return types.int64(table, types.int64), emit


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
    """The position of the lowest bit that is set in an int64 other than zero."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), emit


@intrinsic
def sums_reaching(_: Any, cells: Any, start: Any, rows: Any, count: Any, needed: Any) -> Any:
    """A bit for each of 64 lanes, set where the sum of `factor * cells[offset + start + lane]` reaches `needed`.

    `cells` are bytes, and each of `rows[:count]` is `offset << 32 | factor`, with a factor below 256. Sums saturate at
    65,535. LLVM maps the lanes onto whatever vector registers the processor has.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cell_data, row_data = (
            context.make_array(signature.args[at])(context, builder, arguments[at]).data for at in (0, 2)
        )
        int16, int64 = ir.IntType(16), ir.IntType(64)
        sums_type, bytes_type = ir.VectorType(int16, 64), ir.VectorType(ir.IntType(8), 64)
        prototype = ir.FunctionType(sums_type, [sums_type, sums_type])
        add = cgutils.get_or_insert_function(builder.module, prototype, "llvm.uadd.sat.v64i16")

        def in_every_lane(value: Any) -> Any:
            first = builder.insert_element(sums_type(ir.Undefined), builder.trunc(value, int16), int64(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 64)(None))

        sums = cgutils.alloca_once_value(builder, sums_type(None))
        with cgutils.for_range(builder, arguments[3]) as loop:
            row = builder.load(builder.gep(row_data, [loop.index]))
            address = builder.gep(cell_data, [builder.add(builder.lshr(row, int64(32)), arguments[1])])
            _prefetch(builder, builder.gep(address, [int64(64)]))  # For the next call.
            lanes = builder.zext(builder.load(builder.bitcast(address, bytes_type.as_pointer()), align=1), sums_type)
            builder.store(builder.call(add, [builder.load(sums), builder.mul(lanes, in_every_lane(row))]), sums)
        return builder.bitcast(builder.icmp_unsigned(">=", builder.load(sums), in_every_lane(arguments[4])), int64)

    return types.int64(cells, types.int64, rows, types.int64, types.int64), emit


TILE_ROWS, TILE_COLUMNS = 6, 16  # Their sums just fit the registers of AVX2.


@intrinsic
def tile_products(_: Any, rows: Any, panels: Any, start: Any, pairs: Any, products: Any) -> Any:
    """The TILE_ROWS by TILE_COLUMNS int32 dot products of int16 vectors, which are given as int32 `pairs` of values.

    `rows` has its vectors end to end. From `start` on, `panels` has the first pair of each column, then the second, and
    so on. LLVM knows the pattern as one multiply-and-add instruction, where the processor has that.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row_data, panel_data, out = (
            context.make_array(signature.args[at])(context, builder, arguments[at]).data for at in (0, 1, 4)
        )
        int32, int64 = ir.IntType(32), ir.IntType(64)
        lanes, halves = ir.VectorType(int32, TILE_COLUMNS), ir.VectorType(ir.IntType(16), 2 * TILE_COLUMNS)

        def lanes_at(data: Any, index: Any) -> Any:
            return builder.bitcast(builder.gep(data, [index]), lanes.as_pointer())

        def widened(value: Any) -> Any:
            return builder.sext(builder.bitcast(value, halves), ir.VectorType(int32, 2 * TILE_COLUMNS))

        sums = [cgutils.alloca_once_value(builder, lanes(None)) for _ in range(TILE_ROWS)]
        with cgutils.for_range(builder, arguments[3]) as loop:
            place = builder.add(arguments[2], builder.mul(loop.index, int64(TILE_COLUMNS)))
            columns = widened(builder.load(lanes_at(panel_data, place), align=4))
            for row, total in enumerate(sums):
                own = builder.load(
                    builder.gep(row_data, [builder.add(loop.index, builder.mul(arguments[3], int64(row)))])
                )
                first = builder.insert_element(lanes(ir.Undefined), own, int64(0))
                both = builder.mul(columns, widened(builder.shuffle_vector(first, first, lanes(None))))
                even, odd = (
                    builder.shuffle_vector(both, both, lanes(list(range(at, len(halves), 2)))) for at in (0, 1)
                )
                builder.store(builder.add(builder.load(total), builder.add(even, odd)), total)
        for row, total in enumerate(sums):
            builder.store(builder.load(total), lanes_at(out, int64(row * TILE_COLUMNS)), align=4)

    return types.void(rows, panels, types.int64, types.int64, products), emit
