"""Two numbers in one int64, so that one comparison or one sort orders by both. Kernels have these compiled in."""

from typing import Any

import numpy as np

from docsim.runtime.jit import Array, formula, signed

KEY_BYTES = 8
_LOW_HALF = 0xFFFFFFFF
_LAST = 0x7FFFFFFF


@formula
def pair(first: Any, second: Any) -> Any:
    """Orders by `first`, and then by `second`, which is not negative."""
    return signed(first) << 32 | second


@formula
def first_of(key: Any) -> Any:
    return key >> 32


@formula
def second_of(key: Any) -> Any:
    return key & _LOW_HALF


@formula
def rank_key(value: Any, number: Any) -> Any:
    """The larger key is the better: it has the higher `value`, or else the lower `number`."""
    return signed(value) << 32 | (_LAST - number)


@formula
def number_of(key: Any) -> Any:
    """Of a rank key. The number -1 marks a place that is not used, and beats all others at its value."""
    return _LAST - (key & _LOW_HALF)


value_of = first_of  # Of a rank key.


def distinct(values: Array, times: int = 1) -> Array:
    """The values that occur at least so often, ascending. For integers, a sort is quicker than `np.unique`."""
    values = np.sort(values)
    is_first = np.append(True, values[1:] != values[:-1])[: len(values)]
    last = max(len(values) - times + 1, 0)
    return values[is_first] if times == 1 else values[:last][is_first[:last] & (values[:last] == values[times - 1 :])]
