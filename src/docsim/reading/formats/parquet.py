"""Parquet. Only the columns in use are read."""

from collections.abc import Iterable, Iterator
from typing import IO, Any

import pyarrow as pa

from docsim.reading.format import Format, Rows, Source, Stream
from docsim.reading.limits import BATCH_BYTES, BATCH_ROWS
from docsim.reading.rows import arrow_rows
from docsim.reading.streams import DAMAGE

_DAMAGE: tuple[type[Exception], ...] = (pa.ArrowException, *DAMAGE)


def _read(stream: Stream, source: Source) -> Iterator[Rows]:
    import pyarrow.parquet as pq

    source.unit, reached = "row", None
    try:
        with stream.as_file() as file:
            parquet = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            names = source.check_header(parquet.schema_arrow.names)
            groups = (span := source.span) and list(range(span.start, span.stop))
            batches = parquet.iter_batches(_batch_rows(parquet.metadata), groups, names, use_threads=False)
            for rows in arrow_rows(batches, span.first_place if span else 1):
                source.share_read = rows.places[-1] / parquet.metadata.num_rows
                yield rows
                reached = rows.places[-1] + 1
    except _DAMAGE as error:
        source.damaged(reached, error)


def _batch_rows(metadata: Any) -> int:
    size = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    return max(1, min(BATCH_ROWS, BATCH_BYTES * metadata.num_rows // max(size, 1)))


def _write(file: IO[bytes], schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    import pyarrow.parquet as pq

    # A dictionary and statistics pay only where values repeat, or come in order.
    repeating = [name for name in schema.names if name in ("id", "rank", "verdict")]
    options: dict[str, Any] = {"use_dictionary": repeating, "write_statistics": repeating, "compression": "snappy"}
    with pq.ParquetWriter(file, schema, **options) as writer:
        for batch in batches:
            if batch.num_rows:
                writer.write_batch(batch)


PARQUET = Format("parquet", ".parquet .pq", _read, signature=b"PAR1", layout="parquet", write=_write)
