"""Puts off the batches that hold a very long record, when memory is short.

A reader keeps several copies of the record that it has just given, and splitting the record into words takes several
more. Done after the reading, the one does not add to the other.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pyarrow as pa

from docsim.reading.fields.records import Records
from docsim.reading.limits import BATCH_BYTES
from docsim.reading.rows import dict_rows
from docsim.runtime import Run, Spillable
from docsim.runtime.spill import table_bytes, table_from
from docsim.settings import show_size

_LONG_BYTES = 3 * BATCH_BYTES // 2
_COPIES = 6  # Of its text, that a batch takes while it is split into words.


class LongBatches:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._waiting: list[tuple[int, Records, Spillable]] = []

    def without(self, batches: Iterable[Records]) -> Iterator[Records]:
        """The batches that can be worked on now."""
        memory, in_flight = self._run.memory, 2 * self._run.workers.threads + 1
        position = -1
        for records in batches:
            position += 1
            size = records.table.nbytes
            wanted = in_flight * _COPIES * size
            if size < _LONG_BYTES or memory.room(0, wanted, _purpose(size)) >= wanted:
                yield records
                continue
            content = memory.hold(table_bytes(records.table))
            records = replace(records, table=pa.record_batch({}), originals=dict_rows([], [], []))
            self._waiting.append((position, records, content))

    def one_at_a_time(self) -> Iterator[tuple[int, Records]]:
        """The others, each with its position among all the batches."""
        while self._waiting:
            position, records, content = self._waiting.pop(0)
            self._run.memory.require((_COPIES + 1) * content.nbytes, _purpose(content.nbytes))
            table = table_from(content.load()).to_batches()[0]
            # The ids outlive the batch, and must not keep its buffer.
            yield position, replace(records, table=table.set_column(0, "id", pa.concat_arrays([table["id"]])))
            del table


def _purpose(size: int) -> str:
    return f"a very long record (a batch of {show_size(size)})"
