"""Inner loops in vector instructions, for kernels. LLVM maps the lanes onto whatever registers the processor has."""

from typing import Any

from docsim.runtime.intrinsics import cgutils, ir, types
from docsim.runtime.jit import intrinsic

SUM_LANES = 128
DOT_STEP = 4
TILE_ROWS, TILE_COLUMNS = 6, 16  # Their sums just fit the registers of AVX2.


def _lanes(bits: int, count: int) -> Any:
    return ir.VectorType(ir.IntType(bits), count)


def _data(context: Any, builder: Any, signature: Any, arguments: Any, *positions: int) -> list[Any]:
    return [context.make_array(signature.args[at])(context, builder, arguments[at]).data for at in positions]


def _in_every_lane(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(ir.Undefined), value, ir.IntType(64)(0))
    return builder.shuffle_vector(first, first, _lanes(32, count)(None))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    prototype = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), arguments)


@intrinsic
def sums_reaching(_: Any, cells: Any, start: Any, rows: Any, count: Any, needed: Any) -> Any:
    """Two int64 with a bit for each of SUM_LANES, set if the sum of `factor * cells[offset + start + lane] >> 8` over
    `rows[:count]` reaches `needed`.

    `cells` are bytes. A row is two uint32: the offset, and a factor of 16 bits in both halves. Two cells are read as
    one word, so an odd lane's sum is too high by up to a factor for each cell before it that is not zero.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cell_data, row_data = _data(context, builder, signature, arguments, 0, 2)
        int64, half = ir.IntType(64), SUM_LANES // 2
        words, wide, flags = _lanes(16, half), _lanes(32, half), _lanes(8, SUM_LANES)
        sums = [cgutils.alloca_once_value(builder, words(None)) for _ in ("even", "odd")]
        first = builder.gep(cell_data, [arguments[1]])
        with cgutils.for_range(builder, arguments[3]) as loop:
            row = builder.gep(row_data, [builder.shl(loop.index, int64(1))])
            offset, factors = (builder.load(builder.gep(row, [int64(at)])) for at in (0, 1))
            factors = builder.zext(builder.bitcast(_in_every_lane(builder, factors, half // 2), words), wide)
            address = builder.bitcast(builder.gep(first, [builder.zext(offset, int64)]), words.as_pointer())
            both = builder.load(address, align=1)
            for total, word in zip(sums, (builder.shl(both, words([8] * half)), both), strict=True):
                product = builder.lshr(builder.mul(builder.zext(word, wide), factors), wide([16] * half))
                added = builder.load(total), builder.trunc(product, words)
                builder.store(_call(builder, f"llvm.uadd.sat.v{half}i16", words, *added), total)
        least = _in_every_lane(builder, builder.trunc(arguments[4], ir.IntType(16)), half)
        even, odd = (
            builder.select(builder.icmp_unsigned(">=", builder.load(total), least), words([byte] * half), words(None))
            for total, byte in zip(sums, (0x00FF, -0x0100), strict=True)
        )
        is_set = builder.icmp_signed("<", builder.bitcast(builder.or_(even, odd), flags), flags(None))
        bits = builder.bitcast(is_set, _lanes(64, 2))
        halves = [builder.extract_element(bits, int64(at)) for at in (0, 1)]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(types.int64, 2)(cells, types.int64, rows, types.int64, types.int64), emit


@intrinsic
def dot_with_table(_: Any, entries: Any, start: Any, stop: Any, table: Any) -> Any:
    """The sum of `value * table[index]` over `entries[start:stop]`, and whether any of those in `table` is negative.

    An entry is `pair(index, value)`, and they come DOT_STEP at a time. `table` has int32. With a negative one, the sum
    means nothing. Single loads and blends are quicker than the instruction that gathers.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        entry_data, table_data = _data(context, builder, signature, arguments, 0, 3)
        int64, longs, halves = ir.IntType(64), _lanes(64, DOT_STEP), _lanes(32, 2 * DOT_STEP)
        total, signs = (cgutils.alloca_once_value(builder, longs(None)) for _ in range(2))
        with cgutils.for_range_slice(builder, arguments[1], arguments[2], int64(DOT_STEP)) as (at, _):
            address, found = builder.bitcast(builder.gep(entry_data, [at]), ir.IntType(32).as_pointer()), halves(None)
            for lane in range(DOT_STEP):
                # Atomic, or LLVM would take the index out of the vector below, which is slower than this load.
                index = builder.load_atomic(builder.gep(address, [int64(2 * lane + 1)]), "unordered", 4)
                value = builder.load(builder.gep(table_data, [builder.zext(index, int64)]))
                blend = [half + len(halves) * (half // 2 == lane) for half in range(len(halves))]
                found = builder.shuffle_vector(found, _in_every_lane(builder, value, len(halves)), halves(blend))
            found, values = (
                builder.bitcast(found, longs),
                builder.load(builder.bitcast(address, longs.as_pointer()), align=8),
            )
            products = builder.mul(*(builder.and_(one, longs([0xFFFFFFFF] * DOT_STEP)) for one in (found, values)))
            builder.store(builder.add(builder.load(total), products), total)
            builder.store(builder.or_(builder.load(signs), found), signs)
        is_negative = builder.icmp_signed("<", builder.load(signs), longs(None))
        results = [
            _call(builder, f"llvm.vector.reduce.add.v{DOT_STEP}i64", int64, builder.load(total)),
            _call(builder, f"llvm.vector.reduce.or.v{DOT_STEP}i1", ir.IntType(1), is_negative),
        ]
        return context.make_tuple(builder, signature.return_type, results)

    return types.Tuple([types.int64, types.boolean])(entries, types.int64, types.int64, table), emit


@intrinsic
def tile_products(_: Any, rows: Any, panels: Any, start: Any, pairs: Any, products: Any) -> Any:
    """The TILE_ROWS by TILE_COLUMNS int32 dot products of int16 vectors, which are given as int32 `pairs` of values.

    `rows` has its vectors end to end. From `start` on, `panels` has the first pair of each column, then the second, and
    so on. LLVM knows the pattern as one multiply-and-add instruction, where the processor has that.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        row_data, panel_data, out = _data(context, builder, signature, arguments, 0, 1, 4)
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
                both = builder.mul(columns, widened(_in_every_lane(builder, own, TILE_COLUMNS)))
                even, odd = (
                    builder.shuffle_vector(both, both, lanes(list(range(at, len(halves), 2)))) for at in (0, 1)
                )
                builder.store(builder.add(builder.load(total), builder.add(even, odd)), total)
        for row, total in enumerate(sums):
            builder.store(builder.load(total), lanes_at(out, int64(row * TILE_COLUMNS)), align=4)

    return types.void(rows, panels, types.int64, types.int64, products), emit
