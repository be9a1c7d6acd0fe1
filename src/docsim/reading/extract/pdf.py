"""PDF, by its text layer."""

import re
from collections.abc import Iterator

from docsim.errors import InputError, needs_extra
from docsim.reading.extract.text import one_document
from docsim.reading.format import Format, Rows, Source, Stream
from docsim.reading.limits import MAX_PACKAGE_BYTES, MAX_RECORD_BYTES, TOO_LARGE
from docsim.reading.packages import reporting_damage, silence


def _read(stream: Stream, source: Source) -> Iterator[Rows]:
    with needs_extra("documents", f"{source.name}: reading PDF"):
        import pypdf

    silence("pypdf")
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
        source.warn(f"{source.name}: {blank} of its {len(pages)} pages have no text layer.")
    text = re.sub(r"(?<=[a-z])-\n(?=[a-z])", "", "\n\n".join(pages))  # Words that a line break divided.
    yield from one_document(source, text.encode(errors="replace").decode())
    return None


PDF = Format("pdf", ".pdf", _read, signature=b"%PDF-", is_document=True)
