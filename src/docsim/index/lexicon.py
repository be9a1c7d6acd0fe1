"""The index's terms. A term keeps its number from one commit to the next, and new ones are appended."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.corpus.terms import Terms
from docsim.index.store.data_file import DataFile, FileWriter
from docsim.index.store.lookup import add_numbered, find_numbers
from docsim.records import TEXT
from docsim.runtime import Array, as_mask, digest, number_sorted
from docsim.runtime.keys import distinct, first_of, pair, second_of


@dataclass(frozen=True)
class Lexicon:
    stems: pa.Array
    words: pa.Array  # Each term's commonest spelling when it came in.
    df: Array  # The documents that have it, less the removed ones.
    ranks: Array  # Its place in code point order.
    documents: int  # Those that have a term.
    stored: DataFile | None = None  # Where the stems can be looked up.

    @staticmethod
    def empty() -> "Lexicon":
        return Lexicon(pa.array([], TEXT), pa.array([], TEXT), np.empty(0, np.int64), np.empty(0, np.int32), 0)

    @staticmethod
    def read(state: DataFile, documents: int) -> "Lexicon":
        stems, words = state.strings("stems"), state.strings("words")
        return Lexicon(stems, words, state.whole("df"), state.whole("ranks"), documents, state)

    def write(self, state: FileWriter) -> None:
        state.add_strings("stems", [self.stems])
        state.add_strings("words", [self.words])
        state.add("df", self.df, np.int64)
        state.add("ranks", self.ranks, np.int32)
        add_numbered(state, "stem_lookup", self.hashes)

    def __len__(self) -> int:
        return len(self.stems)

    @cached_property
    def hashes(self) -> Array:
        return digest(self.stems)

    def numbers(self, stems: pa.Array) -> Array:
        """The number of each of these distinct stems. The unknown ones get the next free numbers."""
        numbers = np.full(len(stems), -1)
        if self.stored:
            asked, found = find_numbers(self.stored, "stem_lookup", digest(stems))
            is_it = as_mask(pc.equal(self.stems.take(found), stems.take(asked)))
            numbers[asked[is_it]] = found[is_it]
        unknown = np.flatnonzero(numbers < 0)
        numbers[unknown] = len(self) + np.arange(len(unknown))
        return numbers

    def with_terms(self, terms: Terms, numbers: Array) -> "Lexicon":
        """With the documents of `terms`, whose stems have these `numbers`."""
        is_new = numbers >= len(self)
        stems = pa.concat_arrays([self.stems, terms.stems.filter(is_new)])
        words = pa.concat_arrays([self.words, terms.readable().filter(is_new)])
        df = np.append(self.df, np.zeros(len(stems) - len(self), np.int64))
        df[numbers] += terms.df
        ranks = number_sorted(stems)[0] if is_new.any() else self.ranks
        return Lexicon(stems, words, df, ranks, self.documents + terms.documents)

    def without(self, terms: Array, documents: Array) -> "Lexicon":
        """Without the documents that have these terms, each of which belongs to the document beside it."""
        pairs = distinct(pair(documents, terms))
        df = self.df - np.bincount(second_of(pairs), minlength=len(self))
        return replace(self, df=df, documents=self.documents - len(distinct(first_of(pairs))))
