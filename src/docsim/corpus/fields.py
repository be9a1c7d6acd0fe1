"""The fields of a collection's records that are needed again after reading, such as titles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from docsim.reading.further import type_of
from docsim.runtime import Array, Ragged, Spillable
from docsim.runtime.memory import Memory
from docsim.runtime.spill import table_bytes, table_from


@dataclass
class FieldStore:
    batches: list[Spillable]  # Tables, in the order read.
    bounds: Array  # Of their rows.
    rows: Array  # Each document's row.

    def take(self, names: Sequence[str], documents: Array | None = None) -> pa.Table:
        """These fields of these documents, or of all."""
        rows = self.rows if documents is None else self.rows[documents]
        if not (names and len(rows)):
            return pa.schema((name, type_of(name)) for name in names).empty_table()
        order = np.argsort(rows)
        cuts = np.searchsorted(rows[order], self.bounds)
        parts = [
            table_from(batch.load()).select(list(names)).take(rows[order[start:stop]] - first)
            for batch, first, start, stop in zip(self.batches, self.bounds, cuts, cuts[1:], strict=False)
            if start < stop
        ]
        return pa.concat_tables(parts).take(np.argsort(order)).combine_chunks()

    def lists(self, name: str, convert: Callable[[pa.Array], Ragged]) -> Ragged:
        """What `convert` makes of one field, for each document. It gets a batch at a time."""
        parts = [convert(table_from(batch.load())[name].combine_chunks()) for batch in self.batches]
        return Ragged.concatenate([Ragged.of(np.empty(0, np.int64), self.rows[:0]), *parts]).take(self.rows)

    def only(self, names: Sequence[str], memory: Memory) -> "FieldStore":
        """Without the other fields, which can then be freed."""
        kept = [
            memory.hold(table_bytes(table_from(batch.load()).select(list(names)))) for batch in self.batches if names
        ]
        return FieldStore(kept, self.bounds, self.rows)


class Beside:
    """Fields that are shown beside the ids of a result."""

    def __init__(self, kept: FieldStore, names: Sequence[str]) -> None:
        self._table = kept.take(names)

    def fields(self, *, pairs: bool = True) -> list[pa.Field]:
        """The columns that they add to a table of pairs, or of documents."""
        sides = ("", "other_") if pairs else ("",)
        return [field.with_name(side + field.name) for side in sides for field in self._table.schema]

    def values(self, *ends: Array) -> list[pa.Array]:
        """Those columns, for these documents at each end."""
        return [column.take(documents).combine_chunks() for documents in ends for column in self._table.columns]
