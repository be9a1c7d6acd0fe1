"""`unique` over partitions. Rows that share keys meet in one partition, and are sifted there as on one machine."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.reading.limits import BATCH_BYTES
from docsim.runtime import Array, Run, how_many, ranges
from docsim.runtime.hashing import GOLDEN
from docsim.runtime.keys import distinct, first_of, pair, second_of
from docsim.settings import UniqueSettings
from docsim.sifting.components import Components
from docsim.sifting.containment import TestRows, find_tests
from docsim.sifting.outcome import Outcome, merged
from docsim.sifting.pipeline import find_repeats
from docsim.sifting.scoring import ONE
from docsim.sifting.sketches import BANDS, band_keys, leaders, sketch
from docsim.sifting.tokens import tokenise
from docsim.spark.flow import Flow, Here, Step
from docsim.spark.messages import Letters, Mail

_BYTES_PER_PARTITION = 300 << 20

# Gives a partition's batches of `id`, `text` and `row`: a number that orders the rows of all partitions.
ReadRows = Callable[[Here, Iterator[Any]], Iterable[pa.RecordBatch]]


class _Keys(NamedTuple):
    keys: Array
    rows: Array


def contaminated_rows(flow: Flow, items: Any, read: ReadRows, tests: TestRows, settings: UniqueSettings) -> Outcome:
    shared, min_score = flow.context.broadcast(tests), round(settings.min_score * ONE)

    def find(here: Here, own: Iterator[Any]) -> list[None]:
        here.report = merged(
            find_tests(batch, shared.value, min_score).renumbered(batch["row"].to_numpy().__getitem__)
            for batch in read(here, own)
        )
        return []

    return merged(flow.reports(flow.start("read", items, find)))


def repeated_rows(flow: Flow, items: Any, read: ReadRows, settings: UniqueSettings, partitions: int | None) -> Outcome:
    def scan(here: Here, own: Iterator[Any]) -> Iterator[pa.RecordBatch]:
        here.report = 0
        for batch in read(here, own):
            here.report += batch.nbytes
            yield batch

    def deal(here: Here, batches: Iterator[pa.RecordBatch]) -> Letters[pa.RecordBatch]:
        return ((number % here.partitions, batch) for number, batch in enumerate(batches, here.number))

    needed = sum(flow.reports(started := flow.start("read", items, scan))) // _BYTES_PER_PARTITION + 1
    flow.partitions = flow.run.details["partitions"] = partitions or max(flow.context.defaultParallelism, needed)
    rows = flow.keep("rows", lambda _, mail: list(mail), flow.deal(deal, started))
    edges, without_text = _edges(flow, rows)
    homes = flow.context.broadcast(_homes(edges, flow.partitions))

    def gather(_: Here, batches: list[pa.RecordBatch]) -> Letters[pa.RecordBatch]:
        involved, home_of = homes.value
        for batch in batches if len(involved) else ():
            places = np.searchsorted(involved[:-1], numbers := batch["row"].to_numpy())
            own = np.where(involved[places] == numbers, home_of[places], -1)
            yield from ((home, batch.filter(own == home)) for home in distinct(own[own >= 0]).tolist())

    outcomes = flow.results(lambda here, mail: _sift(list(mail), settings, here.run), flow.exchange(gather, rows))
    with flow.waiting("verify"):
        return merged(outcomes.collect())._replace(without_text=without_text)


def _edges(flow: Flow, rows: Step) -> tuple[Array, int]:
    """Pairs of rows that share a key, enough to join each component; and the number of rows without text."""

    def send_keys(here: Here, batches: list[pa.RecordBatch]) -> Letters[_Keys]:
        for batch in batches:
            tokens = tokenise(batch["text"])
            has_text = np.diff(tokens.bounds) > 0
            here.run.counts["blank"] += how_many(~has_text)
            sketches, numbers = np.ascontiguousarray(sketch(tokens)[:, has_text]), batch["row"].to_numpy()[has_text]
            keys = np.concatenate([band_keys(sketches, band) for band in range(BANDS)])
            yield from here.by_hash(_Keys(keys, np.tile(numbers, BANDS)), keys)

    def join(_: Here, mail: Mail[_Keys]) -> Iterator[Array]:
        if mail:
            keys, numbers = mail.all()
            led = np.flatnonzero((first := leaders(keys)) != np.arange(len(keys)))
            involved, roots = _components(np.column_stack([numbers[led], numbers[first[led]]]))
            yield np.column_stack([involved, involved[roots]])

    with flow.waiting("candidates"):
        edges = np.concatenate(
            [np.empty((0, 2), np.int64), *flow.results(join, flow.exchange(send_keys, rows)).collect()]
        )
    return edges, flow.run.counts.pop("blank", 0)


def _components(edges: Array) -> tuple[Array, Array]:
    """The rows that the edges have, ascending, and for each the position of its component's lowest."""
    involved, ends = np.unique(edges, return_inverse=True)
    pairs = distinct(pair(*ends.reshape(-1, 2).T))
    (components := Components(len(involved))).join(first_of(pairs), second_of(pairs))
    return involved, components.roots()


def _homes(edges: Array, partitions: int) -> tuple[Array, Array]:
    involved, roots = _components(edges)
    return involved, (first_of(roots.astype(np.uint64) * GOLDEN) % np.uint64(partitions)).astype(np.int32)


def _sift(batches: list[pa.RecordBatch], settings: UniqueSettings, run: Run) -> Iterator[Outcome]:
    if batches:
        rows = pa.concat_batches(batches).sort_by("row")
        pieces = (rows[start:stop] for start, stop in ranges(len(rows), BATCH_BYTES * len(rows) // rows.nbytes + 1))
        yield find_repeats(pieces, settings, run).renumbered(rows["row"].to_numpy().__getitem__)
