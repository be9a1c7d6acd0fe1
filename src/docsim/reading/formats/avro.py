"""Avro, in any of the standard codecs."""

from collections.abc import Iterator
from typing import IO, Any, cast

from docsim.errors import InputError, reporting
from docsim.reading.format import Format, Source, Stream, batched
from docsim.reading.formats.avro_encoder import write_avro


def _entries(stream: Stream, source: Source) -> Iterator[tuple[int, Any]]:
    import fastavro

    number = 0
    # fastavro and each codec raise errors of their own kinds on damaged bytes.
    with reporting(Exception, lambda error: source.damaged(number + 1, error)):
        reader = fastavro.reader(cast(IO[bytes], stream), handle_unicode_errors="surrogateescape")
        schema, sync = reader.writer_schema, stream.tail  # The header ends with the mark that ends each block.
        if not isinstance(schema, dict) or "fields" not in schema:
            raise InputError(f"{source.name}: this Avro file holds plain values, not records with a title or a text.")
        source.check_header([field["name"] for field in schema["fields"]])
        for number, record in enumerate(reader, 1):
            yield number, record
        if stream.tail != sync:  # fastavro takes a cut inside a block's count for the end.
            raise EOFError("it does not end with a whole block")


AVRO = Format("avro", ".avro", batched(_entries), signature=b"Obj\x01", layout="avro", write=write_avro)
