"""The collection as one array of terms, in which the documents with the same terms are one *text*."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from docsim.corpus.terms import Terms
from docsim.corpus.word_forms import TermBatch
from docsim.records import FIELDS
from docsim.runtime import Array, Run, bounds_of, how_many, kernel, number_alike, unsigned
from docsim.runtime.hashing import GOLDEN, mix


class Texts(NamedTuple):
    """Text `i` is `terms[spans[i, 0]:spans[i, 1]]`. Texts are numbered in the order of their first documents."""

    terms: Array  # A term's number plus one. A zero ends each field, so that no phrase crosses it.
    spans: Array
    copies: Array  # Per text: its documents.
    targets: Array  # Per text: those of its documents that are targets.
    of_document: Array  # -1 for a document without terms.


def commonest_first(terms: Terms) -> Terms:
    """The terms numbered by falling frequency, so that the used part of a table by term stays in cache.

    This uses up `terms.batches`.
    """
    order, numbers = np.argsort(-terms.df, kind="stable"), np.empty(len(terms.df), np.int32)
    numbers[order] = np.arange(len(order))
    batches = [batch._replace(rest=batch.rest._replace(terms=numbers[batch.rest.terms])) for batch in terms.batches]
    readable, terms.batches = replace(terms.readable, terms=numbers[terms.readable.terms]), []
    return replace(terms, batches=batches, stems=terms.stems.take(order), df=terms.df[order], readable=readable)


def gather_texts(terms: Terms, is_target: Array, run: Run) -> Texts:
    """This uses up `terms.batches`."""
    with run.stage("copies"):
        batches, terms.batches = terms.batches, []
        starts = bounds_of([len(batch.tokens) + how_many(np.diff(batch.rest.bounds)) for batch in batches]).tolist()
        run.memory.require(4 * starts[-1] + 80 * len(is_target), "the texts")
        flat = np.empty(starts[-1], np.uint32)
        spans, hashes = np.zeros((len(is_target), 2), np.int64), np.zeros(len(is_target), np.uint64)
        placed = ((batches.pop(0), start) for start in starts[:-1])
        list(run.workers.map(lambda one: _lay_out(one[0].load(), flat, one[1], spans, hashes), placed))
        of_document, firsts = number_alike(flat, spans, hashes, np.flatnonzero(spans[:, 1] > spans[:, 0]))
        has_text, count = of_document >= 0, len(firsts)
        copies, targets = (np.bincount(of_document[kept], minlength=count) for kept in (has_text, has_text & is_target))
    return Texts(flat, spans[firsts], copies.astype(np.int32), targets.astype(np.int32), of_document)


@kernel
def _lay_out(batch: TermBatch, flat: Array, written: int, spans: Array, hashes: Array) -> None:
    for record, document in enumerate(batch.documents):
        start, state = written, unsigned(0)
        for field in range(record * FIELDS, (record + 1) * FIELDS):
            for token in batch.tokens[batch.bounds[field] : batch.bounds[field + 1]]:
                flat[unsigned(written)] = term = batch.terms[token] + 1
                state = (state ^ state >> unsigned(32)) * GOLDEN + unsigned(term)
                written += 1
            if batch.bounds[field + 1] > batch.bounds[field]:
                flat[written] = 0
                state = mix(state)
                written += 1
        if written > start:
            spans[document, 0], spans[document, 1], hashes[document] = start, written, state
