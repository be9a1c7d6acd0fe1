"""Arrays that are made from a segment's records alone. A segment of an earlier format gets them on first use."""

import threading
from collections.abc import Callable
from io import BytesIO
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa

from docsim.index.store.data_file import DataFile, FileWriter
from docsim.index.store.records import batches_of_rows, stored_records
from docsim.runtime import Array, Run

_made: WeakKeyDictionary[DataFile, dict[str, DataFile]] = WeakKeyDictionary()
_making = threading.Lock()


class Derived(NamedTuple):
    mark: str  # The name of an array that `write` always adds.
    gather: Callable[[pa.RecordBatch, Run], Any]  # Called on the workers, with each batch of records as it is read.
    write: Callable[[FileWriter, list[Any], Array, Run], None]  # Takes those, and each document's row among all read.

    def of(self, segment: DataFile) -> DataFile:
        """The file that has these arrays for a segment."""
        if self.mark in segment.entry["arrays"]:
            return segment
        with _making:
            own = _made.setdefault(segment, {})
            if self.mark not in own:
                own[self.mark] = self._write_apart(segment)
            return own[self.mark]

    def _write_apart(self, segment: DataFile) -> DataFile:
        run, rows = Run(1), np.arange(segment.whole("block_rows")[-1])
        gathered = [self.gather(stored_records(segment, some), run) for some in batches_of_rows(segment, rows)]
        # In memory, since reading an index must not need a folder that can be written to.
        writer = FileWriter(content := BytesIO(), segment.path.name)
        self.write(writer, gathered, segment.whole("record_rows"), run)
        entry = writer.finish()
        return DataFile(segment.path.parent, entry, content.getbuffer())
