"""The stored links as rows: all of them, or the lists that changed after a generation."""

import numbers
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from docsim.errors import UsageError
from docsim.index.links.layers import Gone, Links
from docsim.index.snapshot import Snapshot
from docsim.linking.graph import NeighbourGraph, link_schema
from docsim.records import TEXT, Result
from docsim.runtime import Ragged, Run, number_sorted, ranges
from docsim.runtime.keys import rank_key

_ROWS_PER_BATCH = 1 << 17


def export_links(snapshot: Snapshot, since: int | None, run: Run, titles: bool = False) -> Result:
    """By id and rank. The schema's metadata has the `generation` that they are of."""
    _check(snapshot, since)
    count, generation = int(snapshot.firsts[-1]), snapshot.manifest["generation"]
    links = Links(snapshot.links, count + 1)  # The last stands for a record that is gone.
    is_listed = links.generations > (since or 0)
    is_listed[snapshot.removed] = False
    documents, gone = np.flatnonzero(is_listed), Gone.concatenate([] if since is None else [links.gone()])
    ids = _strings(snapshot, "ids")
    gone = gone.take(np.flatnonzero(gone.generations > (since or 0)))
    places, own_ids = number_sorted(pa.concat_arrays([ids.take(documents), gone.ids]))
    in_order = np.full(len(own_ids), count)
    in_order[places[: len(documents)]] = documents  # A record that came back has its list.

    shown = _strings(snapshot, "titles") if titles else None
    fields = [field.with_nullable(since is not None and field.name != "id") for field in link_schema(False)]
    fields += [pa.field(name, TEXT) for name in ("title", "other_title") if titles]
    schema = pa.schema(fields, {"generation": str(generation)})

    def rows_of(span: tuple[int, int]) -> tuple[pa.RecordBatch, int, int]:
        keys = links.of(in_order[slice(*span)])
        empty = np.flatnonzero(keys.sizes == 0)
        if since is not None and len(empty):
            keys = Ragged.of(np.insert(keys.values, keys.bounds[empty], rank_key(0, -1)), np.maximum(keys.sizes, 1))
        rows, others, scores, ranks = NeighbourGraph(np.arange(*span), keys).links()
        is_null = others < 0 if since is not None and len(empty) else None
        others, scores, ranks = (pa.array(column, mask=is_null) for column in (others, scores, ranks))
        columns = [own_ids.take(rows), ids.take(others), scores, ranks]
        if shown is not None:
            columns += [shown.take(pa.array(in_order[rows], mask=in_order[rows] == count)), shown.take(others)]
        return pa.record_batch(columns, schema=schema), keys.rows - len(empty), len(empty) * (since is not None)

    def batches() -> Iterator[pa.RecordBatch]:
        run.counts.update(links=0, linked_documents=0, emptied_documents=0)
        pieces = ranges(len(in_order), max(1, _ROWS_PER_BATCH // snapshot.settings.top_links))
        for batch, linked, emptied in run.stream("write", rows_of, pieces):
            run.counts.update(links=batch.num_rows - emptied, linked_documents=linked, emptied_documents=emptied)
            yield batch

    run.details.update(generation=generation, since=since)
    return Result(schema, batches())


def _strings(snapshot: Snapshot, name: str) -> pa.Array:
    return pa.concat_arrays([segment.strings(name) for segment in snapshot.segments])


def _check(snapshot: Snapshot, since: object) -> None:
    folder, entry, generation = snapshot.folder, snapshot.manifest.get("links"), snapshot.manifest["generation"]
    if not entry:
        raise UsageError(f"{folder} stores no links. To give it those, build it again from itself, with `links=True`.")
    if since is None:
        return
    if not isinstance(since, numbers.Integral) or isinstance(since, bool) or int(since) < 0:
        raise UsageError(f"`since` must be the generation of an earlier export, a whole number, not {since!r}.")
    if int(since) > generation or 0 < int(since) < entry["since"]:
        cause = (
            f"is only at generation {generation}, so that export was of another index or of a later copy"
            if int(since) > generation
            else f"knows the changes only from generation {entry['since']} on"
        )
        raise UsageError(f"`since` is {since}, but {folder} {cause}. A full export is needed: leave out `since`.")
