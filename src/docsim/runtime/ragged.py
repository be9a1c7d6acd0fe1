"""Copies ranges of one array into another."""

import numpy as np

from docsim.runtime.arrays import bounds_of
from docsim.runtime.jit import Array, kernel, unsigned


def gather(values: Array, starts: Array, stops: Array) -> tuple[Array, Array]:
    """These ranges end to end, and their bounds. The caller vouches that they lie within `values`."""
    bounds = bounds_of(stops - starts)
    items = np.empty((bounds[-1], *values.shape[1:]), values.dtype)
    copy_ranges(values, starts, stops, items, bounds[:-1])
    return items, bounds


def copy_ranges(values: Array, starts: Array, stops: Array, copy: Array, places: Array) -> None:
    """Put `values[starts[i]:stops[i]]` at `copy[places[i]:]`."""
    source, item_size = values.reshape(-1).view(np.uint8), copy[:1].nbytes
    source.flags.writeable = False  # So that one compiled version serves mapped arrays too.
    _copy(
        source,
        np.ascontiguousarray(starts),
        np.ascontiguousarray(stops),
        item_size,
        copy.reshape(-1).view(np.uint8),
        places,
    )


@kernel
def _copy(source: Array, starts: Array, stops: Array, item_size: int, copy: Array, places: Array) -> None:
    for row in range(len(starts)):
        first, place = unsigned(starts[row] * item_size), unsigned(places[row] * item_size)
        for at in range(unsigned((stops[row] - starts[row]) * item_size)):
            copy[place + at] = source[first + at]
