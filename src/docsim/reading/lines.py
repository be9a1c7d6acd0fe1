"""A text file as numbered lines of bounded length."""

import io
from collections.abc import Iterator

import numpy as np

from docsim.reading.encoding import utf8_chunks
from docsim.reading.limits import MAX_RECORD_BYTES, TOO_LARGE
from docsim.reading.source import Source
from docsim.reading.streams import DAMAGE, Stream


def line_blocks(stream: Stream, source: Source) -> Iterator[tuple[int, int, bytes]]:
    """Yield (number of the first line, count of lines, the lines, each with its line feed).

    A line over the size limit is reported as soon as the limit is passed; when it is skipped, it reads as empty.
    """
    source.unit = "line"
    old_mac = is_old_mac(stream.head)
    number, unfinished, too_long = source.span.first_place if source.span else 1, b"", False
    try:
        for chunk in utf8_chunks(stream, source):
            chunk = chunk.replace(b"\r", b"\n") if old_mac else chunk
            first_end, end = chunk.find(b"\n"), chunk.rfind(b"\n") + 1
            if not too_long and len(unfinished) + (first_end if end else len(chunk)) > MAX_RECORD_BYTES:
                source.bad(number, TOO_LARGE)
                unfinished, too_long = b"", True
            if end:
                block = b"".join([unfinished, memoryview(chunk)[first_end if too_long else 0 : end]])
                unfinished, too_long = chunk[end:], False
                count = _count_lines(block)
                yield number, count, block
                del block
                number += count
            elif not too_long:
                unfinished += chunk
    except DAMAGE as error:
        source.damaged(number, error)
        return
    if unfinished:
        yield number, 1, unfinished + b"\n"


def is_old_mac(head: bytes) -> bool:
    return b"\r" in head and b"\n" not in head


def _count_lines(block: bytes) -> int:
    """A piece at a time, so that the comparison's result stays in the cache."""
    codes, step = np.frombuffer(block, np.uint8), 1 << 17
    return sum(int(np.count_nonzero(codes[at : at + step] == ord("\n"))) for at in range(0, len(codes), step))


def text_lines(stream: Stream, source: Source) -> Iterator[str]:
    """Each line with a line feed for its ending. Invalid bytes become surrogates, which fail their record later."""
    for _, _, block in line_blocks(stream, source):
        yield from io.TextIOWrapper(io.BytesIO(block), "utf-8", "surrogateescape")
        del block
