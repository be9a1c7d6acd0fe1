"""The records that an index holds, in small compressed blocks."""

from collections.abc import Iterator
from itertools import pairwise
from weakref import WeakKeyDictionary

import cramjam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.index.store.data_file import DataFile
from docsim.index.store.manifest import damaged
from docsim.reading.further import further_among, type_of
from docsim.reading.limits import BATCH_BYTES, BATCH_ROWS
from docsim.records import TEXT, TEXT_LIST
from docsim.runtime import Array, Ragged, bounds_of, text_buffers

# The fields of format 1, in their stored order. UTF-8 has neither separator.
_FIELDS = "id title abstract keywords text authors year doi journal volume pages language issue type".split()
_BYTES = pa.large_binary()
_FIELD_END, _ITEM_GAP = b"\xff", b"\xfe"
_BLOCK_BYTES = 1 << 15
_further: WeakKeyDictionary[DataFile, list[str]] = WeakKeyDictionary()


def further_fields(segment: DataFile) -> list[str]:
    """Those that its records have after the usual ones. All segments of an index have the same."""
    if segment not in _further:
        _further[segment] = segment.strings("further").to_pylist() if "further" in segment.entry["arrays"] else []
    return _further[segment]


def pack_records(table: pa.RecordBatch) -> tuple[Ragged, Array]:
    """Compressed blocks, and the number of records in each."""
    columns = [_as_bytes(table[name]).fill_null(b"") for name in _FIELDS + further_among(table.schema.names)]
    text, bounds = text_buffers(
        pc.binary_join_element_wise(*columns, pa.scalar(b"", _BYTES), pa.scalar(_FIELD_END, _BYTES))
    )
    cuts = np.unique([*np.searchsorted(bounds, np.arange(0, bounds[-1], _BLOCK_BYTES)), table.num_rows])
    blocks = [bytes(cramjam.zstd.compress(text[start:stop].data, level=1)) for start, stop in pairwise(bounds[cuts])]
    return Ragged(np.frombuffer(b"".join(blocks), np.uint8), bounds_of(list(map(len, blocks)))), np.diff(cuts)


def stored_records(segment: DataFile, rows: Array) -> pa.RecordBatch:
    """The records in these rows of a segment."""
    firsts, fields = segment.whole("block_rows"), _FIELDS + further_fields(segment)
    blocks, positions = np.unique(np.searchsorted(firsts, rows, "right") - 1, return_inverse=True)
    packed, bounds = segment.lists("records", blocks)
    starts = bounds_of(firsts[blocks + 1] - firsts[blocks])
    try:
        frames = [memoryview(cramjam.zstd.decompress(packed[start:stop].data)) for start, stop in pairwise(bounds)]
        content = np.frombuffer(b"".join(frames), np.uint8)
        ends = np.append(-1, np.flatnonzero(content == ord(_FIELD_END)))
        if len(ends) - 1 != starts[-1] * len(fields):
            raise damaged(segment.path, "its records do not have their fields")
        wanted = (starts[positions] + rows - firsts[blocks][positions]) * len(fields) + np.arange(len(fields))[:, None]
        spans = zip(fields, ends[wanted] + 1, ends[wanted + 1], strict=True)
        columns = {name: _from_bytes(Ragged.gather(content, start, stop), name) for name, start, stop in spans}
    except (cramjam.DecompressionError, pa.ArrowException) as error:
        raise damaged(segment.path, f"its records cannot be read: {error}") from None
    return pa.record_batch(columns)


def batches_of_rows(segment: DataFile, rows: Array) -> Iterator[Array]:
    """These ascending rows, as many at a time as make a batch."""
    blocks = np.searchsorted(segment.whole("block_rows"), rows, "right") - 1
    offsets, start = segment.whole("records.bounds")[blocks], 0
    while start < len(rows):
        stop = min(int(np.searchsorted(offsets, offsets[start] + BATCH_BYTES // 3)), start + BATCH_ROWS)
        yield rows[start:stop]
        start = stop


def _as_bytes(column: pa.Array) -> pa.Array:
    if column.type == TEXT_LIST:
        return pc.binary_join(column.cast(pa.large_list(_BYTES)), pa.scalar(_ITEM_GAP, _BYTES))
    return column.cast(TEXT).cast(_BYTES)


def _from_bytes(field: Ragged, name: str) -> pa.Array:
    """With few calls to Arrow, whose fixed cost would be most of the time of reading a page of records."""
    if not len(field.values):
        return pa.nulls(field.rows, type_of(name))
    kind, is_there = type_of(name), np.packbits(field.sizes > 0, bitorder="little")
    buffers = list(map(pa.py_buffer, (is_there, field.bounds, field.values)))
    if kind == TEXT_LIST:
        return pc.split_pattern(pa.Array.from_buffers(_BYTES, field.rows, buffers), _ITEM_GAP).cast(kind)
    (texts := pa.Array.from_buffers(TEXT, field.rows, buffers)).validate(full=True)
    return texts if kind == TEXT else texts.cast(kind)
