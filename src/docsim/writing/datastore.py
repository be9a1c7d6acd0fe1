"""OpenAIRE's datastore of DocumentSimilarity records: a folder of Avro part files."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from itertools import chain, count, islice

import pyarrow as pa

from docsim.reading.formats.avro_encoder import write_avro
from docsim.reading.remote import Place
from docsim.writing.atomic import atomic_file
from docsim.writing.folders import head_of, parts_folder

_NAME = "eu.dnetlib.iis.documentssimilarity.schemas.DocumentSimilarity"
_SCHEMA = pa.schema(
    [("documentId", pa.string(), False), ("otherDocumentId", pa.string(), False), ("similarity", pa.float32())]
)
_BATCHES_PER_PART = 400  # About 50 million links, which keeps a part within what S3 can move.


def similarity_datastore(folder: Place) -> AbstractContextManager[Place]:
    """Yield a folder for the parts. Only earlier links are replaced."""
    return parts_folder(folder, _holds_links, "a DocumentSimilarity datastore")


def write_similarity_parts(folder: Place, links: Iterable[pa.RecordBatch], has_nulls: bool = False) -> None:
    """In a change set, which `has_nulls`, a record without links has a null for the other document."""
    rest = iter(links)
    for number in count():
        first = list(islice(rest, 1))
        if number and not first:
            return
        write_similarity_part(folder, number, chain(first, islice(rest, _BATCHES_PER_PART - 1)), has_nulls)


def write_similarity_part(folder: Place, number: int, links: Iterable[pa.RecordBatch], has_nulls: bool = False) -> None:
    schema = _SCHEMA.set(1, _SCHEMA.field(1).with_nullable(has_nulls))
    with atomic_file(folder / f"part-r-{number:05}.avro") as part:
        write_avro(part, schema, (pa.record_batch(batch.columns[:3], schema=schema) for batch in links), _NAME)


def _holds_links(file: Place) -> bool:
    return file.name.endswith(".avro") and b'DocumentSimilarity"' in head_of(file)
