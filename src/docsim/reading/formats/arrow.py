"""Arrow's IPC files and streams, and Feather. A shard of a Hugging Face data set is a stream."""

from collections.abc import Iterator

import pyarrow as pa

from docsim.reading.format import Format, Rows, Source, Stream
from docsim.reading.rows import arrow_rows
from docsim.reading.streams import DAMAGE

_FILE, _OLD_FEATHER, _STREAM = b"ARROW1", b"FEA1", b"\xff\xff\xff\xff"
_END_OF_STREAM = _STREAM + bytes(4)
_DAMAGE: tuple[type[Exception], ...] = (pa.ArrowException, UnicodeError, *DAMAGE)


def _read(stream: Stream, source: Source) -> Iterator[Rows]:
    source.unit, reached = "row", None
    try:
        for rows in arrow_rows(_in_use(_batches(stream, source), source), 1):
            yield rows
            reached = rows.places[-1] + 1
    except _DAMAGE as error:
        source.damaged(reached, error)


def _batches(stream: Stream, source: Source) -> Iterator[pa.RecordBatch]:
    if stream.head.startswith(_STREAM):
        yield from pa.ipc.open_stream(stream)
        if not stream.tail.endswith(_END_OF_STREAM):  # The format lets a writer leave it out.
            source.warn(f"{source.name}: this Arrow stream has no end mark, and may be cut off.")
        elif stream.read(1):
            source.bad(None, "more data follows the end of the Arrow stream; save each stream as a file of its own")
        return
    with stream.as_file() as file:
        if stream.head.startswith(_OLD_FEATHER):
            from pyarrow import feather

            yield from feather.read_table(file).to_batches()
        else:
            reader = pa.ipc.open_file(file)
            yield from map(reader.get_batch, range(reader.num_record_batches))


def _in_use(batches: Iterator[pa.RecordBatch], source: Source) -> Iterator[pa.RecordBatch]:
    names = None
    for batch in batches:
        names = names or source.check_header(batch.schema.names)
        used = batch if names == batch.schema.names else batch.select(names)
        used.validate(full=True)  # Arrow takes a file's offsets on trust, and would read outside its buffers.
        yield used


ARROW = Format(
    "arrow",
    ".arrow .arrows .feather .ipc",
    _read,
    recognise=lambda head: head.content.startswith((_STREAM, _OLD_FEATHER + bytes(4))),
    signature=_FILE,
    layout="parquet",
)
