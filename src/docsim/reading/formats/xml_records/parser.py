"""Streams the records of an XML file, in constant memory. Nothing is fetched, and no declared entity is expanded."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

from docsim.errors import InputError
from docsim.reading.encoding import utf8_chunks
from docsim.reading.format import Reader, Source, Stream, batched
from docsim.reading.formats.xml_records.elements import Element, Row, find_all, local_name
from docsim.reading.formats.xml_records.recognition import root_name
from docsim.reading.limits import MAX_NESTING, MAX_RECORD_BYTES, TOO_LARGE
from docsim.reading.streams import DAMAGE

_PIECE_BYTES = 1 << 18  # The tree holds this much of the file, beside the record that is open.
_TOO_DEEP = "/*" * (MAX_NESTING + 1)
_DECLARES_CHARSET = re.compile(rb"""\s*<\?xml[^>]*\sencoding\s*=\s*["'](?!(?i:utf|ucs|unicode))""")
# Exporters write the control characters of pasted text as they are, though XML forbids them.
_NO_CONTROLS = bytes(32 if byte < 32 and byte not in b"\t\n\r" else byte for byte in range(256))


class _Malformed(Exception):
    pass


def xml_reader(names: Collection[str], adapt: Callable[[Element, Source], Row | None]) -> Reader:
    """The reader of the outermost elements with these names. `adapt` gives None for one that is no record."""

    def entries(stream: Stream, source: Source) -> Iterator[tuple[int, Row]]:
        count = unfinished_bytes = 0
        try:
            for size, finished in _parse(stream, source, names):
                unfinished_bytes = 0 if finished else unfinished_bytes + size
                if unfinished_bytes > MAX_RECORD_BYTES:
                    raise InputError(f"{source.place(count + 1)}: {TOO_LARGE}.")
                for element in finished:
                    if (row := adapt(_without_namespaces(element), source)) is not None:
                        count += 1
                        yield count, row
                    _forget(element)
        except (_Malformed, *DAMAGE) as error:
            source.damaged(count + 1, error)

    return batched(entries)


def _parse(stream: Stream, source: Source, names: Collection[str]) -> Iterator[tuple[int, list[Element]]]:
    """The size of each piece of the file, and the wanted elements that end in it. Those before a fault come too."""
    from lxml import etree

    # Editors save a file anew and leave its "UTF-8" standing, so that claim counts for no more than none does.
    is_declared = not source.settings.encoding and bool(_DECLARES_CHARSET.match(stream.head))
    tags = [f"{{*}}{name}" for name in names]
    parser = etree.XMLPullParser(
        ("start", "end"),
        tag=[*tags, f"{{*}}{root_name(stream, source)}"],
        encoding=None if is_declared else "utf-8",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        huge_tree=True,  # Our own limits hold instead.
        remove_comments=True,
        remove_pis=True,
    )
    root = None
    for piece in _pieces(stream, source, is_declared):
        fault = _feed(parser, piece)
        # When a file is cut off, lxml ends the open elements itself.
        events = [] if fault and not piece else list(parser.read_events())
        if root is None and events:
            root = events[0][1].getroottree().getroot()
            if (subset := root.getroottree().docinfo.internalDTD) is not None and subset.entities():
                raise InputError(f"{source.name}: the XML declares entities of its own, which are not allowed.")
        if root is not None and find_all(root, _TOO_DEEP):
            raise InputError(f"{source.name}: the XML is nested more than {MAX_NESTING} levels deep.")
        ended = (element for event, element in events if event == "end" and local_name(element) in names)
        yield len(piece), [element for element in ended if next(element.iterancestors(*tags), None) is None]
        if fault:
            raise fault


def _pieces(stream: Stream, source: Source, is_declared: bool) -> Iterator[bytes]:
    """The last is empty, and no other."""
    has_escapes = is_declared and b"-2022-" in stream.head.partition(b">")[0]  # ISO 2022 is built on controls.
    for number, chunk in enumerate(stream.chunks(_PIECE_BYTES) if is_declared else utf8_chunks(stream, source)):
        chunk = (chunk if number else chunk.lstrip()).translate(None if has_escapes else _NO_CONTROLS)
        yield from (chunk[start : start + _PIECE_BYTES] for start in range(0, len(chunk), _PIECE_BYTES))
    yield b""


def _feed(parser: Any, piece: bytes) -> Exception | None:
    """The fault that stops the parser. Lesser ones cost no text: an id that repeats, or a prefix never declared."""
    from lxml.etree import XMLSyntaxError

    fault = None
    try:
        parser.feed(piece) if piece else parser.close()
    except XMLSyntaxError as error:
        fault = _Malformed(error.msg) if piece else None
    # At an entity that no DTD could declare, lxml stops without raising. So its log decides.
    for fatal in parser.feed_error_log.filter_from_fatals():
        return _Malformed(f"line {fatal.line}, column {fatal.column}: {fatal.message}")
    return fault


def _without_namespaces(record: Element) -> Element:
    """Each version of a schema has a namespace of its own, and the same names."""
    for element in find_all(record, "descendant-or-self::*[namespace-uri()]"):
        element.tag = local_name(element)
    return record


def _forget(element: Element) -> None:
    """Drop it and all before it. Its shell stays for now, since the parser may be adding to the text that follows."""
    element.clear(keep_tail=True)
    while (parent := element.getparent()) is not None:
        del parent[: parent.index(element)]
        element = parent
