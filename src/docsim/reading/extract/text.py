"""Plain text and Markdown."""

from collections.abc import Iterator

from docsim.reading.encoding import whole_text
from docsim.reading.format import Format, Rows, Source, Stream
from docsim.reading.limits import MAX_RECORD_BYTES
from docsim.reading.rows import dict_rows


def _read(stream: Stream, source: Source) -> Iterator[Rows]:
    """The text is kept to the character, line endings too, so that offsets into it are offsets into the file."""
    yield from one_document(source, whole_text(stream, source, MAX_RECORD_BYTES))


def one_document(source: Source, text: str, title: str | None = None) -> Iterator[Rows]:
    source.is_document = True
    if not source.skipped:
        yield dict_rows([{"id": source.label, "title": title, "text": text}], [1], [1])


PLAIN = Format("text", ".txt .text .md .markdown .rst", _read, if_named="", is_document=True)
