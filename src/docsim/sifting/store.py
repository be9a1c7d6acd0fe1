"""The rows of a table by their numbers: sketches in memory, and ids and texts wherever there is room."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.records import TEXT
from docsim.runtime import Array, Needs, Ragged, Run, bounds_of, from_buffers, text_buffers
from docsim.runtime.spill import SpillableLists
from docsim.sifting.sketches import WIDTH, sketch
from docsim.sifting.tokens import tokenise

_NEEDS = Needs(260, 0, 1)  # A "word" is a byte here.


class Strings(NamedTuple):
    batches: list[SpillableLists]
    firsts: Array

    def take(self, rows: Array) -> pa.Array:
        order = np.argsort(rows, kind="stable")
        ascending, parts = rows[order], [pa.array([], TEXT)]
        cuts = np.searchsorted(ascending, self.firsts)
        for number in np.flatnonzero(np.diff(cuts)).tolist():
            (values, bounds), own = self.batches[number], ascending[cuts[number] : cuts[number + 1]]
            own = own - self.firsts[number]
            parts.append(from_buffers(*values.gather(bounds[own], bounds[own + 1])))
        strings = parts[1] if len(parts) == 2 else pa.concat_arrays(parts)
        return strings if (ascending == rows).all() else strings.take(np.argsort(order))


@dataclass
class RowStore:
    ids: Strings
    texts: Strings
    sketches: Array
    sizes: Array  # In bytes, and 0 for a row without text.
    characters: Array


def store_rows(batches: Iterable[pa.RecordBatch], run: Run) -> RowStore:
    """From batches with an `id` and a `text`."""

    def hold(strings: pa.Array) -> SpillableLists:
        text, bounds = text_buffers(strings)
        return SpillableLists(run.memory.hold(text[bounds[0] : bounds[-1]]), bounds - bounds[0])

    def scan(rows: pa.RecordBatch) -> tuple[SpillableLists, SpillableLists, Array, Array, Array]:
        tokens, texts = tokenise(rows["text"]), hold(rows["text"])
        sizes = (np.diff(texts.bounds) * (Ragged(*tokens[:2]).sizes > 0)).astype(np.int32)
        characters = pc.utf8_length(rows["text"]).to_numpy().astype(np.int32)
        return hold(rows["id"]), texts, sizes, characters, sketch(tokens)

    scanned: list[tuple[Any, ...]] = []
    count = size = 0
    for batch in run.workers.map(scan, batches):
        scanned.append(batch)
        count, size = count + len(batch[2]), size + len(batch[1].values)
        run.memory.forecast(_NEEDS, count, size)
    ids, texts, sizes, characters, parts = ([batch[column] for batch in scanned] for column in range(5))
    scanned.clear()
    firsts, sketches = bounds_of(list(map(len, sizes))), np.empty((WIDTH, count), np.uint32)
    run.memory.require(sketches.nbytes, "the rows' sketches")
    while parts:
        sketches[:, firsts[len(parts) - 1] : firsts[len(parts)]] = parts[-1]
        parts.pop()
    both = (np.concatenate([np.empty(0, np.int32), *column]) for column in (sizes, characters))
    return RowStore(Strings(ids, firsts), Strings(texts, firsts), sketches, *both)
