"""Single documents: what is compared, checked, or asked of an index."""

import os
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from docsim.errors import InputError, UsageError
from docsim.reading.columns import TEXT_FIELDS
from docsim.reading.fields.records import as_text, to_records
from docsim.reading.inputs import Inputs
from docsim.reading.limits import MAX_RECORD_BYTES, TOO_LARGE
from docsim.reading.opening import open_bytes
from docsim.reading.rows import Source
from docsim.runtime.run import Run
from docsim.settings import InputSettings, PathLike

FIELD_GAP = "\n\n"
TEXT_ID = "text"  # The id of a document that was given as a string.


class Query(NamedTuple):
    id: str
    fields: tuple[str, ...]  # Title, abstract, keywords and text. A missing one is empty.

    @property
    def text(self) -> str:
        """The fields joined by empty lines. Offsets count in this."""
        return FIELD_GAP.join(filter(None, self.fields))


def as_queries(table: Any) -> list[Query]:
    """From the table of a `Records`."""
    columns = (as_text(table[name]).fill_null("").to_pylist() for name in TEXT_FIELDS)
    return [Query(id, tuple(fields)) for id, *fields in zip(table["id"].to_pylist(), *columns, strict=True)]


def read_queries(data: Any, settings: InputSettings, run: Run) -> Iterator[Query]:
    """Each record of `data`. A file that shows no sign of a format is one plain text."""
    for _, source, batches in Inputs(data, None, settings, run).sources(["id", *TEXT_FIELDS], False, "text"):
        for rows in batches:
            records = to_records(rows, source)
            source.count(records.table)
            yield from as_queries(records.table)
        if source.records and not source.is_document and not source.columns.keys() & TEXT_FIELDS:
            source.check_header(list(rows.names))


def one_query(document: object, settings: InputSettings, run: Run, advice: str) -> Query:
    """A `str` is a text, a `Path` is a file with one document, and a dict is a record."""
    if not isinstance(document, os.PathLike | Mapping):
        return text_query("document", document, run)
    found = list(islice(read_queries([document], settings, run), 2))
    if len(found) > 1:
        raise InputError(f"{document} holds more than one document. {advice}")
    return found[0] if found else Query(str(document), ("", "", "", ""))


def read_upload(name: str, content: bytes) -> Query:
    """The one document in a file that a browser sent."""
    source = Source(name, name, InputSettings(), Run(1), ["id", *TEXT_FIELDS])
    found = (query for rows in open_bytes(content, source) for query in as_queries(to_records(rows, source).table))
    try:
        first = list(islice(found, 2))
    except InputError as error:
        raise InputError(str(error).removesuffix(" To go on without it, use --skip-bad.")) from None
    if len(first) > 1:
        raise InputError(f"{name} holds more than one document. To check them all, use docsim check.")
    return Query(name, first[0].fields if first else ("", "", "", ""))


def text_query(name: str, text: object, run: Run) -> Query:
    if not isinstance(text, str):
        raise UsageError(f"{name} must be a text (str) or a file (Path), not {type(text).__name__}.")
    if len(text) > MAX_RECORD_BYTES:
        raise InputError(f"{name}: {TOO_LARGE}.")
    if os.path.isfile(text):
        run.warn(f"{name} is a str, and so is taken as a text. To read the file of that name, pass a Path.")
    return Query(TEXT_ID, ("", "", "", text))


def read_document(path: PathLike, settings: InputSettings, run: Run) -> str:
    """The text of a file that holds one document."""
    return one_query(path, settings, run, "To compare collections, use duplicates --against.").text
