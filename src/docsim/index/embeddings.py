"""The vectors of an index that was built for meaning. Their centres are those of the build, until it is compacted."""

import numpy as np
import pyarrow as pa

from docsim.embedding.centring import Embeddings
from docsim.embedding.collection import Units
from docsim.embedding.model import Witness, text_to_embed
from docsim.index.filtering import Sieve
from docsim.index.snapshot import Snapshot
from docsim.index.store.data_file import DataFile, FileWriter
from docsim.index.store.records import stored_records
from docsim.linking import dense
from docsim.records import VECTOR, as_queries
from docsim.runtime import Array, Run, ranges
from docsim.runtime.keys import number_of

_ROWS_AT_ONCE = 1 << 14


def write(writer: FileWriter, units: Units, languages: Array, centres: Array, run: Run) -> None:
    with writer.array("units", np.int16) as append:
        for batch in units.batches:
            append(batch.load().ravel())
    for name, values in zip(
        ("embeddings", "squares", "languages"), units.centred(languages, centres, run), strict=True
    ):
        writer.add(name, values.ravel())


def centres(snapshot: Snapshot) -> Array:
    return snapshot.segments[0].whole("centres").reshape(-1, snapshot.dimensions)


def read(snapshot: Snapshot, documents: Array) -> Embeddings:
    """Of these ascending documents."""
    width = snapshot.dimensions
    parts = [(np.empty((0, width), np.int8), np.empty(0, np.int32), np.empty(0, np.uint8))] + [
        (_rows(segment, "embeddings", own, width), segment.take("squares", own), segment.take("languages", own))
        for segment, own, _ in snapshot.by_segment(documents)
    ]
    return Embeddings(*map(np.concatenate, zip(*parts, strict=True)))


def read_units(snapshot: Snapshot, documents: Array) -> Array:
    """Of these ascending documents."""
    parts = [
        _rows(segment, "units", segment.take("record_rows", own), snapshot.dimensions)
        for segment, own, _ in snapshot.by_segment(documents)
    ]
    return np.concatenate([np.empty((0, snapshot.dimensions), np.int16), *parts])


def as_column(segment: DataFile, rows: Array, dimensions: int) -> pa.Array:
    """The vectors of the records in these rows of a segment, as a reader would give them."""
    units = _rows(segment, "units", rows, dimensions)
    bounds, is_missing = np.arange(len(rows) + 1) * dimensions, pa.array(~units.any(axis=1))
    return pa.LargeListArray.from_arrays(bounds, units.ravel().astype(np.float32), VECTOR, mask=is_missing)


def witness(snapshot: Snapshot) -> Witness:
    """A build has at least one record with a vector."""
    segment, settings = snapshot.segments[0], snapshot.settings
    row = segment.take("record_rows", np.argmax(segment.whole("squares"), keepdims=True)).astype(np.int64)
    [record], [unit] = as_queries(stored_records(segment, row)), _rows(segment, "units", row, snapshot.dimensions)
    origin = f"the column {settings.vectors_column!r}" if settings.vectors_column else f"the model {settings.model}"
    return Witness(text_to_embed(record.fields), unit, f"The index was built with {origin}")


def nearest(snapshot: Snapshot, embedding: Embeddings, size: int, sieve: Sieve | None = None) -> Array:
    """A table of one row, as `nearest_by_embedding` gives them. The search is exact."""
    best = dense.unused_table(1, size)
    for segment, first in zip(
        snapshot.segments if embedding.squares[0] else [], snapshot.firsts.tolist(), strict=False
    ):
        values = segment.whole("embeddings").reshape(-1, snapshot.dimensions)
        squares, languages = segment.whole("squares"), segment.whole("languages")
        for start, stop in ranges(len(values), _ROWS_AT_ONCE):
            own = Embeddings(values[start:stop], squares[start:stop], languages[start:stop])
            points = dense.Points(np.arange(start, stop) + first, own)
            is_target = snapshot.is_live(points.documents) & (own.squares > 0)
            is_target &= sieve.allows(points.documents) if sieve else True
            targets = points if is_target.all() else points.take(np.flatnonzero(is_target))
            dense.offer(embedding.values, np.zeros(1, np.int64), targets, best)
    return number_of(best)


def _rows(segment: DataFile, name: str, rows: Array, width: int) -> Array:
    starts = rows.astype(np.int64) * width
    return segment.checked(name, starts, starts + width).reshape(-1, width)[rows]
