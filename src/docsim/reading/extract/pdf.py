"""PDF, by its text layer."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from typing import IO

from docsim.errors import InputError, needs_extra
from docsim.reading.extract.hyphenation import join_divided_words
from docsim.reading.extract.layout import Page
from docsim.reading.extract.line_numbers import without_line_numbers
from docsim.reading.extract.running_heads import without_running_heads
from docsim.reading.extract.text import one_document
from docsim.reading.format import Format, Head, Rows, Source, Stream
from docsim.reading.limits import MAX_PACKAGE_BYTES, MAX_RECORD_BYTES, TOO_LARGE
from docsim.reading.packages import ZIP_SIGNATURE, reporting_damage

# PDFium allows one thread at a time, even on different files. Each of its objects is closed under this lock too, since
# the garbage collector would do so from any thread.
_PDFIUM = threading.Lock()
_SIGNATURE = b"%PDF-"
_MOST_LEADING_BYTES = 1024  # As PDFium and Acrobat allow.
_MOST_TRAILING_BYTES = 1 << 20


def _read(stream: Stream, source: Source) -> Iterator[Rows]:
    pages: list[Page] = []
    with reporting_damage(source), stream.as_file() as file:
        if (size := file.seek(0, 2)) > MAX_PACKAGE_BYTES:
            raise InputError(f"{source.name}: it is over the limit of {MAX_PACKAGE_BYTES >> 30} GB.")
        file.seek(max(0, size - _MOST_TRAILING_BYTES))
        _, end_mark, rest = file.read().rpartition(b"%%EOF")
        if not end_mark or b"endobj" in rest:  # PDFium would give what is left of the pages, without a word.
            raise EOFError("it does not end as a PDF does")
        with _PDFIUM:
            pages = _pages(file, source)
    if source.skipped:
        return None
    if not any(page.lines for page in pages):
        return source.bad(None, "the PDF has no text layer; if it is a scan, run it through OCR first")
    bodies = without_running_heads(without_line_numbers(pages))
    # A scanned page may have a stamp or a page number as text.
    blank = [n for n, page in enumerate(pages, 1) if not page.lines or (page.has_image and not bodies[n - 1].lines)]
    if blank:
        source.warn(
            f"{source.name}: {_pages_have(blank)} no text layer, so nothing there was read. "
            "If the file holds scans, run it through OCR first."
        )
    yield from one_document(source, join_divided_words("\n\n".join(page.text for page in bodies if page.lines)))
    return None


def _pages(file: IO[bytes], source: Source) -> list[Page]:
    with needs_extra("documents", f"{source.name}: reading PDF"):
        import pypdfium2

    from docsim.reading.extract.text_layer import read_page

    try:
        document = pypdfium2.PdfDocument(file)
    except pypdfium2.PdfiumError as error:
        if error.err_code not in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise
        source.bad(None, "the PDF is locked with a password; save a copy without one")
        return []
    pages, size = [], 0
    with closing(document):
        for number in range(len(document)):
            with closing(document[number]) as page:
                pages.append(read_page(page))
            if (size := size + len(pages[-1].text)) > MAX_RECORD_BYTES:
                source.bad(None, TOO_LARGE)
                break
    return pages


def _pages_have(numbers: list[int]) -> str:
    """`page 2 has`, `pages 2-4, 7 have`."""
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    listed = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"pages {listed} have" if len(numbers) > 1 else f"page {listed} has"


def _has_leading_bytes(head: Head) -> bool:
    """A text may quote the signature and an archive may hold it, so more than white space before it needs the name."""
    start = head.content.find(_SIGNATURE, 0, _MOST_LEADING_BYTES + len(_SIGNATURE))
    if start <= 0 or head.content.startswith(ZIP_SIGNATURE):
        return False
    return head.named is PDF or bool(re.match(rb"(?:\xef\xbb\xbf)?[\s\0]*%PDF-\d\.\d", head.content))


PDF = Format("pdf", ".pdf", _read, recognise=_has_leading_bytes, signature=_SIGNATURE, is_document=True)
