"""Reads a collection on the executors, and deals it out in ranges of ids, so that numbers order as ids do."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.corpus.scanning import Clean, Corpus, in_sample
from docsim.corpus.terms import language_evidence
from docsim.reading.fields.records import Records
from docsim.records import TEXT
from docsim.runtime import Array, Run, Workers, bounds_of, number_sorted
from docsim.spark.flow import Flow, Here, Note, Step
from docsim.spark.messages import Letters, Mail
from docsim.spark.pieces import Piece, corpus_of, piece_of, split_piece
from docsim.text import detection
from docsim.text.analyser import Analyser

_BYTES_PER_PARTITION = 600 << 20  # Of text.
_SAMPLED_IDS = 100_000  # In all, so the driver holds no more however large the collection is.


class Reading(NamedTuple):
    """Where the records come from: an RDD, and a function that reads these fields from one of its partitions."""

    items: Any
    records: Callable[[Iterator[Any], Sequence[str], Run], Iterable[Records]]
    two_sided: bool
    partitions: int | None  # As the user asked.
    revise: Callable[[list[Note]], None] | None = None  # As for `Flow.start`.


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
    items, records_of, two_sided, partitions, revise = reading
    most_sampled = _SAMPLED_IDS // max(items.getNumPartitions(), 1) + 2

    # Where cores stand idle, as for one compressed file, a second thread splits the words while the first reads.
    threads = 1 + (2 * items.getNumPartitions() <= flow.context.defaultParallelism)

    def read(here: Here, own: Iterator[Any]) -> Iterator[Piece]:
        ids, step, size = pa.array([], TEXT), 1, 0

        def sampled() -> Iterator[Records]:
            nonlocal size
            for records in records_of(own, keep, here.run):
                some = in_sample(records, sample)
                here.run.no_part["not_sampled"] += len(records.places) - len(some.places)
                size += some.table.nbytes
                yield some

        scan = partial(piece_of, keep=keep, clean=clean, is_text_all=is_text_all, run=here.run)
        for piece, counts in Workers(threads).map(scan, sampled()):
            here.run.counts.update(counts)
            ids = pa.concat_arrays([ids, piece.entries.ids.take(np.arange(0, len(piece.entries.ids), step))])
            while len(ids) > most_sampled:
                ids, step = ids.take(np.arange(0, len(ids), 2)), 2 * step
            yield piece
        here.report = _Sample(ids, step, size)

    def deal(here: Here, pieces: Iterator[Piece]) -> Letters[Piece]:
        for piece in pieces:
            ranks = number_sorted(pa.concat_arrays([limits, piece.entries.ids]))[0]
            yield from split_piece(
                piece, np.searchsorted(ranks[: len(limits)], ranks[len(limits) :], "right"), here.run
            )

    def scan(here: Here, mail: Mail[Piece]) -> Corpus:
        corpus = corpus_of(list(mail), two_sided, here.run)
        evidence = [] if analyser.language is not None else language_evidence(corpus, analyser, here.run)
        here.report = len(corpus.catalogue), detection.summed(evidence)
        return corpus

    samples = flow.reports(pieces := flow.start("read", items, read, revise))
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
