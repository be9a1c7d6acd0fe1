"""Turns words into terms. Each distinct word is folded, checked and stemmed once."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.corpus.scanning import Corpus
from docsim.corpus.word_forms import SpillableBatch, WordBatch, WordForms, renumber
from docsim.records import FIELDS
from docsim.runtime import Array, Run, as_mask, how_many, number_sorted, ranges, rewrite
from docsim.runtime.keys import pair
from docsim.runtime.numbering import number_strings
from docsim.text import detection
from docsim.text.analyser import Analyser
from docsim.text.folding import fold_spellings
from docsim.text.languages import LANGUAGES, stem

# Given the words, their document frequencies and the number of records that have a word, says which to keep.
WordFilter = Callable[[pa.Array, Array, int], Array]
_BYTES_PER_SPELLING = 40  # For each batch that has it.
_BYTES_PER_DISTINCT = 210  # No fewer are distinct than the largest batch has, which tells for a very long record.
_WORDS_AT_ONCE = 1 << 16  # They become Python strings.


@dataclass
class Readable:
    """Each spelling in use, its term and its count."""

    spellings: pa.Array
    terms: Array
    occurrences: Array

    def __call__(self) -> pa.Array:
        """Each term's commonest spelling."""
        most = np.zeros(self.terms.max(initial=0) + 1, np.int64)
        np.maximum.at(most, self.terms, self.occurrences)
        rows = np.flatnonzero(self.occurrences == most[self.terms])
        order = rows[np.argsort(pair(self.terms[rows], number_sorted(self.spellings.take(rows))[0]))]
        best = self.spellings.take(order[np.diff(self.terms[order], prepend=-1) > 0])
        return rewrite(
            best, ~as_mask(pc.string_is_ascii(best)), lambda word: unicodedata.normalize("NFKC", word).lower()
        )


@dataclass
class Terms:
    """A collection as terms, which are numbered in code point order."""

    batches: list[SpillableBatch]
    stems: pa.Array
    df: Array  # Per term: the documents that have it.
    documents: int  # Those that have a term, before any WordFilter.
    readable: Readable
    languages: Array  # Of each document, as a position in LANGUAGES.


def find_terms(
    corpus: Corpus,
    analyser: Analyser,
    run: Run,
    keep_words: WordFilter | None = None,
    *,
    min_letters: int = 1,
    mark_short: bool = False,
) -> Terms:
    """Drop stop words and stem, by each record's language. This uses up `corpus.words`.

    With `mark_short`, words under `min_letters` stay. A term's number is then doubled, and is one more for those.
    """
    with run.stage("terms"):
        spellings, folded, forms, languages = _word_forms(corpus, analyser, run)
        words = folded.take(forms.spellings)
        kept = np.ones(len(words), bool)
        for language, span in _by_language(forms.languages):
            kept[span] = ~analyser.are_stop_words(words[span], language)
        is_long = (pc.utf8_length(folded).to_numpy() >= min_letters) | as_mask(pc.utf8_is_digit(folded))
        kept &= is_long[forms.spellings] | mark_short

        documents = None
        if keep_words:
            numbers, distinct_words = number_sorted(words)
            word_df = np.zeros(len(distinct_words), np.int64)
            as_words = forms.translate(np.where(kept, numbers, -1), word_df)
            documents = sum(how_many(batch.rest.distinct) for batch in as_words)
            kept &= keep_words(distinct_words, word_df, documents)[numbers]

        words = words.filter(kept)
        stemmed = [
            _in_slices(partial(stem, language=language), words[span])
            for language, span in _by_language(forms.languages[kept])
        ]
        terms = np.full(len(kept), -1, np.int32)
        terms[kept], stems = number_sorted(pa.concat_arrays([words[:0], *stemmed]))
        df = np.zeros(len(stems) << mark_short, np.int64)
        table = 2 * terms + ~is_long[forms.spellings] if mark_short else terms
        batches = list(forms.translate(table, df, last=True))
        if documents is None:
            documents = sum(how_many(batch.rest.distinct) for batch in batches)
        run.no_part["no_terms"] += len(corpus.catalogue) - corpus.without_text - documents

    readable = Readable(spellings.take(forms.spellings[kept]), terms[kept], forms.occurrences[kept])
    return Terms(batches, stems, df, documents, readable, languages)


