"""Reads a collection on the executors, and deals it out in ranges of ids, so that numbers order as ids do."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.corpus.catalogue import Entries, build_catalogue
from docsim.corpus.scanning import Corpus, as_corpus, in_sample, record_digests, scan_records
from docsim.corpus.terms import language_evidence
from docsim.reading.columns import TEXT_FIELDS
from docsim.reading.fields.records import Records
from docsim.reading.limits import BATCH_BYTES
from docsim.reading.rows import Source
from docsim.runtime.arrays import TEXT, bounds_of, number_sorted
from docsim.runtime.jit import Array
from docsim.runtime.run import Run
from docsim.runtime.slabs import Slabs
from docsim.settings import InputSettings
from docsim.spark.flow import Flow, Here, Step, by_partition
from docsim.text import detection
from docsim.text.analyser import Analyser

_BYTES_PER_PARTITION = 600 << 20  # Of text.
_SAMPLED_IDS = 100_000  # In all, so the driver holds no more however large the collection is.


class Piece(NamedTuple):
    """Some records of one input, free of what ties them to a process."""

    table: pa.RecordBatch  # The id, the text fields and the fields to keep.
    digests: Array
    positional: Array
    places: Array
    side: int
    source: str
    unit: str

    @staticmethod
    def of(side: int, records: Records) -> "Piece":
        table, source = records.table, records.source
        return Piece(table, record_digests(table), records.positional, records.places, side, source.name, source.unit)

    def take(self, rows: Array) -> "Piece":
        arrays = {name: getattr(self, name)[rows] for name in ("digests", "positional", "places")}
        return self._replace(table=self.table.take(rows), **arrays)


class Reading(NamedTuple):
    """Where the records come from: an RDD, and a function that makes pieces of one of its partitions."""

    items: Any
    pieces: Callable[[Iterator[Any], Sequence[str], Run], Iterable[Piece]]
    settings: InputSettings
    two_sided: bool


@dataclass
class Documents:
    corpora: Step  # Each partition's Corpus.
    firsts: Array  # The number of each partition's first document, and then their count.
    analyser: Analyser  # With the whole collection's main language.

    @property
    def partitions(self) -> int:
        return len(self.firsts) - 1


def home_of(firsts: Array, documents: Array) -> Array:
    return np.searchsorted(firsts, documents, "right") - 1


def read_documents(
    flow: Flow,
    reading: Reading,
    analyser: Analyser,
    partitions: int | None,
    keep: Sequence[str] = (),
    sample: float = 1,
) -> Documents:
    pieces_of, settings, two_sided = reading[1:]
    most_sampled = _SAMPLED_IDS // max(reading.items.getNumPartitions(), 1) + 2

    def read(here: Here, items: Iterator[Any]) -> Iterator[Piece]:
        sampled, weight, size = pa.array([], TEXT), 1, 0
        for piece in pieces_of(items, keep, here.run):
            if sample < 1:
                rows = np.flatnonzero(in_sample(piece.table["id"], sample))
                here.run.no_part["not_sampled"] += len(piece.places) - len(rows)
                piece = piece.take(rows)
            sampled = pa.concat_arrays([sampled, piece.table["id"].take(np.arange(0, len(piece.places), weight))])
            while len(sampled) > most_sampled:
                sampled, weight = sampled.take(np.arange(0, len(sampled), 2)), 2 * weight
            size += piece.table.nbytes
            yield piece
        here.report = sampled, weight, size

    pieces = flow.start("read", reading.items, read)
    size = sum(report[2] for report in flow.reports(pieces))
    count = partitions or max(flow.context.defaultParallelism, math.ceil(size / _BYTES_PER_PARTITION))
    limits = _limits(flow.reports(pieces), count)

    def deal(_: Here, pieces: Iterator[Piece]) -> Iterator[tuple[int, Piece]]:
        for piece in pieces:
            ranks = number_sorted(pa.concat_arrays([limits, piece.table["id"]]))[0]
            homes = np.searchsorted(ranks[: len(limits)], ranks[len(limits) :], "right")
            yield from ((home, piece.take(rows)) for home, rows in by_partition(homes))

    def scan(here: Here, mail: list[tuple[int, Piece]]) -> Corpus:
        corpus = _scan([piece for _, piece in mail], settings, two_sided, keep, here.run)
        evidence = [] if analyser.language is not None else language_evidence(corpus, analyser, here.run)
        here.report = len(corpus.catalogue), detection.summed(evidence)
        return corpus

    corpora = flow.keep("words", scan, flow.spread(deal, pieces, count))
    sizes, evidence = zip(*flow.reports(corpora), strict=True)
    settled = copy(analyser)
    settled.main_language = detection.main_language(list(evidence))
    flow.run.details["partitions"] = count
    return Documents(corpora, bounds_of(sizes), settled)


def _limits(samples: list[tuple[pa.Array, int, int]], count: int) -> pa.Array:
    """The first id of each partition but the first."""
    ids = pa.concat_arrays([pa.array([], TEXT), *(sample[0] for sample in samples)])
    if not len(ids):
        return ids
    ranks, distinct = number_sorted(ids)
    weights = np.repeat([sample[1] for sample in samples], [len(sample[0]) for sample in samples])
    below = np.cumsum(np.bincount(ranks, weights))
    return distinct.take(np.searchsorted(below, np.arange(1, count) * below[-1] / count, "right"))


def _scan(pieces: list[Piece], settings: InputSettings, two_sided: bool, keep: Sequence[str], run: Run) -> Corpus:
    entries = [
        Entries(
            p.table["id"], p.digests, p.positional, p.side, Source(p.source, None, settings, run, unit=p.unit), p.places
        )
        for p in pieces
    ]
    catalogue, slabs = build_catalogue(entries, two_sided, run), Slabs()
    # Pieces shrink as partitions grow in number, so they are scanned in batches of the usual size.
    batch_of = np.cumsum([piece.table.select(TEXT_FIELDS).nbytes for piece in pieces], dtype=np.int64) // BATCH_BYTES
    batches = [rows.tolist() for _, rows in by_partition(batch_of)]
    scanned = [scan_records(pa.concat_batches(pieces[row].table for row in rows), keep, run, slabs) for rows in batches]
    catalogue.numbers = [np.concatenate([catalogue.numbers[row] for row in rows]) for rows in batches]
    return as_corpus(catalogue, scanned, run)
