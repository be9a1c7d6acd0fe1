"""EndNote XML."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from docsim.errors import InputError
from docsim.reading.encoding import utf8_chunks
from docsim.reading.format import Format, Source, Stream, batched, opens_with
from docsim.reading.limits import MAX_NESTING, MAX_RECORD_BYTES, TOO_LARGE
from docsim.reading.streams import DAMAGE

_PATHS = {
    "key": "rec-number",
    "title": "titles/title",
    "abstract": "abstract",
    "year": "dates/year",
    "date": "dates/pub-dates/date",
    "doi": "electronic-resource-num",
    "journal": "periodical/full-title",
    "secondary title": "titles/secondary-title",
    "volume": "volume",
    "issue": "number",
    "pages": "pages",
    "language": "language",
}


# EndNote writes the control characters of pasted text as they are, though XML forbids them.
_NO_CONTROLS = bytes(32 if byte < 32 and byte not in b"\t\n\r" else byte for byte in range(256))


class _Collector(TreeBuilder):
    """Takes each record out of the tree as it ends, so that the tree never grows."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self._open: list[Element] = []
        self.finished: list[dict[str, Any]] = []

    def start(self, tag: Any, attributes: Any) -> Element:
        if len(self._open) == MAX_NESTING:
            raise InputError(f"{self._name}: the XML is nested more than {MAX_NESTING} levels deep.")
        self._open.append(super().start(tag, attributes))
        return self._open[-1]

    def end(self, tag: Any) -> Element:
        self._open.pop()
        element = super().end(tag)
        if tag == "record" and self._open:
            self.finished.append(_adapt(element))
            self._open[-1].remove(element)
        return element


def _entries(stream: Stream, source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import DefusedXMLParser

    collector = _Collector(source.name)
    parser = DefusedXMLParser(target=collector, encoding="utf-8")
    count = unfinished_bytes = 0
    try:
        for chunk in utf8_chunks(stream, source):
            parser.feed(chunk.translate(_NO_CONTROLS))
            unfinished_bytes = 0 if collector.finished else unfinished_bytes + len(chunk)
            if unfinished_bytes > MAX_RECORD_BYTES:
                raise InputError(f"{source.place(count + 1)}: {TOO_LARGE}.")
            yield from enumerate(collector.finished, count + 1)
            count, collector.finished = count + len(collector.finished), []
        parser.close()
    except DefusedXmlException:
        raise InputError(f"{source.name}: the XML declares entities of its own, which are not allowed.") from None
    except (ParseError, *DAMAGE) as error:
        yield from enumerate(collector.finished, count + 1)
        source.damaged(count + len(collector.finished) + 1, error)


def _adapt(record: Element) -> dict[str, Any]:
    def texts(path: str) -> list[str]:
        return ["".join(element.itertext()).replace("\r", "\n").strip() for element in record.iterfind(path)]

    kinds = [element.get("name", "") for element in record.iterfind("ref-type")] + texts("work-type")
    lists = {"keywords": texts("keywords/keyword"), "authors": texts("contributors/authors/author")}
    return {**{field: "\n".join(texts(path)) for field, path in _PATHS.items()}, **lists, "type": "; ".join(kinds)}


ENDNOTE = Format(
    "endnote", ".xml", batched(_entries), recognise=opens_with(r"(?:<[?!][^>]*>\s*|\]>\s*)*<xml\b[^>]*>\s*<records")
)
