"""A block of one term's targets, held so that a query is screened against many at once, and scored against those left.

The *sketch* has a byte for each target and term, no less than the weight. A pair is offered only under its rarest
shared term, so the sketch needs just that term and the commoner ones.
"""

from typing import NamedTuple

import numpy as np

from docsim.linking.vectors import Vectors, term_of, to_score, weight_of
from docsim.runtime import Array, helper, signed, unsigned
from docsim.runtime.intrinsics import bit_count, lowest_bit, prefetch
from docsim.runtime.keys import number_of, rank_key, value_of
from docsim.runtime.lanes import DOT_STEP, SUM_LANES, dot_with_table, sums_reaching

BLOCK = 1024  # A term's targets are joined this many at a time, and a query leaves once no later one can matter.
LOOK_AHEAD = 8
_ROWS = 1024  # Terms share the rows of a sketch, by the low bits of their numbers.
_CELL_SHIFT, _FACTOR_SHIFT = 22, 14  # What these leave of a weight fits one byte, and two.
_SUM_SHIFT = _CELL_SHIFT + _FACTOR_SHIFT + 8
_LINE = 64
_RARER = -1


class Block(NamedTuple):
    """One thread's."""

    cells: Array  # The sketch. All zero between uses.
    used: Array  # The cells that are not.
    entries: Array  # The targets' vectors, side by side, each filled up with zeros for `dot_with_table`.
    spans: Array
    rows: Array  # The present query, as `sums_reaching` takes it.
    table: Array  # The present query's weight for each term, or _RARER. All zero between uses.

    @staticmethod
    def of(term_count: int, longest: int) -> "Block":
        cells = np.zeros(_ROWS * BLOCK + _LINE, np.uint8)
        return Block(
            cells=cells[-cells.ctypes.data % _LINE :],
            used=np.empty(BLOCK * longest, np.uint32),
            entries=np.empty(BLOCK * (longest + DOT_STEP), np.int64),
            spans=np.empty((BLOCK, 2), np.int64),
            rows=np.empty((longest, 2), np.uint32),
            table=np.zeros(term_count, np.int32),
        )


@helper
def prefetch_vector(entries: Array, spans: Array, row: int) -> None:
    for line in range(3):
        prefetch(entries, spans[unsigned(row), 0] + 8 * line)
    prefetch(entries, spans[unsigned(row), 1] - 1)


@helper
def fetch(block: Block, vectors: Vectors, targets: Array) -> None:
    """Copy the vectors of these postings. Each loop does little else, so that many of its reads wait as one."""
    spans, copied = block.spans, unsigned(0)
    for position in range(unsigned(len(targets))):
        target = unsigned(number_of(targets[position]))
        spans[position, 0], spans[position, 1] = vectors.spans[target, 0], vectors.spans[target, 1]
    for ahead in range(len(targets) + LOOK_AHEAD):
        if ahead < len(targets):
            prefetch_vector(vectors.entries, spans, ahead)
        if ahead >= LOOK_AHEAD:
            position = unsigned(ahead - LOOK_AHEAD)
            start, spans[position, 0] = spans[position, 0], copied
            for place in range(unsigned(start), unsigned(spans[position, 1])):
                block.entries[copied] = vectors.entries[place]
                copied += unsigned(1)
            while copied % unsigned(DOT_STEP):
                block.entries[copied] = 0
                copied += unsigned(1)
            spans[position, 1] = copied


@helper
def _row_start(entry: int, count: int) -> int:
    """In the sketch of so many targets."""
    return (term_of(entry) & (_ROWS - 1)) * ((count + SUM_LANES - 1) & -SUM_LANES)


@helper
def sketch(block: Block, count: int, term: int) -> int:
    """Enter the fetched weights for `term` and all commoner terms. Returns the number of cells used."""
    used = 0
    for position in range(count):
        at, reached = unsigned(block.spans[position, 0]), -1
        while reached < term:
            entry = block.entries[at]
            block.used[unsigned(used)] = cell = unsigned(_row_start(entry, count) + position)
            block.cells[cell] = max(block.cells[cell], (weight_of(entry) >> _CELL_SHIFT) + 1)
            at, used, reached = at + unsigned(1), used + 1, term_of(entry)
    return used


@helper
def clear(block: Block, used: int) -> None:
    for at in range(unsigned(used)):
        block.cells[block.used[at]] = 0


@helper
def reach(rest: int, needed: int, targets: Array) -> int:
    """How many targets to look at, in whole groups of lanes. No later one has the length left to give `needed`."""
    count = SUM_LANES
    for at in range(SUM_LANES, len(targets), SUM_LANES):
        count += SUM_LANES * (rest * value_of(targets[unsigned(at)]) >= needed)
    return count


@helper
def _list_bits(bits: int, start: int, own: int, found: Array, count: int) -> int:
    """Append the positions of the set bits, from `start` on, but for `own`. It may write up to four places too many.

    A loop with one turn for each bit would mispredict its end.
    """
    bits &= ~(signed(unsigned(own - start) < unsigned(64)) << (own & 63))
    at, count = unsigned(count), count + bit_count(bits)
    while True:
        for _ in range(4):
            found[at] = start + lowest_bit(bits)
            at, bits = at + unsigned(1), bits & (bits - 1)
        if not bits:
            return count


@helper
def screen(block: Block, vector: Array, term: int, needed: int, lanes: tuple[int, int, int], found: Array) -> int:
    """List the positions whose product with the query may reach `needed`, and count them.

    `lanes` are how many targets there are, how many are looked at, and the query's own position among them, or -1.
    """
    (count, looked_at, own), rows, reached, listed = lanes, unsigned(0), -1, 0
    while reached < term:
        entry = vector[rows]
        block.rows[rows, 0] = _row_start(entry, count)
        block.rows[rows, 1] = ((weight_of(entry) >> _FACTOR_SHIFT) + 1) * 0x10001
        rows, reached = rows + unsigned(1), term_of(entry)
    least_sum = max((needed >> _SUM_SHIFT) - signed(rows), 0)  # Each row's product is rounded down.
    for start in range(0, looked_at, SUM_LANES):
        low, high = sums_reaching(block.cells, start, block.rows, signed(rows), least_sum)
        listed = _list_bits(high, start + 64, own, found, _list_bits(low, start, own, found, listed))
    while listed and found[unsigned(listed - 1)] >= count:
        listed -= 1
    return listed


@helper
def score(block: Block, vector: Array, term: int, threshold: int, targets: Array, found: Array, keys: Array) -> int:
    """Write the keys of the `found` that beat the threshold and share no rarer term. `keys` may lag behind `found`."""
    for entry in vector:
        block.table[unsigned(term_of(entry))] = weight_of(entry) if term_of(entry) <= term else _RARER
    count = 0
    for position in found:
        at = unsigned(position)
        total, has_rarer = dot_with_table(block.entries, block.spans[at, 0], block.spans[at, 1], block.table)
        keys[unsigned(count)] = key = rank_key(to_score(total), number_of(targets[at]))
        count += (key > threshold) & ~has_rarer
    for entry in vector:
        block.table[unsigned(term_of(entry))] = 0
    return count
