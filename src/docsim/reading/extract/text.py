"""Files that are one document each: plain text, Markdown, HTML, PDF and Word."""

import logging
import re
from collections.abc import Iterator
from html.parser import HTMLParser

from docsim.errors import InputError, needs_extra
from docsim.reading.encoding import whole_text
from docsim.reading.limits import MAX_PACKAGE_BYTES, MAX_RECORD_BYTES, TOO_LARGE
from docsim.reading.packages import open_package, reporting_damage
from docsim.reading.rows import Rows, Source, dict_rows
from docsim.reading.streams import Stream

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_BREAKS = {f"{_WORD}p": "\n", f"{_WORD}br": "\n", f"{_WORD}tab": "\t", f"{_WORD}noBreakHyphen": "-"}
_INLINE = frozenset("a abbr b big cite code em font i mark q s small span strong sub sup tt u wbr".split())
_UNSEEN = frozenset(["script", "style", "template", "noscript"])


def read_text(stream: Stream, source: Source) -> Iterator[Rows]:
    """The text is kept to the character, line endings too, so that offsets into it are offsets into the file."""
    yield from _document(source, whole_text(stream, source, MAX_RECORD_BYTES))


def read_html(stream: Stream, source: Source) -> Iterator[Rows]:
    page = _Page()
    with reporting_damage(source):
        page.feed(whole_text(stream, source, MAX_RECORD_BYTES))
        page.close()
    text = re.sub(r"\s+", lambda space: "\n" if "\n" in space[0] else " ", "".join(page.text)).strip()
    yield from _document(source, text, " ".join("".join(page.title).split()))


def read_pdf(stream: Stream, source: Source) -> Iterator[Rows]:
    with needs_extra("documents", f"{source.name}: reading PDF"):
        import pypdf

    if not logging.getLogger("pypdf").handlers:  # Or Python would print each flaw that pypdf works around.
        logging.getLogger("pypdf").addHandler(logging.NullHandler())
    pages: list[str] = []
    with reporting_damage(source), stream.as_file() as file:
        if file.seek(0, 2) > MAX_PACKAGE_BYTES:
            raise InputError(f"{source.name}: it is over the limit of {MAX_PACKAGE_BYTES >> 30} GB.")
        reader = pypdf.PdfReader(file)
        if reader.is_encrypted and not reader.decrypt(""):
            return source.bad(None, "the PDF is locked with a password; save a copy without one")
        size = 0
        for page in reader.pages:
            pages.append(page.extract_text())
            if (size := size + len(pages[-1])) > MAX_RECORD_BYTES:
                return source.bad(None, TOO_LARGE)
    if source.skipped:
        return None
    blank = sum(not page.strip() for page in pages)
    if blank == len(pages):
        return source.bad(None, "the PDF has no text layer; if it is a scan, run it through OCR first")
    if 2 * blank > len(pages):
        source.run.warn(f"{source.name}: {blank} of its {len(pages)} pages have no text layer.")
    text = re.sub(r"(?<=[a-z])-\n(?=[a-z])", "", "\n\n".join(pages))  # Words that a line break divided.
    yield from _document(source, text.encode(errors="replace").decode())
    return None


def read_docx(stream: Stream, source: Source) -> Iterator[Rows]:
    with needs_extra("documents", f"{source.name}: reading Word files"):
        import docx

    with open_package(stream, source) as file:
        # Walking the elements takes in tables, text boxes and tracked insertions, which `paragraphs` leaves out.
        elements = docx.Document(file).element.body.iter(f"{_WORD}t", *_BREAKS)
        text = "".join(_BREAKS.get(element.tag) or element.text or "" for element in elements)
    if not source.skipped:
        yield from _document(source, text.strip())


def _document(source: Source, text: str, title: str | None = None) -> Iterator[Rows]:
    source.is_document = True
    if not source.skipped:
        yield dict_rows([{"id": source.label, "title": title, "text": text}], [1], [1])


class _Page(HTMLParser):
    """The text that a browser would show."""

    def __init__(self) -> None:
        super().__init__()
        self.title: list[str] = []
        self.text: list[str] = []
        self._within = ""

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if not self._within and (tag in _UNSEEN or (tag == "title" and not self.title)):
            self._within = tag
        elif tag not in _INLINE:
            self.text.append("\n")

    def handle_endtag(self, tag: str) -> None:
        if tag == self._within:
            self._within = ""
        elif tag not in _INLINE:
            self.text.append("\n")

    def handle_data(self, data: str) -> None:
        if self._within not in _UNSEEN:
            (self.title if self._within else self.text).append(data)
