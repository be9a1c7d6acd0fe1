"""The index's terms. A term keeps its number from one commit to the next, and new ones are appended."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from docsim.corpus.terms import Terms
from docsim.index.store.data_file import DataFile, FileWriter
from docsim.index.store.lookup import add_numbered
from docsim.records import TEXT
from docsim.runtime import Array, digest, number_sorted
from docsim.runtime.arrays import text_buffers
from docsim.runtime.jit import kernel, signed, unsigned
from docsim.runtime.keys import distinct, first_of, pair, second_of
from docsim.runtime.numbering import are_equal
from docsim.runtime.ragged import Ragged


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
        numbers = np.arange(len(stems))
        if self._lookup:
            _find_stems(Ragged(*text_buffers(stems)), digest(stems), *self._lookup, numbers)
        return numbers

    @cached_property
    def _lookup(self) -> tuple[Ragged, Ragged] | None:
        return (Ragged(*text_buffers(self.stems)), self.stored.whole_lists("stem_lookup")) if self.stored else None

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


@kernel
def _find_stems(asked: Ragged, hashes: Array, stems: Ragged, table: Ragged, numbers: Array) -> None:
    """As `find_numbers` and a comparison of the strings, in a tenth of the time that those take for one query."""
    following = count = len(stems.bounds) - 1
    for row in range(len(numbers)):
        bucket, numbers[row] = first_of(signed(hashes[row] >> unsigned(32)) * (len(table.bounds) - 1)), following
        start, size = asked.bounds[row], asked.bounds[row + 1] - asked.bounds[row]
        for key in table.values[table.bounds[bucket] : table.bounds[bucket + 1]]:
            term = second_of(signed(key))
            if (key ^ hashes[row]) >> unsigned(32) == 0 and term < count:
                at = stems.bounds[term]
                if stems.bounds[term + 1] - at == size and are_equal(asked.values, start, stems.values, at, size):
                    numbers[row] = term
        following += numbers[row] == following
