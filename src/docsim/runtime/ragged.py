"""Lists of different lengths in two flat arrays, and the one way to turn them inside out."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from docsim.runtime.arrays import bounds_of
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.jit import Array, kernel, unsigned

_LOOK_AHEAD = 16


class Ragged(NamedTuple):
    """List `i` is `values[bounds[i]:bounds[i + 1]]`. The bounds begin at 0, and end with the values."""

    values: Array
    bounds: Array

    @staticmethod
    def of(values: Array, sizes: Array) -> "Ragged":
        return Ragged(values, bounds_of(sizes))

    @staticmethod
    def gather(values: Array, starts: Array, stops: Array) -> "Ragged":
        """A copy of these ranges. The caller vouches that they lie within `values`."""
        bounds = bounds_of(stops - starts)
        items = np.empty((bounds[-1], *values.shape[1:]), values.dtype)
        copy_ranges(values, starts, stops, items, bounds[:-1])
        return Ragged(items, bounds)

    @staticmethod
    def group(labels: Array, count: int = 0, values: Array | None = None) -> "Ragged":
        """For at least `count` labels, their values or else their positions, in order. A negative label is left out."""
        values = np.arange(len(labels), dtype=np.int32) if values is None else values
        return invert(np.bincount(labels + 1, minlength=count + 1)[1:], [(labels, values)], values.dtype)

    @staticmethod
    def concatenate(parts: Sequence["Ragged"]) -> "Ragged":
        return Ragged.of(np.concatenate([one.values for one in parts]), np.concatenate([one.sizes for one in parts]))

    @staticmethod
    def merge(parts: Sequence[tuple[Array, "Ragged"]], count: int, dtype: Any) -> "Ragged":
        """`count` lists, to which each part appends its own. A part names distinct lists, in ascending order."""
        if len(parts) == 1 and len(parts[0][0]) == count:
            return parts[0][1]
        sizes = np.zeros(count, np.int64)
        for rows, lists in parts:
            sizes[rows] += lists.sizes
        merged = Ragged.of(np.empty(sizes.sum(), dtype), sizes)
        ends = merged.bounds[:-1].copy()
        for rows, lists in parts:
            copy_ranges(lists.values, lists.bounds[:-1], lists.bounds[1:], merged.values, ends[rows])
            ends[rows] += lists.sizes
        return merged

    @property
    def rows(self) -> int:
        return len(self.bounds) - 1

    @property
    def sizes(self) -> Array:
        return self.bounds[1:] - self.bounds[:-1]

    @property
    def spans(self) -> Array:
        return np.column_stack([self.bounds[:-1], self.bounds[1:]])

    @property
    def owners(self) -> Array:
        """For each value, the number of its list."""
        return np.arange(self.rows, dtype=np.int32).repeat(self.sizes)

    def sums(self, amounts: Array) -> Array:
        """For each list, the sum of the amounts that stand beside its values."""
        return np.diff(bounds_of(amounts)[self.bounds])

    def take(self, rows: Array) -> "Ragged":
        return Ragged.gather(self.values, self.bounds[rows], self.bounds[rows + 1])

    def heads(self, most: int | Array) -> "Ragged":
        return Ragged.gather(self.values, self.bounds[:-1], np.minimum(self.bounds[1:], self.bounds[:-1] + most))

    def where(self, is_kept: Array) -> "Ragged":
        return Ragged(self.values[is_kept], bounds_of(is_kept)[self.bounds])

    def filled(self) -> Iterator[tuple[int, Array]]:
        """Each list that is not empty, with its number."""
        return ((row, self.values[self.bounds[row] : self.bounds[row + 1]]) for row in self.sizes.nonzero()[0].tolist())

    def pieces(self, size: int) -> Iterator[tuple[int, "Ragged"]]:
        """The lists, about `size` values at a time, each time with the number of the first. There is always one."""
        cuts = np.unique(np.searchsorted(self.bounds, np.arange(size, self.bounds[-1], size))).tolist()
        for first, last in pairwise([0, *cuts, self.rows]):
            bounds = self.bounds[first : last + 1]
            yield first, Ragged(self.values[bounds[0] : bounds[-1]], bounds - bounds[0])


def invert(sizes: Array, pieces: Iterable[tuple[Array, Array]], dtype: Any, *, once: bool = False) -> Ragged:
    """Lists of these sizes, filled from pieces of (list, value) in their order. A negative list is left out.

    With `once`, so is a value that its list ends with already.
    """
    bounds = bounds_of(sizes)
    lists, ends = Ragged(np.empty(bounds[-1], dtype), bounds), bounds[:-1].copy()
    for rows, values in pieces if bounds[-1] else ():
        _append(rows.astype(np.int32, copy=False), values.astype(dtype, copy=False), once, ends, lists)
    return lists


def count_rows(pieces: Iterable[Array], count: int) -> Array:
    """The sizes for `invert`, where no list is negative."""
    sizes = np.zeros(count, np.int64)
    for rows in pieces:
        np.add.at(sizes, rows, 1)
    return sizes


def copy_ranges(values: Array, starts: Array, stops: Array, copy: Array, places: Array) -> None:
    """Put `values[starts[i]:stops[i]]` at `copy[places[i]:]`."""
    source, item_size = values.ravel().view(np.uint8), copy.strides[0]
    source.flags.writeable = False  # So that one compiled version serves mapped arrays too.
    starts, stops = np.ascontiguousarray(starts), np.ascontiguousarray(stops)
    _copy(source, starts, stops, item_size, copy.ravel().view(np.uint8), places)


@kernel
def _copy(source: Array, starts: Array, stops: Array, item_size: int, copy: Array, places: Array) -> None:
    for row in range(len(starts)):
        first, place = unsigned(starts[row] * item_size), unsigned(places[row] * item_size)
        for at in range(unsigned((stops[row] - starts[row]) * item_size)):
            copy[place + at] = source[first + at]


@kernel
def _append(rows: Array, values: Array, once: bool, ends: Array, lists: Ragged) -> None:
    for at in range(len(rows)):
        far, near = rows[min(at + 4 * _LOOK_AHEAD, len(rows) - 1)], rows[min(at + 2 * _LOOK_AHEAD, len(rows) - 1)]
        prefetch(ends, far)
        prefetch(lists.bounds, far * once)
        prefetch(lists.values, ends[max(near, 0)])
        row = rows[at]
        if row < 0 or (once and ends[row] > lists.bounds[row] and lists.values[ends[row] - 1] == values[at]):
            continue
        lists.values[ends[row]] = values[at]
        ends[row] += 1
