"""Fingerprints and stock text, over a *sequence*: stem hashes in order, with a zero after each field.

Of every five consecutive runs of four terms, the one with the lowest hash is a fingerprint. So two texts that share
eight terms share a fingerprint. Runs of stock text are passed over, which keeps every fingerprint's list short.
"""

import numpy as np

from docsim.overlap.phrase_index import KNOWN_RUN, SHARED_RUN
from docsim.runtime import Array, helper, kernel, signed, unsigned
from docsim.runtime.hashing import extend_hash, mix

_RUN = SHARED_RUN + 1
_WINDOW = KNOWN_RUN - _RUN + 1
_STOCK = unsigned(2**64 - 1)


def stock_table(run_hashes: Array) -> Array:
    """An open-addressing table of the hashes of the stock runs. Zero is an empty slot."""
    table = np.zeros(4 << len(run_hashes).bit_length(), np.uint64)
    _fill_table(np.sort(run_hashes), table)
    table.flags.writeable = False
    return table


def own_places(sequence: Array, stock: Array) -> Array:
    """1 for a term, and 0 for stock text or the end of a field."""
    counts = np.empty(len(sequence), np.uint8)
    _mark_own(sequence, stock, counts)
    return counts


def fingerprints(sequence: Array, spans: Array, stock: Array, window: int = _WINDOW) -> tuple[Array, Array]:
    """The fingerprints of these spans of a sequence, and the row of `spans` that each is from.

    A `window` of 1 gives every run that can be another text's fingerprint.
    """
    hashes, rows = np.empty(len(sequence), np.uint64), np.empty(len(sequence), np.int32)
    count = _winnow(sequence, spans, stock, window, np.empty(len(sequence), np.uint64), hashes, rows)
    return hashes[:count], rows[:count]


def run_hashes(sequence: Array) -> Array:
    """For each place, the hash of the run of three terms that begins there, or zero."""
    hashes = np.zeros(len(sequence), np.uint64)
    _hash_runs(sequence, hashes)
    return hashes


def phrase_hashes(sequence: Array, window: int, wanted: Array | None = None) -> tuple[Array, Array]:
    """The hash and the place of each phrase. With `wanted`, only while each of its beginnings has its bit there."""
    hashes, places = np.empty(len(sequence) * (window - 1), np.uint64), np.empty(len(sequence) * (window - 1), np.int32)
    count = _hash_phrases(sequence, window, np.full(1, 255, np.uint8) if wanted is None else wanted, hashes, places)
    return hashes[:count], places[:count]


@helper
def _slot(table: Array, key: np.uint64) -> int:
    slot = signed(key >> unsigned(1)) & (len(table) - 1)
    for _ in range(len(table)):
        if table[slot] == key or table[slot] == 0:
            break
        slot = (slot + 1) & (len(table) - 1)
    return slot


@helper
def _run_hash(sequence: Array, place: int) -> np.uint64:
    state = unsigned(0)
    for step in range(SHARED_RUN):
        state = extend_hash(state, sequence[unsigned(place + step)])
    return state


@helper
def _is_stock(stock: Array, run_hash: np.uint64) -> bool:
    if len(stock) == 0 or stock[run_hash >> unsigned(1) & unsigned(len(stock) - 1)] == 0:
        return False
    return stock[_slot(stock, run_hash)] == run_hash and run_hash != 0


@kernel
def _hash_runs(sequence: Array, hashes: Array) -> None:
    for place in range(len(sequence) - SHARED_RUN + 1):
        is_run = True
        for at in range(place, place + SHARED_RUN):
            is_run &= sequence[at] != 0
        hashes[place] = _run_hash(sequence, place) * unsigned(is_run)


@kernel
def _hash_phrases(sequence: Array, window: int, wanted: Array, hashes: Array, places: Array) -> int:
    written = 0
    for place in range(len(sequence)):
        state = extend_hash(unsigned(0), sequence[place])
        for at in range(place + 1, place + window if sequence[place] else place):
            if sequence[at] == 0:
                break
            state = extend_hash(state, sequence[at])
            if not wanted[signed(state >> unsigned(3)) & (len(wanted) - 1)] >> (signed(state) & 7) & 1:
                break
            hashes[written], places[written] = state, place
            written += 1
    return written


@kernel
def _fill_table(keys: Array, table: Array) -> None:
    for key in keys:
        table[_slot(table, key)] = key


@kernel
def _mark_own(sequence: Array, stock: Array, counts: Array) -> None:
    stock_until = 0
    for place in range(len(sequence)):
        if place + SHARED_RUN <= len(sequence) and _is_stock(stock, _run_hash(sequence, place)):
            stock_until = place + SHARED_RUN
        counts[place] = (sequence[place] != 0) & (place >= stock_until)


@helper
def _hash_field(field: Array, stock: Array, runs: Array) -> None:
    """The hashes of a field's runs of four. A run whose two runs of three are both stock gets _STOCK."""
    for run in range(len(field) - SHARED_RUN + 1):
        runs[run] = _run_hash(field, run)
    for run in range(len(field) - _RUN + 1):
        is_stock = _is_stock(stock, runs[run]) and _is_stock(stock, runs[run + 1])
        runs[run] = _STOCK if is_stock else extend_hash(runs[run], field[run + _RUN - 1])


@kernel
def _winnow(sequence: Array, spans: Array, stock: Array, width: int, runs: Array, hashes: Array, rows: Array) -> int:
    written = 0
    for row in range(len(spans)):
        start = spans[row, 0]
        for end in range(spans[row, 0], spans[row, 1]):
            if sequence[unsigned(end)]:
                continue
            _hash_field(sequence[start:end], stock, runs)
            count, previous = end - start - _RUN + 1, _STOCK
            for _ in range(min(width, count) - 1):  # Each round widens the windows. A short field has just one.
                count -= 1
                for window in range(count):
                    runs[window] = min(runs[window], runs[window + 1])
            for window in range(count):
                lowest = hashes[unsigned(written)] = runs[window]
                rows[unsigned(written)] = row
                written += (lowest != previous) & (lowest != _STOCK)
                previous = lowest
            start = end + 1
    for at in range(written):
        hashes[at] = mix(hashes[at])  # Mixed again, since minima crowd near zero.
    return written
