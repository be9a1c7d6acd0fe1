"""Texts as they travel between partitions: their stem hashes, and the documents that have them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.corpus.scanning import Corpus
from docsim.corpus.terms import find_terms
from docsim.overlap.candidates import Sides
from docsim.overlap.phrase_index import MIN_LETTERS
from docsim.overlap.texts import gather_texts
from docsim.runtime import Array, Ragged, digest, from_buffers, number_alike, ranges
from docsim.spark.documents import Documents, home_of
from docsim.spark.flow import Flow, Here, Step
from docsim.spark.messages import Letters, Mail

_TEXTS_AT_ONCE = 1 << 16


class Bundle(NamedTuple):
    """A row for each text."""

    sequences: Ragged  # Stem hashes, with a zero after each field.
    documents: Ragged  # Ascending.
    is_query: Ragged  # Beside each of those.
    is_target: Ragged
    counts: Ragged | None = None  # By place, as in `Searched`, once stock text is known.

    def sides(self) -> Sides:
        return Sides(*(side.sums(side.values) > 0 for side in (self.is_query, self.is_target)))

    def as_bytes(self) -> pa.Array:
        return from_buffers(self.sequences.values.view(np.uint8), 8 * self.sequences.bounds, pa.large_binary())


def distinct_texts(flow: Flow, documents: Documents) -> Step:
    """Each partition's Bundle. Copies meet in one partition, and are one text there."""
    analyser, firsts = documents.analyser, documents.firsts

    def deal(here: Here, corpus: Corpus) -> Letters[Bundle]:
        catalogue, terms = corpus.catalogue, find_terms(corpus, analyser, here.run, min_letters=MIN_LETTERS)
        texts = gather_texts(terms, catalogue.is_target, here.run)
        hash_of = np.append(np.uint64(0), digest(terms.stems))
        here.run.counts["documents"], members = terms.documents, Ragged.group(texts.of_document)
        for start, stop in ranges(members.rows, _TEXTS_AT_ONCE) or [(0, 0)]:
            flat = Ragged.gather(texts.terms, *texts.spans[start:stop].T)
            own, bounds = members.take(np.arange(start, stop))
            columns = own + int(firsts[here.number]), catalogue.is_query[own], catalogue.is_target[own]
            documents, is_query, is_target = (Ragged(column, bounds) for column in columns)
            some = Bundle(Ragged(hash_of[flat.values], flat.bounds), documents, is_query, is_target)
            yield from here.by_hash(some, digest(some.as_bytes()))

    def merge(_: Here, mail: Mail[Bundle]) -> Bundle:
        every = mail.all()
        sequences, order = every.sequences, np.arange(every.sequences.rows)
        numbers, leading = number_alike(sequences.values, sequences.spans, digest(every.as_bytes()), order)
        places, bounds = Ragged.group(numbers[every.documents.owners])  # The senders' documents ascend, as they do.
        columns = (Ragged(one.values[places], bounds) for one in (every.documents, every.is_query, every.is_target))
        return Bundle._make([sequences.take(leading), *columns, None])

    return flow.keep("texts", merge, flow.exchange(deal, documents.corpora))


def fetch_fields(flow: Flow, documents: Documents, wanted: Step, names: Sequence[str]) -> Step:
    """Mail with these fields and the id of each partition's `wanted.documents`, which ascend."""
    firsts = documents.firsts

    def ask(here: Here, own: Any) -> Letters[Array]:
        return here.scatter(own.documents, home_of(firsts, own.documents))

    def answer(here: Here, corpus: Corpus, mail: Mail[Array]) -> Letters[pa.Table]:
        senders, asked = mail.senders(), mail.all() - firsts[here.number]
        records = corpus.fields.take(names, asked).append_column("id", corpus.catalogue.ids.take(asked))
        return here.scatter(records, senders)

    return flow.exchange(answer, documents.corpora, flow.exchange(ask, wanted))
