"""Text files in any common encoding, as UTF-8."""

import codecs
import re
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from docsim.errors import InputError
from docsim.reading.limits import BATCH_BYTES
from docsim.reading.source import Source
from docsim.reading.streams import DAMAGE, Stream
from docsim.settings import PathLike

NOT_UTF8 = "the text is not valid UTF-8; if the file has another encoding, name it with `encoding`"

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
_NOT_WESTERN = re.compile(rb"[\x81\x8d\x8f\x90\x9d]|[\xfe\xff]{2}")


def declared_encoding(head: bytes, chosen: str | None) -> str | None:
    """The encoding that a byte order mark, the user or the zero bytes of UTF-16 give. None when nothing does."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    if chosen:
        return codecs.lookup(chosen).name
    even, odd = head[0:200:2], head[1:200:2]
    if 0 not in even and odd.count(0) * 2 > len(odd):
        return "utf-16-le"
    if 0 not in odd and even.count(0) * 2 > len(even):
        return "utf-16-be"
    return None


def head_text(head: bytes, chosen: str | None) -> str:
    """The beginning of a stream, decoded well enough to recognise its format."""
    return head.decode(declared_encoding(head, chosen) or "utf-8", "replace").lstrip("\ufeff")


def utf8_chunks(stream: Stream, source: Source) -> Iterator[bytes]:
    """The stream's text as UTF-8, without a byte order mark.

    A file that declares nothing is UTF-8 or Windows-1252, as its first bytes outside ASCII tell. Invalid bytes in
    UTF-8 pass through, for the reader to report with their line.
    """
    encoding = declared_encoding(stream.head, source.settings.encoding)
    decoder = None
    first = True
    for chunk in stream.chunks(BATCH_BYTES):
        if encoding is None and not chunk.isascii():
            encoding = _guess(chunk, source)
        if encoding not in (None, "utf-8"):
            decoder = decoder or codecs.getincrementaldecoder(str(encoding))()
            chunk = _transcode(decoder, chunk, source, encoding)
        yield chunk.removeprefix(codecs.BOM_UTF8) if first else chunk
        first = False
    if decoder and decoder.getstate()[0]:
        raise EOFError("it ends inside a character")


def _transcode(decoder: codecs.IncrementalDecoder, chunk: bytes, source: Source, encoding: str | None) -> bytes:
    try:
        return decoder.decode(chunk).encode()
    except UnicodeError as error:
        raise InputError(
            f"{source.name}: the text is not valid {encoding} ({error}). Name its encoding with `encoding`."
        ) from None


def _guess(chunk: bytes, source: Source) -> str:
    """Western text in Windows-1252 has lone high bytes; Cyrillic, Greek and Asian encodings have runs of them."""
    runs = [match.group() for match in islice(_HIGH_RUN.finditer(chunk), 200)]
    if len(chunk) == BATCH_BYTES and chunk[-1] > 127 and len(runs) < 200:
        runs.pop()  # It may be the first half of a character.
    valid = sum("\ufffd" not in run.decode(errors="replace") for run in runs)
    in_long_runs = sum(len(run) for run in runs if len(run) > 2)
    if valid * 2 >= len(runs) or in_long_runs * 2 > sum(map(len, runs)) or _NOT_WESTERN.search(b" ".join(runs)):
        return "utf-8"
    source.warn(f"{source.name} is not UTF-8, and was read as Windows-1252. If that is wrong, use `encoding`.")
    return "cp1252"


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
        return re.split(r"\r\n?|\n", content.decode(declared_encoding(content, None) or "utf-8").lstrip("\ufeff"))
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise InputError(f"{path}: cannot read {what} ({cause}).") from None
