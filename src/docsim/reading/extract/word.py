"""Word files."""

from collections.abc import Iterator
from functools import partial

from docsim.errors import needs_extra
from docsim.reading.extract.text import one_document
from docsim.reading.format import Format
from docsim.reading.packages import ZIP_SIGNATURE, has_folder, open_package
from docsim.reading.rows import Rows
from docsim.reading.source import Source
from docsim.reading.streams import Stream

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


DOCX = Format(
    "docx",
    ".docx",
    _read,
    recognise=partial(has_folder, b"word/"),
    signature=ZIP_SIGNATURE,
    is_binary=True,
    is_document=True,
)
