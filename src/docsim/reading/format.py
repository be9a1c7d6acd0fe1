"""All that docsim knows of a file format. A format's module takes what it needs from here."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any

import pyarrow as pa

from docsim.reading.encoding import head_text
from docsim.reading.fields.records import WholeRecord
from docsim.reading.rows import Rows, Verbatim, batched_rows
from docsim.reading.source import Source
from docsim.reading.streams import Stream

Reader = Callable[[Stream, Source], Iterator[Rows]]
ArchiveMembers = Iterator[tuple[str, IO[bytes]]]
TableWriter = Callable[[IO[bytes], pa.Schema, Iterable[pa.RecordBatch]], None]


@dataclass
class Head:
    """What a file's format is told from."""

    content: bytes  # Its first bytes, once decompressed.
    source: Source
    suffix: str
    named: "Format"  # What the name says it is.

    @cached_property
    def text(self) -> str:
        """With line feeds for line ends, and from the first character that is not white space."""
        return re.sub(r"\r\n?", "\n", head_text(self.content, self.source.settings.encoding)).lstrip()


@dataclass(frozen=True, eq=False)
class Format:
    """A reader imports a slow library only when it is called, since every run loads every format."""

    name: str
    extensions: str  # Separated by spaces. Output goes by the first.
    read: Reader | None = None
    unpack: Callable[[Stream, Source], ArchiveMembers] | None = None  # In place of `read`, for an archive.
    recognise: Callable[[Head], object] = lambda _: False  # True when the content leaves no doubt.
    signature: bytes = b""  # A beginning that it may share with others. Then the name decides, or else the order.
    if_named: str | None = None  # With its extension and no other format's marks, text that holds this is taken.
    is_document: bool = False  # A file is one record.
    layout: str = ""  # For a table. Rows are written back as they came only within one layout.
    write: TableWriter | None = None
    write_records: Callable[[IO[bytes], Iterable[WholeRecord]], None] | None = None  # For what is no table.

    @cached_property
    def suffixes(self) -> frozenset[str]:
        return frozenset(self.extensions.split())

    @cached_property
    def is_binary(self) -> bool:
        return bool(self.signature or self.unpack)


def opens_with(pattern: str) -> Callable[[Head], object]:
    return lambda head: re.match(pattern, head.text)


def batched(entries: Callable[[Stream, Source], Iterable[tuple[int, Mapping[str, Any] | None]]]) -> Reader:
    """The reader for a function that yields each record with its place, and None for one that it skipped."""
    return lambda stream, source: batched_rows(entries(stream, source), source.settings)