def merge_terms(terms: Terms, numbers: Array, run: Run) -> Terms:
    """The same collection with `numbers[term]` for each term. -1 drops it."""
    df, batches = np.zeros(len(terms.stems), np.int64), []
    for batch, batch_df in run.workers.map(lambda batch: renumber(batch, numbers, run), terms.batches):
        df[batch.rest.terms] += batch_df
        batches.append(batch)
    return replace(terms, batches=batches, df=df, documents=sum(how_many(batch.rest.distinct) for batch in batches))


def language_evidence(corpus: Corpus, analyser: Analyser, run: Run) -> list[detection.Evidence]:
    """What a part of a collection adds to the choice of its main language."""
    _, folded, batches = _word_batches(corpus, analyser, run)
    return _weigh_languages(batches, folded, analyser, run)


def _word_forms(corpus: Corpus, analyser: Analyser, run: Run) -> tuple[pa.Array, pa.Array, WordForms, Array]:
    """The collection's distinct spellings, their folded forms, its forms, and each document's language."""
    spellings, folded, batches = _word_batches(corpus, analyser, run)
    corpus.words = []
    if analyser.language is None:
        evidence = _weigh_languages(batches, folded, analyser, run)
        main = detection.main_language(evidence) if analyser.main_language is None else analyser.main_language
        run.details["main_language"] = LANGUAGES[main]
        for batch, found in zip(batches, evidence, strict=True):
            batch.languages[:] = detection.record_languages(found, main)
    languages = np.zeros(len(corpus.catalogue), np.uint8)
    for batch in batches:
        languages[batch.documents[batch.documents >= 0]] = batch.languages[batch.documents >= 0]
    used = np.bincount(languages)
    run.details["languages"] = {LANGUAGES[number]: int(used[number]) for number in np.flatnonzero(used)}
    return spellings, folded, WordForms(batches, run), languages


def _word_batches(corpus: Corpus, analyser: Analyser, run: Run) -> tuple[pa.Array, pa.Array, list[WordBatch]]:
    scanned = corpus.words
    sizes = [len(words.spellings) for words in scanned]
    run.memory.require(_BYTES_PER_SPELLING * sum(sizes) + _BYTES_PER_DISTINCT * max(sizes, default=0), "the words")
    numbering, spellings = number_strings([words.spellings for words in scanned], run.workers)
    folded = _in_slices(fold_spellings, spellings)
    batches = [
        WordBatch(words.tokens, words.bounds, numbers, documents, np.full(len(documents), analyser.language or 0))
        for words, numbers, documents in zip(scanned, numbering, corpus.catalogue.numbers, strict=False)
    ]
    return spellings, folded, batches


def _weigh_languages(
    batches: list[WordBatch], folded: pa.Array, analyser: Analyser, run: Run
) -> list[detection.Evidence]:
    masks = analyser.detector.languages_of(folded)

    def weigh(batch: WordBatch) -> detection.Evidence:
        record_bounds = batch.bounds[::FIELDS].copy()
        return detection.weigh_evidence(
            batch.tokens.load(), record_bounds, batch.documents >= 0, masks[batch.spellings]
        )

    return list(run.workers.map(weigh, batches))


def _in_slices(change: Callable[[pa.Array], pa.Array], words: pa.Array) -> pa.Array:
    slices = (change(words[start:stop]) for start, stop in ranges(len(words), _WORDS_AT_ONCE))
    return pa.concat_arrays([words[:0], *slices])


def _by_language(languages: Array) -> Iterator[tuple[str, slice]]:
    bounds = np.searchsorted(languages, np.arange(len(LANGUAGES) + 1)).tolist()
    for language, start, stop in zip(LANGUAGES, bounds, bounds[1:], strict=False):
        if start < stop:
            yield language, slice(start, stop)
