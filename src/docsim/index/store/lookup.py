"""A stored table of 64-bit keys, in which a search reads one small bucket."""

from bisect import bisect_left
from collections.abc import Iterable

import numpy as np

from docsim.index.store.data_file import DataFile, FileWriter
from docsim.runtime import Array, Ragged, Workers
from docsim.runtime.keys import second_of

_HIGH_HALF = np.uint64(0xFFFFFFFF00000000)
_KEYS_PER_BUCKET = 16
_KEYS_PER_SORT = 1 << 16  # Fewer are not worth a second thread.


def add_keys(writer: FileWriter, name: str, parts: Iterable[Array], count: int) -> None:
    """Store `count` ascending keys, given in parts, as a ragged array with a list for each value of their top bits."""
    bits = min((count // _KEYS_PER_BUCKET).bit_length(), 32)
    firsts = np.arange(1 << bits, dtype=np.uint64) << np.uint64(32 - bits) << np.uint64(32)
    bounds, written, bucket = np.full(len(firsts) + 1, count), 0, 0
    with writer.array(name, np.uint64) as append:
        for keys in filter(len, parts):
            stop = int(np.searchsorted(firsts, keys[-1], "right"))
            bounds[bucket:stop] = written + np.searchsorted(keys, firsts[bucket:stop])
            written, bucket = written + len(keys), stop
            append(keys)
    writer.add_bounds(name, bounds)


def sorted_keys(parts: Iterable[Array], most: int, workers: Workers) -> Array:
    """Up to `most` keys, joined and sorted."""
    keys, count = np.empty(most, np.uint64), 0  # Only the pages that are filled take memory.
    for part in parts:
        keys[count : count + len(part)] = part
        count += len(part)
    shares = [keys[:count]]
    while len(shares) < workers.threads and len(shares[0]) > _KEYS_PER_SORT:
        shares = [half for halves in workers.map(_halves, shares) for half in halves]
    list(workers.map(np.ndarray.sort, shares))
    return keys[:count]


def _halves(keys: Array) -> list[Array]:
    keys.partition(len(keys) // 2)
    return np.split(keys, [len(keys) // 2])


def tagged(hashes: Array, numbers: Array) -> Array:
    """Keys that lead from the high half of a hash to a number."""
    return hashes & _HIGH_HALF | numbers.astype(np.uint64)


def add_numbered(writer: FileWriter, name: str, hashes: Array) -> None:
    """Store a table for `find_numbers`. A hash leads to its position."""
    add_keys(writer, name, [np.sort(tagged(hashes, np.arange(len(hashes))))], len(hashes))


def find_keys(file: DataFile, name: str, wanted: Array) -> tuple[Array, Array]:
    """The positions in `wanted` of the keys that the table has, and their positions in the table."""
    buckets, lists = _read_buckets(file, name, wanted)
    found = np.flatnonzero(lists.values == wanted[owners := lists.owners])
    return owners[found], (file.spans(name, buckets)[0] - lists.bounds[:-1])[owners[found]] + found


def find_numbers(file: DataFile, name: str, hashes: Array) -> tuple[Array, Array]:
    """Pairs of a position in `hashes` and a number stored for it, ascending. Half a hash can match by chance."""
    lists = _read_buckets(file, name, hashes)[1]
    keys, owners = lists.values, lists.owners
    found = (keys ^ hashes[owners]) & _HIGH_HALF == 0
    return owners[found], (keys[found] & ~_HIGH_HALF).astype(np.int64)


def numbers_for(file: DataFile, name: str, hash: int) -> Array:
    """As `find_numbers` for one hash, with fewer calls."""
    half = hash >> 32
    keys, starts, stops = file.located(name, np.array([half >> _shift(file, name)]))
    start = bisect_left(keys.data, half << 32, starts.item(), stops.item())
    return second_of(keys[start : bisect_left(keys.data, half + 1 << 32, start, stops.item())].view(np.int64))


def _read_buckets(file: DataFile, name: str, wanted: Array) -> tuple[Array, Ragged]:
    buckets = wanted >> np.uint64(32) >> np.uint64(_shift(file, name))
    return buckets, file.lists(name, buckets)


def _shift(file: DataFile, name: str) -> int:
    """From the high half of a key to its bucket."""
    return 33 - (file.length(f"{name}.bounds") - 1).bit_length()
