"""The rows of `--passages`. They are found anew from the pairs, so that they need not all be held."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from docsim.overlap.reused.measures import Pairs, Spans, WordStore
from docsim.records import as_queries, required
from docsim.runtime import Array

PASSAGE_COLUMNS = pa.schema(
    [
        *required(id=pa.string(), other_id=pa.string()),
        *required(**dict.fromkeys(["start", "end", "other_start", "other_end", "words"], pa.int64())),
        *required(text=pa.string(), other_text=pa.string()),
    ]
)
_WORDS_PER_BATCH = 1 << 21


def list_passages(store: WordStore, pairs: Pairs, fetch: Callable[[Array], pa.Table]) -> Iterator[pa.RecordBatch]:
    """In the order of the pairs, and of the starts. `fetch` is as for the store."""
    for some in map(pairs.take, _batches(pairs.ends, store.sizes)):
        found = Spans(*map(np.concatenate, zip(*map(Spans.joined, store.stretches(some)), strict=True)))
        order = np.argsort(found.pairs, kind="stable")
        used, positions = np.unique(some.ends[found.pairs[order]], return_inverse=True)
        records = fetch(used)
        ids, texts = records["id"].combine_chunks(), [query.text for query in as_queries(records)]
        ends, sides = positions.reshape(-1, 2).T, (found.own[order], found.others[order])
        quoted = [
            [texts[at][start:stop] for at, (start, stop) in zip(end.tolist(), side.tolist(), strict=True)]
            for end, side in zip(ends, sides, strict=True)
        ]
        offsets = np.column_stack(sides).T.copy()
        yield pa.record_batch([*map(ids.take, ends), *offsets, found.words[order], *quoted], schema=PASSAGE_COLUMNS)


def _batches(ends: Array, sizes: Array) -> Iterator[slice]:
    """A batch holds each of its documents once, and for each pair at most the words of the shorter again."""
    first, words, most = 0, 0, max(_WORDS_PER_BATCH, 2 * int(sizes.max(initial=0)))
    held_by = np.full(len(sizes), -1)
    for row, both in enumerate(ends):
        words += sizes[both].min() + sizes[both[held_by[both] != first]].sum()
        held_by[both] = first
        if words >= most or row == len(ends) - 1:
            yield slice(first, row + 1)
            first, words = row + 1, 0
