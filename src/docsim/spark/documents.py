"""Reads a collection on the executors, and deals it out in ranges of ids, so that numbers order as ids do."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.corpus.catalogue import Entries, build_catalogue
from docsim.corpus.scanning import Clean, Corpus, ScannedWords, as_corpus, in_sample, scan_records
from docsim.corpus.terms import language_evidence
from docsim.reading.fields.records import Records
from docsim.reading.limits import BATCH_BYTES
from docsim.records import TEXT, TEXT_FIELDS
from docsim.runtime import Array, Ragged, Run, Spillable, bounds_of, number_sorted
from docsim.runtime.slabs import Slabs
from docsim.spark.flow import Flow, Here, Step
from docsim.spark.messages import Letters, Mail, take
from docsim.text import detection
from docsim.text.analyser import Analyser

_BYTES_PER_PARTITION = 600 << 20  # Of text.
_SAMPLED_IDS = 100_000  # In all, so the driver holds no more however large the collection is.


class Piece(NamedTuple):
    """Some records of one input."""

    table: pa.RecordBatch  # The text fields, and the fields to keep.
    entries: Entries

    @staticmethod
    def of(records: Records, keep: Sequence[str], is_text_all: bool = False) -> "Piece":
        table = records.table.select(list(dict.fromkeys([*TEXT_FIELDS, *keep])))
        return Piece(table, Entries.of(records, is_text_all)._replace(source=records.source.bare()))

    def take(self, rows: Array) -> "Piece":
        *columns, source = self.entries
        return Piece(self.table.take(rows), Entries._make([*(take(column, rows) for column in columns), source]))


class Reading(NamedTuple):
    """Where the records come from: an RDD, and a function that reads these fields from one of its partitions."""

    items: Any
    records: Callable[[Iterator[Any], Sequence[str], Run], Iterable[Records]]
    two_sided: bool
    partitions: int | None  # As the user asked.


class _Sample(NamedTuple):
    ids: pa.Array
    step: int  # Each stands for this many.
    text_bytes: int


@dataclass
class Documents:
    corpora: Step  # Each partition's Corpus.
    firsts: Array  # The number of each partition's first document, and then their count.
    analyser: Analyser  # With the whole collection's main language.


def home_of(firsts: Array, documents: Array) -> Array:
    return np.searchsorted(firsts, documents, "right") - 1


def read_documents(
    flow: Flow,
    reading: Reading,
    analyser: Analyser,
    keep: Sequence[str],
    sample: float = 1,
    growth: int = 1,
    clean: Clean | None = None,
    is_text_all: bool = False,
) -> Documents:
    """With `growth`, there are so many times as many partitions for one size of input."""
    items, records_of, two_sided, partitions = reading
    most_sampled = _SAMPLED_IDS // max(items.getNumPartitions(), 1) + 2

    def read(here: Here, own: Iterator[Any]) -> Iterator[Piece]:
        ids, step, size = pa.array([], TEXT), 1, 0
        for records in records_of(own, keep, here.run):
            sampled = in_sample(records, sample)
            here.run.no_part["not_sampled"] += len(records.places) - len(sampled.places)
            ids = pa.concat_arrays([ids, sampled.table["id"].take(np.arange(0, len(sampled.places), step))])
            while len(ids) > most_sampled:
                ids, step = ids.take(np.arange(0, len(ids), 2)), 2 * step
            size += sampled.table.nbytes
            yield Piece.of(sampled, keep, is_text_all)
        here.report = _Sample(ids, step, size)

    def deal(_: Here, pieces: Iterator[Piece]) -> Letters[Piece]:
        for piece in pieces:
            ranks = number_sorted(pa.concat_arrays([limits, piece.entries.ids]))[0]
            homes = np.searchsorted(ranks[: len(limits)], ranks[len(limits) :], "right")
            yield from ((home, piece.take(rows)) for home, rows in Ragged.group(homes).filled())

    def scan(here: Here, mail: Mail[Piece]) -> Corpus:
        corpus = _scan(list(mail), two_sided, keep, clean, here.run)
        evidence = [] if analyser.language is not None else language_evidence(corpus, analyser, here.run)
        here.report = len(corpus.catalogue), detection.summed(evidence)
        return corpus

    samples = flow.reports(pieces := flow.start("read", items, read))
    needed = math.ceil(growth * sum(one.text_bytes for one in samples) / _BYTES_PER_PARTITION)
    flow.partitions = flow.run.details["partitions"] = partitions or max(flow.context.defaultParallelism, needed)
    limits = _limits(samples, flow.partitions)
    sizes, evidence = zip(*flow.reports(corpora := flow.keep("words", scan, flow.deal(deal, pieces))), strict=True)
    settled = copy(analyser)
    settled.main_language = detection.main_language(list(evidence))
    return Documents(corpora, bounds_of(sizes), settled)


def _limits(samples: list[_Sample], count: int) -> pa.Array:
    """The first id of each partition but the first."""
    ids = pa.concat_arrays([pa.array([], TEXT), *(one.ids for one in samples)])
    if not len(ids):
        return ids
    ranks, ordered = number_sorted(ids)
    below = np.cumsum(np.bincount(ranks, np.repeat([one.step for one in samples], [len(one.ids) for one in samples])))
    return ordered.take(np.searchsorted(below, np.arange(1, count) * below[-1] / count, "right"))


def _scan(pieces: list[Piece], two_sided: bool, keep: Sequence[str], clean: Clean | None, run: Run) -> Corpus:
    def scan(own: list[Piece]) -> tuple[ScannedWords, Spillable]:
        cleaned = table = pa.concat_batches(piece.table for piece in own)
        if clean:
            ids = pa.concat_arrays([piece.entries.ids for piece in own])
            cleaned, counts = clean(table.select(TEXT_FIELDS).append_column("id", ids))
            run.counts.update(counts)
        return scan_records(cleaned, table.select(list(keep)), run, slabs)

    catalogue, slabs = build_catalogue([piece.entries for piece in pieces], two_sided, run), Slabs()
    # Pieces shrink as partitions grow in number, so they are scanned in batches of the usual size.
    batch_of = np.cumsum([piece.table.select(TEXT_FIELDS).nbytes for piece in pieces], dtype=np.int64) // BATCH_BYTES
    batches = [rows.tolist() for _, rows in Ragged.group(batch_of).filled()]
    scanned = [scan([pieces[row] for row in rows]) for rows in batches]
    catalogue.numbers = [np.concatenate([catalogue.numbers[row] for row in rows]) for rows in batches]
    return as_corpus(catalogue, scanned, run)
