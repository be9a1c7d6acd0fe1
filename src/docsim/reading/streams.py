"""Byte streams: a look at their beginning, and decompression chosen by content."""

import bz2
import io
import lzma
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from isal import igzip_lib

from docsim.reading.limits import MAX_PACKAGE_BYTES
from docsim.runtime import Workers

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

HEAD_BYTES = 1 << 16
_TAIL_BYTES = 16
COMPRESSED_SUFFIXES = (".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz")
# What reading raises when compressed data is cut off or damaged.
DAMAGE: tuple[Any, ...] = (
    EOFError,
    OSError,
    igzip_lib.IsalError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
)

_LONG_WINDOWS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # As `zstd --long=31` writes them.
_DECOMPRESSORS: dict[tuple[bytes, ...], Callable[[], Any]] = {
    (b"\x1f\x8b",): lambda: igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP),
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): partial(zstd.ZstdDecompressor, options=_LONG_WINDOWS),
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.BZ2Decompressor,
    (b"\xfd7zXZ\x00",): lzma.LZMADecompressor,
}


class Stream(io.RawIOBase):
    """A byte stream whose first bytes can be inspected as `head`, and are still there to be read.

    When the data is damaged, everything before the damage is delivered first.
    """

    def __init__(self, source: Any, *, is_file: bool = False, workers: Workers | None = None) -> None:
        self._source = source
        self._workers, self._is_slow = workers, isinstance(source, _Decompressing)
        self.is_file = is_file
        self._damage: Exception | None = None
        self.position = 0
        self.tail = b""  # The last bytes read.
        self.head = self._take(HEAD_BYTES)
        self._unread = io.BytesIO(self.head)

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            return self.readall()
        data = self._unread.read(size)
        data += self._take(size - len(data)) if len(data) < size else b""
        if not data and self._damage and size:
            raise self._damage
        self.position += len(data)
        self.tail = (self.tail + data[-_TAIL_BYTES:])[-_TAIL_BYTES:]
        return data

    @property
    def threads(self) -> int:
        """How many a parser may use."""
        return self._workers.threads if self._workers else 1

    def chunks(self, size: int) -> Iterator[bytes]:
        read = partial(self.read, size)
        return self._workers.read_ahead(read) if self._workers and self._is_slow else iter(read, b"")

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _take(self, size: int) -> bytes:
        pieces = []
        read = getattr(self._source, "read1", self._source.read)
        try:
            while size > 0 and not self._damage and (piece := read(size)):
                pieces.append(piece)
                size -= len(piece)
        except DAMAGE as damage:
            self._damage = damage
        return b"".join(pieces)

    @contextmanager
    def as_file(self) -> Iterator[IO[bytes]]:
        """The whole stream as a file to seek in. A pipe or a compressed file is copied to a temporary one."""
        if self.is_file:
            self._source.seek(0)
            yield self._source
            return
        with tempfile.TemporaryFile() as copy:
            while chunk := self.read(1 << 20):
                if copy.write(chunk) and self.position > 8 * MAX_PACKAGE_BYTES:
                    raise OSError(f"over {MAX_PACKAGE_BYTES >> 27} GB must be a plain file, not piped or compressed")
            copy.seek(0)
            yield copy


class _Decompressing:
    """Reads one compressed member after another. The libraries' own file objects drop what precedes a cut."""

    def __init__(self, source: Stream, new_decompressor: Callable[[], Any]) -> None:
        self._source, self._new_decompressor = source, new_decompressor
        self._decompressor = new_decompressor()

    def read(self, size: int) -> bytes:
        while True:
            compressed = b""
            if self._decompressor.eof:
                compressed = (self._decompressor.unused_data + self._source.read(HEAD_BYTES)).lstrip(b"\0")
                if not compressed:
                    return b""
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input and not (compressed := self._source.read(1 << 22)):
                if data := self._decompressor.decompress(b"", size):
                    return data
                raise OSError("the compressed data ends early")  # Some parsers take EOFError for a clean end.
            if data := self._decompressor.decompress(compressed, size):
                return data


def decompressed(source: IO[bytes], *, is_file: bool = False, workers: Workers | None = None) -> Stream:
    """The content of `source`, less one layer of gzip, zstd, bzip2 or xz. `workers` decompress ahead of the reader."""
    stream = Stream(source, is_file=is_file, workers=workers)
    for signatures, decompressor in _DECOMPRESSORS.items():
        if stream.head.startswith(signatures):
            return Stream(_Decompressing(stream, decompressor), workers=workers)
    return stream
