"""Texts as they travel between partitions: their stem hashes, and the documents that have them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.corpus.scanning import Corpus
from docsim.corpus.terms import find_terms
from docsim.overlap.candidates import Sides
from docsim.overlap.phrase_index import MIN_LETTERS
from docsim.overlap.texts import gather_texts
from docsim.runtime.arrays import bounds_of, from_buffers
from docsim.runtime.hashing import digest
from docsim.runtime.jit import Array
from docsim.runtime.ragged import gather
from docsim.runtime.workers import ranges
from docsim.spark.documents import Documents
from docsim.spark.flow import Flow, Here, Mail, Step, by_partition, partition_of

IS_QUERY, IS_TARGET = 1, 2
_TEXTS_AT_ONCE = 1 << 16


class Bundle(NamedTuple):
    sequence: Array  # Stem hashes, with a zero after each field.
    bounds: Array
    members: Array  # For each text in turn: `document << 2`, plus IS_QUERY and IS_TARGET, ascending.
    member_bounds: Array
    counts: Array  # By place, as in `Runs`. Empty until stock text is known.

    @property
    def size(self) -> int:
        return len(self.bounds) - 1

    @property
    def spans(self) -> Array:
        return np.column_stack([self.bounds[:-1], self.bounds[1:]])

    def having(self, flag: int) -> Array:
        """For each text, its documents with this flag."""
        return np.diff(bounds_of(self.members & flag > 0)[self.member_bounds])

    def sides(self) -> Sides:
        return Sides(self.having(IS_QUERY) > 0, self.having(IS_TARGET) > 0)

    def take(self, texts: Array) -> "Bundle":
        places = self.bounds[texts], self.bounds[texts + 1]
        members = gather(self.members, self.member_bounds[texts], self.member_bounds[texts + 1])
        counts = gather(self.counts, *places)[0] if len(self.counts) else self.counts
        return Bundle(*gather(self.sequence, *places), *members, counts)

    def pieces(self, places: int) -> Iterator[tuple[int, Array, Array]]:
        """Yield a first text, and the sequence and bounds of it and those that follow, about `places` at a time."""
        cuts = np.unique([*np.searchsorted(self.bounds, np.arange(0, self.bounds[-1], places)), self.size]).tolist()
        for first, last in pairwise(cuts):
            bounds = self.bounds[first : last + 1]
            yield first, self.sequence[bounds[0] : bounds[-1]], bounds - bounds[0]

    def as_bytes(self) -> pa.Array:
        return from_buffers(self.sequence.view(np.uint8), 8 * self.bounds, pa.large_binary())


def join_bundles(bundles: Sequence[Bundle]) -> Bundle:
    def joined(dtype: Any, parts: Iterator[Array]) -> Array:
        return np.concatenate([np.empty(0, dtype), *parts])

    return Bundle(
        joined(np.uint64, (bundle.sequence for bundle in bundles)),
        bounds_of(joined(np.int64, (np.diff(bundle.bounds) for bundle in bundles))),
        joined(np.int64, (bundle.members for bundle in bundles)),
        bounds_of(joined(np.int64, (np.diff(bundle.member_bounds) for bundle in bundles))),
        joined(np.uint8, (bundle.counts for bundle in bundles)),
    )


def distinct_texts(flow: Flow, documents: Documents) -> Step:
    """Each partition's Bundle. Copies meet in one partition, and are one text there."""
    analyser, firsts = documents.analyser, documents.firsts

    def deal(here: Here, corpus: Corpus) -> Mail:
        catalogue, terms = corpus.catalogue, find_terms(corpus, analyser, here.run, min_letters=MIN_LETTERS)
        texts, hash_of = (
            gather_texts(terms, catalogue.is_target, here.run),
            np.append(np.uint64(0), digest(terms.stems)),
        )
        here.run.counts["documents"] = terms.documents
        members = np.flatnonzero(texts.of_document >= 0)
        members = members[np.argsort(texts.of_document[members], kind="stable")]
        flags = catalogue.is_query[members] * IS_QUERY + catalogue.is_target[members] * IS_TARGET
        members, member_bounds = (members + firsts[here.number]) << 2 | flags, bounds_of(texts.copies)
        for start, stop in ranges(len(texts.spans), _TEXTS_AT_ONCE):
            flat, bounds = gather(texts.terms, *texts.spans[start:stop].T)
            some = Bundle(hash_of[flat], bounds, members, member_bounds[start : stop + 1], np.empty(0, np.uint8))
            for home, rows in by_partition(partition_of(digest(some.as_bytes()), len(firsts) - 1)):
                yield home, some.take(rows)

    def merge(_: Here, mail: list[tuple[int, Bundle]]) -> Bundle:
        everything = join_bundles([bundle for _, bundle in mail])
        mail.clear()
        numbers = everything.as_bytes().dictionary_encode().indices.to_numpy()
        owners = numbers.repeat(np.diff(everything.member_bounds))
        distinct = everything.take(np.unique(numbers, return_index=True)[1])
        members = everything.members[np.lexsort((everything.members, owners))]
        return distinct._replace(members=members, member_bounds=bounds_of(np.bincount(owners)))

    return flow.keep("texts", merge, flow.send(deal, documents.corpora))
