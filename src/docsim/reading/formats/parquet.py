"""Parquet input. Only the columns in use are read."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from docsim.reading.limits import BATCH_BYTES, BATCH_ROWS
from docsim.reading.rows import Rows, Source, arrow_rows
from docsim.reading.streams import DAMAGE, Stream

_DAMAGE: tuple[type[Exception], ...] = (pa.ArrowException, *DAMAGE)


def read_parquet(stream: Stream, source: Source) -> Iterator[Rows]:
    source.unit = "row"
    reached = None
    try:
        with stream.as_file() as file:
            parquet = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            names = source.check_header(parquet.schema_arrow.names)
            batches = parquet.iter_batches(_batch_rows(parquet.metadata), columns=names, use_threads=False)
            for rows in arrow_rows(batches, 1):
                source.share_read = rows.places[-1] / parquet.metadata.num_rows
                yield rows
                reached = rows.places[-1] + 1
    except _DAMAGE as error:
        source.damaged(reached, error)


def _batch_rows(metadata: pq.FileMetaData) -> int:
    size = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    return max(1, min(BATCH_ROWS, BATCH_BYTES * metadata.num_rows // max(size, 1)))
