"""Fixed 64-bit hashes: the same in every process and release, since stored indexes hold them."""

import struct

import numpy as np
import pyarrow as pa

from docsim.runtime.arrays import as_mask, text_buffers
from docsim.runtime.intrinsics import load_eight_bytes
from docsim.runtime.jit import Array, helper, kernel, unsigned

GOLDEN = unsigned(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio: a product with it has well spread high bits.


def digest(strings: pa.Array) -> Array:
    """A hash of each string. Null hashes like the empty string."""
    hashes = np.empty(len(strings), np.uint64)
    _digest(*text_buffers(strings), hashes)
    if strings.null_count:  # A null may still have the bytes of the placeholder that it was.
        hashes[as_mask(strings.is_null())] = digest(pa.array([""], strings.type))
    return hashes


def digest_one(string: bytes) -> int:
    """As `digest`, for one string."""
    hashes = np.empty(1, np.uint64)
    _digest(np.frombuffer(string, np.uint8), np.frombuffer(struct.pack("qq", 0, len(string)), np.int64), hashes)
    return hashes.item()


@helper
def mix(value: np.uint64) -> np.uint64:
    """Spread every bit of `value` over the result (the SplitMix64 finaliser). Other files' kernels cache this."""
    value = (value ^ (value >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return value ^ (value >> unsigned(31))


@helper
def extend_hash(run_hash: np.uint64, term_hash: np.uint64) -> np.uint64:
    """The hash of a run with one more term. The empty run's is zero."""
    return mix(run_hash * unsigned(3) + term_hash)


@kernel
def _digest(text: Array, bounds: Array, hashes: Array) -> None:
    for string in range(len(hashes)):
        at, end = bounds[string], bounds[string + 1]
        state = mix(GOLDEN + unsigned(end - at))
        while at + 8 <= end:
            state = (state ^ load_eight_bytes(text, at)) * unsigned(0xBF58476D1CE4E5B9)
            state ^= state >> unsigned(29)
            at += 8
        tail = unsigned(0)
        for byte in range(at, end):
            tail = tail << unsigned(8) | unsigned(text[byte])
        hashes[string] = mix(state ^ tail)
