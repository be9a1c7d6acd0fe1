"""Moves between Arrow's strings and the flat NumPy arrays that kernels take."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from docsim.records import TEXT

_MANY_STRINGS = 4096
_HEAD_MASKS = np.array([(1 << 64) - (1 << 64 - 8 * size) for size in range(9)], np.uint64)
_BYTES_PER_SLICE = 1 << 12  # Arrow replaces so many bytes in the time that one more slice takes.


def text_buffers(strings: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The UTF-8 bytes of a large_string array and the bounds of each value in them, read-only and not copied."""
    _, offsets, values = strings.buffers()
    text = np.frombuffer(values or b"", np.uint8)
    bounds = np.frombuffer(offsets or bytes(8), np.int64, len(strings) + 1, strings.offset * 8)
    text.flags.writeable = bounds.flags.writeable = False
    return text, bounds


def from_buffers(text: NDArray[Any], bounds: NDArray[np.int64], kind: pa.DataType = TEXT) -> pa.Array:
    """The inverse of `text_buffers`."""
    return pa.Array.from_buffers(kind, len(bounds) - 1, [None, pa.py_buffer(bounds), pa.py_buffer(text)])


def bounds_of(sizes: NDArray[Any] | Sequence[int]) -> NDArray[np.int64]:
    """Where pieces of these sizes begin when laid end to end, and where the last one ends."""
    bounds = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=bounds[1:])
    return bounds


def how_many(values: NDArray[Any]) -> int:
    """The number of values that are true, or not zero."""
    return int(np.count_nonzero(values))


def as_mask(condition: pa.Array) -> NDArray[np.bool_]:
    """An Arrow condition as a NumPy mask, with null as False."""
    return condition.fill_null(False).to_numpy(zero_copy_only=False, writable=True)


def joined(*parts: pa.Array | str) -> pa.Array:
    """Concatenate string arrays and constants, row by row."""
    texts = [pa.scalar(part, TEXT) if isinstance(part, str) else part.cast(TEXT) for part in (*parts, "")]
    return pc.binary_join_element_wise(*texts)


def rewrite(strings: pa.Array, where: NDArray[np.bool_], change: Any) -> pa.Array:
    """Apply the Python function `change` to the few strings that need it."""
    if not where.any():
        return strings
    mask = pa.array(where)
    old = strings.filter(mask)
    new = pa.array(list(map(change, old.to_pylist())), strings.type)
    if len(new) * _BYTES_PER_SLICE > strings.nbytes:
        return pc.replace_with_mask(strings, mask, new)
    parts, done, rows = [], 0, np.flatnonzero(where).tolist()
    for at in np.flatnonzero(~as_mask(pc.equal(old, new))).tolist():
        parts += [strings[done : rows[at]], new[at : at + 1]]
        done = rows[at] + 1
    return pa.concat_arrays([*parts, strings[done:]]) if parts else strings


def number_sorted(strings: pa.Array) -> tuple[NDArray[np.int32], pa.Array]:
    """Number the distinct strings in code point order. Returns each string's number, and the distinct strings."""
    order = _sorting_order(strings)
    ordered = strings.take(order)
    is_first = np.ones(len(order), bool)
    is_first[1:] = as_mask(pc.not_equal(ordered[1:], ordered[:-1]))
    numbers = np.empty(len(order), np.int32)
    numbers[order] = np.cumsum(is_first) - 1
    return numbers, ordered.filter(is_first)


def _sorting_order(strings: pa.Array) -> NDArray[Any]:
    """Most words differ in their first eight bytes, and NumPy sorts those as numbers in a fraction of Arrow's time."""
    if len(strings) < _MANY_STRINGS or strings.type != TEXT or strings.null_count:
        return pc.sort_indices(strings).to_numpy()
    text, bounds = text_buffers(strings)
    padded = np.append(text[bounds[0] : bounds[-1]], np.zeros(8, np.uint8))
    heads = np.ndarray(len(padded) - 7, ">u8", padded, strides=1)[bounds[:-1] - bounds[0]]
    heads = heads & _HEAD_MASKS[np.minimum(np.diff(bounds), 8)]
    order = np.argsort(heads)
    is_as_next = np.append(np.diff(heads[order]) == 0, False)
    tied = order[is_tied := is_as_next | np.roll(is_as_next, 1)]
    tied.sort()  # Arrow is quicker on strings that are in order already, as ids often are.
    order[is_tied] = tied[pc.sort_indices(strings.take(tied)).to_numpy()]
    return order


def shares(parts: NDArray[Any], wholes: NDArray[Any]) -> NDArray[np.float64]:
    """`parts / wholes` to six decimals, as every score is given; 0 where the whole is 0."""
    return np.round(parts / np.maximum(wholes, 1), 6)
