"""Text files as UTF-8. charset-normalizer tells which of the encodings that the manual names a file has."""

import codecs
import math
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path

from docsim.errors import InputError
from docsim.reading.limits import BATCH_BYTES
from docsim.reading.source import Source
from docsim.reading.streams import DAMAGE, Stream
from docsim.settings import PathLike

NOT_UTF8 = "the text is not valid UTF-8; if the file has another encoding, name it with `encoding`"

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_MOST_DISORDER = 0.75  # In Windows-1252, by the library's measure. Cyrillic, Greek or Asian text read as it has more.
# The library is shown what tells them apart: a mark, zeros at the start, or the text round the first byte past ASCII.
_OPENING = re.compile(rb"\xff\xfe(?:\0\0)?|(?:\0\0)?\xfe\xff|\xef\xbb\xbf|(?=.{0,7}\0).{1,200}", re.DOTALL)
_PAST_ASCII = re.compile(rb"[\x80-\xff].{0,400}[\x80-\xbf]{0,3}", re.DOTALL)
SAMPLE_BYTES = 404  # The most that this matches.


@lru_cache(16)
def _encoding_of(sample: bytes, chosen: str | None) -> str:
    """A mark goes before the user's choice. What fits none is UTF-8, whose reader names the line at fault."""
    from charset_normalizer import from_bytes

    found = from_bytes(sample, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    # Its own ranking takes some valid UTF-8 for Windows-1252. A wrong reading makes a longer text.
    fitting = (one for one in found if one.encoding != "cp1252" or one.chaos <= _MOST_DISORDER)
    best = min(fitting, key=lambda one: (not one.bom, len(one.output())), default=None)
    return codecs.lookup(best.encoding if best and (best.bom or not chosen) else chosen or "utf_8").name


def _sample(content: bytes, is_start: bool = True) -> bytes:
    found = (is_start and _OPENING.match(content)) or (None if content.isascii() else _PAST_ASCII.search(content))
    return content[max(0, found.start() - 200) : found.end()] if found else b""


def head_text(head: bytes, chosen: str | None) -> str:
    """The beginning of a stream, decoded well enough to recognise its format."""
    sample = _sample(head)
    return head.decode(_encoding_of(sample, chosen) if sample else chosen or "ascii", "replace").lstrip("\ufeff")


def utf8_chunks(stream: Stream, source: Source) -> Iterator[bytes]:
    """The stream's text as UTF-8, without a byte order mark. Invalid UTF-8 passes, for the reader to report."""
    chosen, chunks, is_start = source.settings.encoding, stream.chunks(BATCH_BYTES), True
    for chunk in chunks:
        if (sample := _sample(chunk, is_start)) or chosen:
            while sample and chunk.endswith(sample) and (more := next(chunks, b"")):  # It may end in a character.
                sample = _sample(chunk := chunk + more, is_start)
            encoding = _encoding_of(sample, chosen)
            if encoding == "cp1252" and not chosen:
                source.warn(
                    f"{source.name} is not UTF-8, and was read as Windows-1252. If that is wrong, use `encoding`."
                )
            rest = chain([chunk.removeprefix(codecs.BOM_UTF8)], chunks)
            yield from rest if encoding == "utf-8" else _transcoded(rest, encoding, source)
            return
        is_start = False
        yield chunk


def _transcoded(chunks: Iterator[bytes], encoding: str, source: Source) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        yield from (decoder.decode(chunk).encode().removeprefix(codecs.BOM_UTF8) for chunk in chunks)
    except UnicodeError as error:
        cause = f"the text is not valid {encoding} ({error})"
        raise InputError(f"{source.name}: {cause}. Name its encoding with `encoding`.") from None
    if decoder.getstate()[0]:
        raise EOFError("it ends inside a character")


def whole_text(stream: Stream, source: Source, limit: int) -> str:
    """All of a file's text. After a fault that is skipped, it is empty."""
    content = bytearray()
    try:
        for chunk in utf8_chunks(stream, source):
            content += chunk
            if len(content) > limit:
                source.bad(None, f"the file is over the limit of {limit >> 20:,} MB; split it into smaller ones")
                return ""
        return content.decode()
    except UnicodeDecodeError as error:
        source.bad(None, f"on line {content.count(10, 0, error.start) + 1}, {NOT_UTF8}")
    except DAMAGE as error:
        source.damaged(None, error)
    return ""


def file_lines(path: PathLike, what: str) -> list[str]:
    """The lines of a short list, such as of ids. `-` is standard input."""
    try:
        content = sys.stdin.buffer.read() if str(path) == "-" else Path(path).read_bytes()
        sample = _sample(content)
        return re.split(r"\r\n?|\n", content.decode(_encoding_of(sample, None) if sample else "ascii").lstrip("\ufeff"))
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise InputError(f"{path}: cannot read {what} ({cause}).") from None
