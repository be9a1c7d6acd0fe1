"""HTML: the text that a browser would show."""

import re
from collections.abc import Iterator
from dataclasses import replace
from html.parser import HTMLParser

from docsim.reading.encoding import whole_text
from docsim.reading.extract.charset import declared_charset
from docsim.reading.extract.prose import as_quote
from docsim.reading.extract.text import one_document
from docsim.reading.format import Format, Rows, Source, Stream, opens_with
from docsim.reading.limits import MAX_RECORD_BYTES
from docsim.reading.packages import reporting_damage

_INLINE = frozenset("a abbr b big cite code em font i mark rb ruby s small span strong sub sup tt u wbr".split())
_READINGS = frozenset(["rt", "rtc", "rp"])  # What ruby sets above a word. Their end tags may be left out.
_UNSEEN = frozenset(["script", "style", "template", "noscript"])


def _read(stream: Stream, source: Source) -> Iterator[Rows]:
    page = _Page()
    with reporting_damage(source):
        if not source.settings.encoding:
            source.settings = replace(source.settings, encoding=declared_charset(stream.head))
        page.feed(whole_text(stream, source, MAX_RECORD_BYTES))
        page.close()
    spaced = (re.sub(r"\s+", lambda space: "\n" if "\n" in space[0] else " ", "".join(one)) for one in page.parts)
    parts = (as_quote(part.strip()) if number % 2 else part.strip() for number, part in enumerate(spaced))
    text = "\n".join(filter(None, parts))
    yield from one_document(source, text, " ".join("".join(page.title).split()))


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.title: list[str] = []
        self.parts: list[list[str]] = [[]]  # Every second one is a block quote.
        self._quotes = 0  # That are open.
        self._within = ""
        self._in_reading = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if not self._within and (tag in _UNSEEN or (tag == "title" and not self.title)):
            self._within = tag
        elif tag in _READINGS or tag == "rb":
            self._in_reading = tag != "rb"
        elif tag == "q":
            self.handle_data("“")
        elif tag == "blockquote":
            self._quotes += 1
            self.parts += [[]] if self._quotes == 1 else []
            self._break_line()
        elif tag not in _INLINE:
            self._break_line()

    def handle_endtag(self, tag: str) -> None:
        if tag == self._within:
            self._within = ""
        elif tag in _READINGS or tag == "ruby":
            self._in_reading = False
        elif tag == "q":
            self.handle_data("”")
        elif tag == "blockquote" and self._quotes:
            self._quotes -= 1
            self.parts += [] if self._quotes else [[]]
            self._break_line()
        elif tag not in _INLINE:
            self._break_line()

    def close(self) -> None:
        super().close()
        if self._quotes:  # One that is never closed must not take the rest of the page.
            self.parts[-2:] = [self.parts[-2] + self.parts[-1]]

    def _break_line(self) -> None:
        self._in_reading = False
        self.parts[-1].append("\n")

    def handle_data(self, data: str) -> None:
        if self._within not in _UNSEEN and not self._in_reading:
            (self.title if self._within else self.parts[-1]).append(data)


_OPENING = r"(?i:(?:<[?!][^>]*>\s*)*?<(?:!doctype html|html\b))"
HTML = Format("html", ".html .htm .xhtml", _read, recognise=opens_with(_OPENING), if_named="", is_document=True)
