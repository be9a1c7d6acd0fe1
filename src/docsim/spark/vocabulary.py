"""Terms, and their frequencies over all partitions. Each has one partition that adds it up, so none has them all."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.corpus.catalogue import Catalogue
from docsim.corpus.scanning import Corpus
from docsim.corpus.terms import Terms, find_terms
from docsim.linking.weighting import openaire_word_filter
from docsim.runtime import Array, Run, digest, number_sorted
from docsim.settings import LinkSettings
from docsim.spark.documents import Documents
from docsim.spark.flow import Flow, Here, Step
from docsim.spark.messages import Letters, Mail, take


class PartitionTerms(NamedTuple):
    terms: Terms  # With the partition's own frequencies.
    catalogue: Catalogue


class _Counts(NamedTuple):
    rows: Array  # Among the sender's strings.
    strings: pa.Array
    df: Array


class Totals(NamedTuple):
    rows: Array
    df: Array  # In the whole collection.
    numbers: Array  # The same in every partition.


def in_own_order(mail: Mail[Totals]) -> Totals:
    return take(totals := mail.all(), np.argsort(totals.rows))


def count_terms(flow: Flow, documents: Documents, settings: LinkSettings) -> tuple[Step, Step, int]:
    """Each partition's PartitionTerms, mail with their Totals, and the number of documents that have a term."""
    analyser, word_totals, with_words = documents.analyser, [], 0

    def count_words(here: Here, corpus: Corpus) -> tuple[pa.Array, Array]:
        def look(words: pa.Array, df: Array, count: int) -> Array:
            seen.append((words, df))
            here.report = count
            return np.zeros(len(df), bool)

        seen: list[tuple[pa.Array, Array]] = []
        find_terms(corpus, analyser, Run(1), look)
        return seen[0]

    def count(here: Here, corpus: Corpus, *mail: Mail[Totals]) -> PartitionTerms:
        def keep_words(words: pa.Array, *_: object) -> Array:
            return openaire_word_filter(settings, words, in_own_order(*mail).df, with_words)

        terms = find_terms(corpus, analyser, here.run, keep_words if settings.preset else None)
        here.report = terms.documents
        return PartitionTerms(terms, corpus.catalogue)

    if settings.preset:  # Its frequency cuts apply to words.
        words = flow.keep("words", count_words, documents.corpora)
        word_totals, with_words = [_add_up(flow, words, lambda own: own)], sum(flow.reports(words))
    terms = flow.keep("terms", count, documents.corpora, *word_totals)
    return terms, _add_up(flow, terms, lambda own: (own.terms.stems, own.terms.df)), sum(flow.reports(terms))


def _add_up(flow: Flow, counted: Step, strings_and_df: Callable[[Any], tuple[pa.Array, Array]]) -> Step:
    def tell(here: Here, own: Any) -> Letters[_Counts]:
        strings, df = strings_and_df(own)
        return here.by_hash(_Counts(np.arange(len(df), dtype=np.int32), strings, df.astype(np.int32)), digest(strings))

    def add(here: Here, mail: Mail[_Counts]) -> Letters[Totals]:
        senders, told = mail.senders(), mail.all()
        positions = number_sorted(told.strings)[0]
        df = np.bincount(positions, told.df).astype(np.int64)
        # Partitions are alike, so taking turns numbers all strings nearly from the commonest to the rarest.
        numbers = np.argsort(np.argsort(-df, kind="stable")) * here.partitions + here.number
        return here.scatter(Totals(told.rows, df[positions], numbers[positions]), senders)

    return flow.exchange(add, flow.exchange(tell, counted))
