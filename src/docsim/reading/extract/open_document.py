"""OpenDocument text, as it reads with every tracked change accepted."""

import re
import zipfile
from collections.abc import Iterator
from typing import Any

from docsim.reading.extract.prose import Prose
from docsim.reading.extract.quote_styles import QuoteStyles
from docsim.reading.extract.text import one_document
from docsim.reading.format import Format, Head, Rows, Source, Stream, opens_with
from docsim.reading.limits import MAX_RECORD_BYTES, TOO_LARGE
from docsim.reading.packages import ZIP_SIGNATURE, open_package, reporting_damage, xml_part

_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_ASIDES = frozenset("note-body frame custom-shape rect ellipse caption g".split())
# Deleted text is kept under `tracked-changes`. A picture's `title` and `desc` are not shown, nor an index's `-source`.
_UNSEEN = re.compile(
    r".*\}(?:tracked-changes|annotation|note-citation|ruby-text|number|binary-data|object|forms|script|.*-source)"
    r"|.*svg-compatible.*"
)


def _read(stream: Stream, source: Source) -> Iterator[Rows]:
    with open_package(stream, source) as file, zipfile.ZipFile(file) as package:
        if "META-INF/manifest.xml" in package.namelist() and b"encryption-data" in package.read(
            "META-INF/manifest.xml"
        ):
            return source.bad(None, "the document is locked with a password; save a copy without one")
        root = xml_part(package, "content.xml")
        styles = [xml_part(package, "styles.xml")] if "styles.xml" in package.namelist() else []
    if not source.skipped:
        yield from _document(root, source, *styles)
    return None


def _read_flat(stream: Stream, source: Source) -> Iterator[Rows]:
    from lxml import etree

    parser, size = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True), 0
    with reporting_damage(source):
        for chunk in stream.chunks(1 << 18):
            if (size := size + len(chunk)) > MAX_RECORD_BYTES:
                return source.bad(None, TOO_LARGE)
            parser.feed(chunk)
        root = parser.close()
        if (subset := root.getroottree().docinfo.internalDTD) is not None and subset.entities():
            raise ValueError("it declares XML entities")
    if not source.skipped:
        yield from _document(root, source)
    return None


def _document(root: Any, source: Source, *styles: Any) -> Iterator[Rows]:
    if (body := root.find("{*}body/{*}text")) is None:
        source.bad(None, "this OpenDocument file is not a text document")
    else:
        yield from one_document(source, _text(body, QuoteStyles.of_open_document([*styles, root])))


def _text(element: Any, styles: QuoteStyles) -> str:
    prose = Prose()
    _gather(element, prose, styles, in_paragraph=False)
    return prose.finish()


def _gather(parent: Any, prose: Prose, styles: QuoteStyles, *, in_paragraph: bool) -> None:
    """White space counts only in a paragraph, and there any run of it is one space."""

    def add(text: str | None) -> None:
        if text and in_paragraph:
            prose.add(re.sub(r"[ \t\r\n]+", " ", text).replace("\u00ad", ""))

    add(parent.text)
    for element in parent:
        name = element.tag.rpartition("}")[2]
        if name in _CHARACTERS:
            prose.add(_CHARACTERS[name])
        elif name in _ASIDES:
            prose.add_aside(_text(element, styles))
        elif name in ("p", "h"):
            _gather(element, prose, styles, in_paragraph=True)
            prose.end_paragraph(styles.in_open_document(element))
        elif not _UNSEEN.fullmatch(element.tag):
            _gather(element, prose, styles, in_paragraph=in_paragraph and name != "note")
        add(element.tail)


def _is_odt(head: Head) -> bool:
    """The first member is the file's type, uncompressed."""
    is_text = head.content.startswith(b"mimetypeapplication/vnd.oasis.opendocument.text", 30)
    return is_text and head.content.startswith(ZIP_SIGNATURE)


ODT = Format("odt", ".odt", _read, recognise=_is_odt, signature=ZIP_SIGNATURE, is_document=True)
_FLAT_OPENING = r"(?:<[?!][^>]*>\s*)*+<(?:\w+:)?document\s[^>]*application/vnd\.oasis\.opendocument\.text"
FLAT_ODT = Format("fodt", ".fodt", _read_flat, recognise=opens_with(_FLAT_OPENING), is_document=True)
