"""Single documents: what is compared, checked, or asked of an index."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from docsim.errors import InputError, UsageError, Warn
from docsim.reading.columns import fields_to_read
from docsim.reading.extract.text import PLAIN
from docsim.reading.fields.records import to_records
from docsim.reading.inputs import as_records, check_named_columns, read_rows, within_run
from docsim.reading.limits import MAX_RECORD_BYTES, TOO_LARGE
from docsim.reading.opening import open_bytes
from docsim.reading.plan import plan_reading
from docsim.reading.source import ReadReport, Source
from docsim.records import TEXT_FIELDS, Query, as_queries
from docsim.runtime import Run
from docsim.settings import InputSettings, PathLike


def read_queries(data: Any, settings: InputSettings, run: Run, further: Sequence[str] = ()) -> Iterator[Query]:
    """Each record of `data`, with the `further` fields too. A file that shows no sign of a format is one plain text."""
    plan, report = plan_reading({"data": data}, settings, run), ReadReport()
    parts = read_rows(plan, report, fields_to_read(settings, further), PLAIN)

    def queries() -> Iterator[list[Query]]:
        for source, rows in parts:
            yield from (as_queries(records.table, further) for records in as_records(rows, source))
        check_named_columns(["vector"], report)

    for some in within_run(queries(), plan, report, run):
        yield from some


def one_query(document: object, settings: InputSettings, run: Run, advice: str) -> Query:
    """A `str` is a text, a `Path` is a file with one document, and a dict is a record."""
    if not isinstance(document, os.PathLike | Mapping):
        return text_query("document", document, run)
    found = list(islice(read_queries([document], settings, run), 2))
    if len(found) > 1:
        raise InputError(f"{document} holds more than one document. {advice}")
    return found[0] if found else Query.of("", str(document))


def read_upload(name: str, content: bytes, warn: Warn) -> Query:
    """The one document in a file that a browser sent."""
    source = Source(name, name, InputSettings(), fields=["id", *TEXT_FIELDS])
    found = (query for rows in open_bytes(content, source) for query in as_queries(to_records(rows, source).table))
    try:
        first = list(islice(found, 2))
    except InputError as error:
        raise InputError(str(error).removesuffix(" To go on without it, use `skip_bad=True`.")) from None
    if len(first) > 1:
        raise InputError(f"{name} holds more than one document. To check them all, use docsim check.")
    for message in source.report.warnings:
        warn(message)
    return first[0]._replace(id=name) if first else Query.of("", name)


def text_query(name: str, text: object, run: Run) -> Query:
    if not isinstance(text, str):
        raise UsageError(f"{name} must be a text (str) or a file (Path), not {type(text).__name__}.")
    if len(text) > MAX_RECORD_BYTES:
        raise InputError(f"{name}: {TOO_LARGE}.")
    if os.path.isfile(text):
        run.warn(f"{name} is a str, and so is taken as a text. To read the file of that name, pass a Path.")
    return Query.of(text)


def read_document(path: PathLike, settings: InputSettings, run: Run) -> str:
    """The text of a file that holds one document."""
    return one_query(path, settings, run, "To compare collections, use duplicates with `against`.").text
