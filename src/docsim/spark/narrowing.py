"""Sends numbers in as few bits as they need, whatever array they are in.

Nearly all that travels is int32 or int64, and an int64 is mostly two numbers. So bytes are taken as 64-bit words
with two halves. In a block of words, each half keeps only what it has over the block's least.
"""

import numpy as np

from docsim.runtime import Array, helper, kernel, unsigned

_BLOCK = 128  # Words.
_HEAD_BYTES = 10  # Of a block: the least of each half, and the bits that it keeps of each.
_LEAST_BYTES = 1 << 12
_MOST_SHARE = 0.875  # Text and hashes gain too little for the time.
_ONE, _HALF, _LAST_BIT = unsigned(1), unsigned(32), unsigned(63)


def narrowed(content: memoryview) -> list[memoryview]:
    """Pieces that are shorter in all than `content`, or else just that."""
    if len(content) < _LEAST_BYTES:
        return [content]
    words = np.require(np.frombuffer(content, np.uint64, len(content) // 8), requirements="A")
    words.flags.writeable = False  # So that one compiled version serves all.
    blocks = -(-len(words) // _BLOCK)
    least, widths = np.empty(2 * blocks, np.uint32), np.empty(2 * blocks, np.uint8)
    _measure(words, least, widths)
    packed = np.empty(int(widths.sum()) * _BLOCK // 64 + 2, np.uint64)  # `_unpack` reads up to two words ahead.
    if packed.nbytes + _HEAD_BYTES * blocks > _MOST_SHARE * len(content):
        return [content]
    packed[-2 - _BLOCK :] = 0
    _pack(words, least, widths, packed)
    return [packed.data.cast("B"), least.data.cast("B"), widths.data, content[words.nbytes :]]


def widened(content: Array, size: int) -> Array:
    """The `size` bytes whose `narrowed` pieces these are, end to end."""
    if len(content) == size:
        return content
    count, rest = divmod(size, 8)
    blocks, end = -(-count // _BLOCK), len(content) - rest
    packed, least, widths, last = np.split(content, [end - _HEAD_BYTES * blocks, end - 2 * blocks, end])
    whole = np.empty(size, np.uint8)
    _unpack(packed.view(np.uint64), least.view(np.uint32), widths, whole[: size - rest].view(np.uint64))
    whole[size - rest :] = last
    return whole


@helper
def _bits_of(value: int) -> int:
    bits = 0
    for bit in range(32):
        bits += value >> bit > 0
    return bits


@kernel
def _measure(words: Array, least: Array, widths: Array) -> None:
    for block in range(len(least) // 2):
        least_low = least_high = np.uint32(0xFFFFFFFF)
        most_low = most_high = np.uint32(0)
        for at in range(unsigned(block * _BLOCK), unsigned(min((block + 1) * _BLOCK, len(words)))):
            low, high = np.uint32(words[at]), np.uint32(words[at] >> _HALF)
            least_low, most_low = min(least_low, low), max(most_low, low)
            least_high, most_high = min(least_high, high), max(most_high, high)
        least[2 * block], widths[2 * block] = least_low, _bits_of(int(most_low - least_low))
        least[2 * block + 1], widths[2 * block + 1] = least_high, _bits_of(int(most_high - least_high))


@kernel
def _pack(words: Array, least: Array, widths: Array, packed: Array) -> None:
    place = filling = unsigned(0)  # In bits; and the word of `packed` that this is in.
    for block in range(len(least) // 2):
        base = unsigned(least[2 * block + 1]) << _HALF | unsigned(least[2 * block])
        low_bits, high_bits = unsigned(widths[2 * block]), unsigned(widths[2 * block + 1])
        for at in range(unsigned(block * _BLOCK), unsigned(min((block + 1) * _BLOCK, len(words)))):
            over, shift = words[at] - base, place & _LAST_BIT
            value = over >> _HALF << low_bits | unsigned(np.uint32(over))
            packed[place >> unsigned(6)] = filling = filling | value << shift
            filling = value >> _ONE >> _LAST_BIT - shift if shift + low_bits + high_bits > _LAST_BIT else filling
            place += low_bits + high_bits
    packed[place >> unsigned(6)] = filling


@kernel
def _unpack(packed: Array, least: Array, widths: Array, words: Array) -> None:
    place = unsigned(0)
    for block in range(len(least) // 2):
        base = unsigned(least[2 * block + 1]) << _HALF | unsigned(least[2 * block])
        low_bits, high_bits = unsigned(widths[2 * block]), unsigned(widths[2 * block + 1])
        low_mask, high_mask = (_ONE << low_bits) - _ONE, (_ONE << high_bits) - _ONE
        for at in range(unsigned(block * _BLOCK), unsigned(min((block + 1) * _BLOCK, len(words)))):
            word, shift = place >> unsigned(6), place & _LAST_BIT
            value = packed[word] >> shift | packed[word + _ONE] << _ONE << _LAST_BIT - shift
            words[at] = base + ((value >> low_bits & high_mask) << _HALF | value & low_mask)
            place += low_bits + high_bits
