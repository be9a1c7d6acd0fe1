"""Avro input, in any of the standard codecs."""

import io
from collections.abc import Iterator
from typing import Any

import fastavro

from docsim.errors import DocsimError, InputError
from docsim.reading.rows import Rows, Source, batched_rows
from docsim.reading.streams import Stream


def read_avro(stream: Stream, source: Source) -> Iterator[Rows]:
    return batched_rows(_entries(stream, source))


def _entries(stream: Stream, source: Source) -> Iterator[tuple[int, Any]]:
    number = 0
    try:
        reader = fastavro.reader(io.BufferedReader(stream, 1 << 20), handle_unicode_errors="surrogateescape")
        schema = reader.writer_schema
        if not isinstance(schema, dict) or "fields" not in schema:
            raise InputError(f"{source.name}: this Avro file holds plain values, not records with a title or a text.")
        source.check_header([field["name"] for field in schema["fields"]])
        for number, record in enumerate(reader, 1):
            yield number, record
        if stream.tail != reader._header["sync"]:  # fastavro takes a cut inside a block's count for the end.
            raise EOFError("it does not end with a whole block")
    except DocsimError:
        raise
    except Exception as error:  # fastavro and each codec raise errors of their own kinds on damaged bytes.
        source.damaged(number + 1, error)
