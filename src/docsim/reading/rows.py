"""What passes between a format's reader and the code that makes records of its rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from docsim.reading.arrow_types import as_values
from docsim.reading.columns import vectors_column
from docsim.reading.limits import BATCH_BYTES, BATCH_ROWS
from docsim.settings import InputSettings

_NESTED_BYTES = 512  # What a list or an object is taken to weigh, since measuring it would cost as much as reading it.
_NUMBER_BYTES = 32  # A float in a list.


@dataclass
class Rows:
    """A batch of rows under the input's own column names."""

    names: Sequence[str]
    column: Callable[[str], list[Any] | pa.Array]
    places: Sequence[int]  # Each row's line or record number, for messages.
    ordinals: Sequence[int]  # Each row's number among the input's records, for ids.
    dicts: Sequence[Mapping[str, Any]] | None = None  # The rows themselves, where they were read as mappings.
    table: pa.RecordBatch | None = None  # Or where they were read by Arrow.
    weight: int | None = None  # The bytes of `dicts`, where those are only a small part of what was read for them.

    def example(self, name: str) -> Any:
        """The first value in a column that is not null."""
        if name not in self.names:
            return None
        cells = self.column(name)
        values = cells if isinstance(cells, list) else cells.drop_null()[:1].to_pylist()
        return next((value for value in values if value is not None), None)

    def as_dicts(self) -> Sequence[Mapping[str, Any]]:
        if self.dicts is not None:
            return self.dicts
        columns = (self.column(name) for name in self.names)
        cells = (column if isinstance(column, list) else as_values(column) for column in columns)
        return [dict(zip(self.names, row, strict=True)) for row in zip(*cells, strict=True)]


class Verbatim(dict[str, Any]):
    """A reference's fields, and its `text` exactly as its file has it, so that it can be written back whole."""

    text = ""
    preamble = ""  # What the text relies on: BibTeX's macros.


class Dated(dict[str, Any]):
    """A version of a record. Of those with one id, the latest `datestamp`, in seconds, stands for the record."""

    datestamp = 0


def dict_rows(rows: Sequence[Mapping[str, Any]], places: Sequence[int], ordinals: Sequence[int]) -> Rows:
    """Rows from mappings, which need not have the same keys."""
    names = sorted(name for name in set().union(*rows) if isinstance(name, str))
    return Rows(names, lambda name: [row.get(name) for row in rows], places, ordinals, rows)


def filled_up(batches: Iterable[Rows], alike: Callable[[Rows], object]) -> Iterator[Rows]:
    """Join light batches that follow each other and are `alike`, since a batch costs milliseconds however small."""
    held: list[Rows] = []
    for rows in batches:
        if held and (rows.weight is None or alike(rows) != alike(held[0])):
            yield _join(held)
        if rows.weight is None:
            yield rows
            del rows
            continue
        held.append(rows)
        if sum(one.weight or 0 for one in held) >= BATCH_BYTES * 3 // 4:
            yield _join(held)
    if held:
        yield _join(held)


def _join(held: list[Rows]) -> Rows:
    """Empties `held`."""
    dicts = [row for rows in held for row in rows.as_dicts()]
    places = [place for rows in held for place in rows.places]
    ordinals = [ordinal for rows in held for ordinal in rows.ordinals]
    held.clear()
    return dict_rows(dicts, places, ordinals)


def arrow_rows(batches: Iterable[pa.RecordBatch], first: int) -> Iterator[Rows]:
    """Rows from Arrow batches of any size, numbered from `first`."""
    for batch in batches:
        step = max(1, min(BATCH_ROWS, BATCH_BYTES * batch.num_rows // max(batch.nbytes, 1)))
        for start in range(0, batch.num_rows, step):
            piece = batch.slice(start, step)
            numbers = range(first, first + piece.num_rows)
            yield Rows(piece.schema.names, piece.column, numbers, numbers, table=piece)
            first += piece.num_rows


def batched_rows(
    entries: Iterable[tuple[int, Mapping[str, Any] | None]], settings: InputSettings, first: int = 1
) -> Iterator[Rows]:
    """Rows from (place, mapping) pairs. None stands for a skipped record, which keeps its number."""
    rows: list[Mapping[str, Any]] = []
    places: list[int] = []
    ordinals: list[int] = []
    size, vectors = 0, vectors_column(settings)
    for ordinal, (place, row) in enumerate(entries, first):
        if row is None:
            continue
        rows.append(row)
        places.append(place)
        ordinals.append(ordinal)
        for value in row.values():
            size += len(value) if type(value) is str else _NESTED_BYTES if type(value) in (list, dict) else 16
        if vectors:
            size += vector_bytes(row[vectors] if vectors in row else _in_any_case(row, vectors))
        if size >= BATCH_BYTES or len(rows) == BATCH_ROWS:
            yield dict_rows(rows, places, ordinals)
            rows, places, ordinals, size = [], [], [], 0
    if rows:
        yield dict_rows(rows, places, ordinals)


def _in_any_case(row: Mapping[str, Any], name: str) -> Any:
    return next((row[key] for key in row if str(key).casefold() == name.casefold()), None)


def vector_bytes(cell: Any) -> int:
    """A vector weighs far more than other lists do."""
    cell = cell.get("vector") if isinstance(cell, Mapping) else cell
    return _NUMBER_BYTES * len(cell) if isinstance(cell, list | tuple) else getattr(cell, "nbytes", 0)
