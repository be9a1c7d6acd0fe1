"""Values as frames of bytes, so that Spark's cost is by the byte and never by the row."""

import io
import pickle
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from docsim.errors import DocsimError
from docsim.runtime import Array
from docsim.spark.narrowing import narrowed, widened

_FRAME_BYTES = 1 << 18

Frame = tuple[int, tuple[int, int, int, bytes, bool]]  # The partition; step, source, position, content, is the end.


def as_frames(letters: Iterable[tuple[int, Any]], step: int, source: int) -> Iterator[Frame]:
    """All that goes to one partition is one stream of bytes, cut into frames of one size."""
    waiting: dict[int, bytearray] = defaultdict(bytearray)
    positions: Counter[int] = Counter()

    def frame(to: int, content: bytes, is_end: bool) -> Frame:
        positions[to] += 1
        waiting[to].clear()
        return to, (step, source, positions[to] - 1, content, is_end)

    for to, value in letters:
        for rest in _pieces(value):
            while len(rest) >= (room := _FRAME_BYTES - len(waiting[to])):
                yield frame(to, b"".join([waiting[to], rest[:room]]), False)
                rest = rest[room:]
            waiting[to] += rest
    for to in sorted(waiting):
        yield frame(to, bytes(waiting[to]), True)


def whole_streams(frames: Iterator[Frame]) -> Iterator[tuple[int, int, Iterator[Any]]]:
    """Yield a step, a source and its values as soon as all their frames are in, in whatever order those come."""
    held: dict[tuple[int, int], dict[int, bytes]] = defaultdict(dict)
    counts: dict[tuple[int, int], int] = {}
    for _, (step, source, position, content, is_end) in frames:
        held[step, source][position] = content
        if is_end:
            counts[step, source] = position + 1
        if len(held[step, source]) == counts.get((step, source)):
            yield step, source, values_of(map(held.pop((step, source)).pop, range(counts[step, source])))
    if held:
        raise DocsimError("Spark delivered only a part of what one task sent to another.")


def _pieces(value: Any) -> list[memoryview]:
    """A pickle, and after it the value's arrays, narrowed."""
    buffers: list[pickle.PickleBuffer] = []
    head = pickle.dumps(value, 5, buffer_callback=buffers.append)
    arrays = [narrowed(buffer.raw()) for buffer in buffers]
    sizes = [(sum(map(len, pieces)), len(buffer.raw())) for pieces, buffer in zip(arrays, buffers, strict=True)]
    return [memoryview(pickle.dumps((head, sizes))), *chain.from_iterable(arrays)]


class _Joined(io.RawIOBase):
    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces, self._rest = iter(pieces), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def values_of(pieces: Iterable[bytes]) -> Iterator[Any]:
    stream = io.BufferedReader(_Joined(pieces))
    while stream.peek(1):
        head, sizes = pickle.load(stream)
        yield pickle.loads(head, buffers=[widened(_read(stream, sent), size) for sent, size in sizes])


def _read(stream: io.BufferedIOBase, size: int) -> Array:
    content = np.empty(size, np.uint8)  # NumPy asks for huge pages, and bytes would not.
    stream.readinto(content.data)
    return content
