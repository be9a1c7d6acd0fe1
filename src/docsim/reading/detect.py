"""Which format a file has, judged by its content first and its name second."""

import os
import re
from itertools import chain

from docsim.errors import InputError
from docsim.reading.extract.text import PLAIN
from docsim.reading.format import Format, Head
from docsim.reading.formats import FORMATS
from docsim.reading.formats.jsonl import JSONL
from docsim.reading.index_marks import MANIFEST
from docsim.reading.source import Source
from docsim.reading.streams import COMPRESSED_SUFFIXES, Stream


def suffix_of(name: str) -> str:
    """A file name's extension in lower case, not counting that of a compression."""
    stem, suffix = os.path.splitext(name.lower())
    return os.path.splitext(stem)[1] if suffix in COMPRESSED_SUFFIXES else suffix


def is_readable(name: str) -> bool:
    """Whether a file in a folder or an archive is taken as input. The parts of a dump need no extension."""
    suffix = suffix_of(name)
    is_part = not suffix and (name.startswith("part") or name.endswith(COMPRESSED_SUFFIXES))
    return (_named(suffix) is not None or is_part) and name != MANIFEST


def recognise(stream: Stream, source: Source, default: Format) -> Format:
    """`default` is for text whose content and name tell nothing."""
    suffix, name = suffix_of(source.name), source.name
    head = Head(stream.head, source, suffix, named := _named(suffix) or default)
    marked = (format for format in FORMATS if format.is_binary and format.recognise(head))
    signed = (format for format in (named, *FORMATS) if format.signature and head.content.startswith(format.signature))
    if binary := next(chain(marked, signed), None):
        return binary
    if not head.content and name.lower().endswith(COMPRESSED_SUFFIXES) and stream.is_file:
        raise InputError(f"{name}: the file is empty, which no compressed file is. It may be cut off.")
    if not head.text or (named.is_binary and len(head.content) < 4):
        return named if named.is_binary or named is PLAIN else JSONL
    if len(re.findall("[\x00-\x08]", head.text[:1000])) > 2 and named is not JSONL:
        raise InputError(f"{name}: this is a binary file of no format that docsim reads, or it is damaged.")
    if found := next((format for format in FORMATS if not format.is_binary and format.recognise(head)), None):
        return found
    if named.if_named is not None and named.if_named in head.text:
        return named
    kind = "XML" if suffix == ".xml" else f"a {suffix} file"
    raise InputError(f"{name}: the content is not that of {kind}, nor of another format that docsim reads.")


def _named(suffix: str) -> Format | None:
    return next((format for format in FORMATS if suffix in format.suffixes), None)
