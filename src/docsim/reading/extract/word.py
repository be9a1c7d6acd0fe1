"""Word files."""

from collections.abc import Iterator

from docsim.errors import needs_extra
from docsim.reading.extract.text import one_document
from docsim.reading.format import Rows, Source, Stream
from docsim.reading.packages import open_package, package_format

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_BREAKS = {f"{_WORD}p": "\n", f"{_WORD}br": "\n", f"{_WORD}tab": "\t", f"{_WORD}noBreakHyphen": "-"}


def _read(stream: Stream, source: Source) -> Iterator[Rows]:
    with needs_extra("documents", f"{source.name}: reading Word files"):
        import docx

    with open_package(stream, source) as file:
        # Walking the elements takes in tables, text boxes and tracked insertions, which `paragraphs` leaves out.
        elements = docx.Document(file).element.body.iter(f"{_WORD}t", *_BREAKS)
        text = "".join(_BREAKS.get(element.tag) or element.text or "" for element in elements)
    if not source.skipped:
        yield from one_document(source, text.strip())


DOCX = package_format("docx", ".docx", _read, b"word/", is_document=True)
