"""Which of the records that are added an index does not have yet."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.corpus.catalogue import record_digests
from docsim.embedding.collection import have_changed
from docsim.errors import InputError
from docsim.index import embeddings
from docsim.index.snapshot import Snapshot
from docsim.reading.fields.records import Records
from docsim.runtime import Array, Run, as_mask, how_many, joined


class Arrivals:
    """Where the input has several versions of a record, adding it again keeps the same one."""

    def __init__(self, snapshot: Snapshot, run: Run) -> None:
        self._snapshot, self._run = snapshot, run
        self.unchanged: dict[str, int] = {}  # With their datestamps.
        self._replacing: set[str] = set()

    def new_among(self, records: Records) -> Records:
        ids, is_known, is_new = self._compare(records)
        rows = np.flatnonzero(is_known)
        for row, id, datestamp in zip(
            rows.tolist(), ids.take(rows).to_pylist(), records.datestamps[rows].tolist(), strict=True
        ):
            if id in self._replacing:  # The catalogue chooses among them.
                is_new[row] = True
            elif not is_new[row]:
                self.unchanged[id] = max(datestamp, self.unchanged.get(id, 0))
            elif id not in self.unchanged or 0 < self.unchanged[id] < datestamp:
                self._replacing.add(id)
                self.unchanged.pop(id, None)
            else:
                is_new[row] = False
                if not 0 < datestamp < self.unchanged[id]:
                    self._report_clash(id, records, row)
        self._run.counts["renamed"] += how_many(as_mask(pc.not_equal(ids, records.table["id"])) & is_new)
        return replace(records, table=records.table.set_column(0, "id", ids)).where(is_new)

    def _compare(self, records: Records) -> tuple[pa.Array, Array, Array]:
        """The ids, whether the index has each, and whether the record is new or changed.

        An id that docsim made up replaces nothing: it gets `(2)` added.
        """
        snapshot, ids, digests = self._snapshot, records.table["id"], record_digests(records.table)
        is_known, is_new, rows, attempt = np.zeros(len(ids), bool), np.ones(len(ids), bool), np.arange(len(ids)), 1
        while len(rows):
            is_known[rows] = (found := snapshot.find(ids.take(rows))) >= 0
            rows, (documents, positions) = rows[found >= 0], np.unique(found[found >= 0], return_inverse=True)
            is_new[rows] = record_digests(snapshot.records(documents))[positions] != digests[rows]
            if "vector" in records.table.schema.names:
                stored = embeddings.read_units(snapshot, documents)[positions]
                is_new[rows] |= have_changed(records.table["vector"].take(rows), stored)
            rows, attempt = rows[is_new[rows] & ~records.given[rows]], attempt + 1
            ids = pc.if_else(np.isin(np.arange(len(ids)), rows), joined(records.table["id"], f"({attempt})"), ids)
        return ids, is_known, is_new

    def _report_clash(self, id: str, records: Records, row: int) -> None:
        place = records.source.place(int(records.places[row]))
        problem = f"{id[:200]!r} is on two different records of the input, one of which the index has"
        if not records.source.settings.skip_bad:
            raise InputError(f"{place}: the id {problem}. Use `skip_bad=True` to keep that one.")
        self._run.counts.update(skipped_bad=1, read=-1)
        self._run.warn(f"skipped {place}: the id {problem}.")
