"""The records that an index holds, in small compressed blocks, and an index as input."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import cramjam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.index.store.data_file import DataFile
from docsim.index.store.manifest import Manifest, damaged, open_current
from docsim.reading.fields.records import SCHEMA, Records
from docsim.reading.fields.values import TEXT_LIST, empty_as_null
from docsim.reading.limits import BATCH_BYTES, BATCH_ROWS
from docsim.reading.rows import Rows, Source
from docsim.runtime.arrays import TEXT, bounds_of, joined, text_buffers
from docsim.runtime.jit import Array

# The fields of format 1, in their stored order. UTF-8 has neither separator.
_FIELDS = "id title abstract keywords text authors year doi journal volume pages language issue type".split()
_BYTES = pa.large_binary()
_FIELD_END, _ITEM_GAP = b"\xff", b"\xfe"
_BLOCK_BYTES = 1 << 15


def pack_records(table: pa.RecordBatch) -> tuple[Array, Array, Array]:
    """Compressed blocks end to end, the size of each, and the number of records in each."""
    columns = [_as_bytes(table[name]).fill_null(b"") for name in _FIELDS]
    text, bounds = text_buffers(
        pc.binary_join_element_wise(*columns, pa.scalar(b"", _BYTES), pa.scalar(_FIELD_END, _BYTES))
    )
    cuts = np.unique([*np.searchsorted(bounds, np.arange(0, bounds[-1], _BLOCK_BYTES)), table.num_rows])
    blocks = [bytes(cramjam.zstd.compress(text[start:stop].data, level=1)) for start, stop in pairwise(bounds[cuts])]
    return np.frombuffer(b"".join(blocks), np.uint8), np.array(list(map(len, blocks)), np.int64), np.diff(cuts)


def stored_records(segment: DataFile, rows: Array) -> pa.RecordBatch:
    """The records in these rows of a segment."""
    firsts = segment.whole("block_rows")
    blocks, positions = np.unique(np.searchsorted(firsts, rows, "right") - 1, return_inverse=True)
    packed, bounds = segment.lists("records", blocks)
    starts = bounds_of(firsts[blocks + 1] - firsts[blocks])
    try:
        content = b"".join(bytes(cramjam.zstd.decompress(packed[start:stop].data)) for start, stop in pairwise(bounds))
        values = pc.split_pattern(pa.array([content], _BYTES), _FIELD_END).flatten()
        first_values = (starts[positions] + rows - firsts[blocks][positions]) * len(_FIELDS)
        columns = {name: _from_bytes(values.take(first_values + at), name) for at, name in enumerate(_FIELDS)}
    except (cramjam.DecompressionError, pa.ArrowException) as error:
        raise damaged(segment.path, f"its records cannot be read: {error}") from None
    return pa.record_batch(columns)


def read_index(folder: Path, source: Source) -> Iterator[Records]:
    """The records of one commit of an index, less the removed ones."""

    def open_files(manifest: Manifest) -> list[DataFile]:
        return [DataFile(folder, entry) for entry in (manifest["state"], *manifest["segments"])]

    source.format = "index"
    state, *segments = open_current(folder, open_files)
    first = 0
    for segment in segments:
        rows = segment.whole("record_rows")
        is_live = ~np.isin(np.arange(first, first + len(rows)), state.whole("removed"))
        first += len(rows)
        rows = np.sort(rows[is_live]).astype(np.int64)
        for some in _batches(segment, rows):
            table = stored_records(segment, some).select(list(source.fields))
            segment.release()
            if source.settings.prefix_ids:
                table = table.set_column(0, "id", joined(f"{source.label}:", table["id"]))
            places, given = np.arange(len(some)) + source.records + 1, np.ones(len(some), bool)
            originals = Rows(table.schema.names, table.column, places.tolist(), places.tolist(), table=table)
            source.count(table)
            yield Records(table, source, places, ~given, given, originals, np.arange(len(some)))


def _batches(segment: DataFile, rows: Array) -> Iterator[Array]:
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


def _from_bytes(values: pa.Array, name: str) -> pa.Array:
    kind, values = SCHEMA.field(name).type, empty_as_null(values)
    return pc.split_pattern(values, _ITEM_GAP).cast(kind) if kind == TEXT_LIST else values.cast(TEXT).cast(kind)
