"""Rewrites a collection's tokens through a table. A *form* is a spelling in one language: it has one term."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from docsim.corpus.tokens import SpillableTokens, hold_tokens
from docsim.records import FIELDS
from docsim.runtime import Array, Numbering, Run, kernel, ranges, unsigned
from docsim.runtime.keys import distinct, first_of, pair, second_of

_BATCHES_AT_ONCE = 64


class WordBatch(NamedTuple):
    """Some records as words, with their languages."""

    tokens: SpillableTokens  # Positions in `spellings`.
    bounds: Array  # FIELDS ranges of `tokens` per record.
    spellings: Array  # The collection's numbers for the batch's spellings.
    documents: Array  # Each record's document, or -1 for a repeat.
    languages: Array  # Each record's language.


class TermBatch(NamedTuple):
    """Some records as terms, in their order in the text. Numbering the terms within the batch keeps tables small."""

    tokens: Array  # Positions in `terms`.
    bounds: Array  # FIELDS ranges of `tokens` per record.
    terms: Array  # The batch's distinct terms, ascending.
    documents: Array  # Each record's document, or -1 for a repeat, which has no tokens.
    distinct: Array  # Each record's number of distinct terms.


class SpillableBatch(NamedTuple):
    """A TermBatch whose tokens may be on disk."""

    tokens: SpillableTokens
    rest: TermBatch

    def load(self) -> TermBatch:
        return self.rest._replace(tokens=self.tokens.load())


@dataclass
class _Use:
    """A batch's forms, as cells of a table with a row for each of its languages and a column for each spelling."""

    batch: WordBatch
    rows: Array  # Each record's row.
    shape: tuple[int, int]
    cells: Array
    forms: Array  # The form of each of `cells`.


class WordForms:
    """The forms that occur in a collection, ordered by language."""

    def __init__(self, batches: list[WordBatch], run: Run) -> None:
        self._run, workers = run, run.workers
        found = list(workers.map(_find_forms, batches))
        self._uses = [use for use, _ in found]
        keys = np.empty(0, np.int64)
        for start, stop in ranges(len(found), _BATCHES_AT_ONCE):
            keys = distinct(np.concatenate([keys, *(use.forms for use in self._uses[start:stop])]))
        self.languages, self.spellings = first_of(keys), second_of(keys)
        self.occurrences = np.zeros(len(keys), np.int64)
        numbered = workers.map(Numbering(keys).find, (use.forms for use in self._uses))
        for (use, counts), forms in zip(found, numbered, strict=True):
            use.forms = forms
            self.occurrences[use.forms] += counts

    def translate(self, terms: Array, df: Array, *, last: bool = False) -> Iterator[SpillableBatch]:
        """Yield the batches with `terms[form]` for each token (-1 drops it), and count their records into `df`.

        The `last` pass lets go of the words.
        """
        uses = (self._uses.pop() for _ in range(len(self._uses))) if last else self._uses
        for batch, batch_df in self._run.workers.map(lambda use: _translate_batch(use, terms, self._run), uses):
            df[batch.rest.terms] += batch_df
            yield batch


def renumber(kept: SpillableBatch, terms: Array, run: Run) -> tuple[SpillableBatch, Array]:
    """A copy with `terms[term]` for each term (-1 drops it), and the records that have each of the copy's terms."""
    batch, rows = kept.rest, np.zeros(len(kept.rest.documents), np.int64)
    words = WordBatch(kept.tokens, batch.bounds, batch.terms, batch.documents, rows)
    use = _Use(words, rows, (1, len(batch.terms)), np.arange(len(batch.terms)), batch.terms)
    return _translate_batch(use, terms, run)


def _find_forms(batch: WordBatch) -> tuple[_Use, Array]:
    languages, rows = np.unique(batch.languages, return_inverse=True)
    counts = np.zeros((len(languages), len(batch.spellings)), np.int32)
    _count_tokens(batch.tokens.load(), batch.bounds[::FIELDS].copy(), batch.documents, rows, counts)
    row, column = np.nonzero(counts)
    keys = pair(languages[row], batch.spellings[column])
    cells = (row * counts.shape[1] + column).astype(np.uint32)
    return _Use(batch, rows, counts.shape, cells, keys), counts[row, column]


def _translate_batch(use: _Use, terms: Array, run: Run) -> tuple[SpillableBatch, Array]:
    words, tokens = use.batch, use.batch.tokens.load()
    cell_terms = terms[use.forms]
    batch_terms, positions = np.unique(cell_terms[cell_terms >= 0], return_inverse=True)
    # Dropped words go to one spare term at the end, which spares the kernel a branch.
    table = np.full(use.shape, len(batch_terms), np.uint32)
    table.ravel()[use.cells[cell_terms >= 0]] = positions
    bounds, sizes = np.zeros_like(words.bounds), np.zeros(len(words.documents), np.int32)
    batch = TermBatch(tokens, bounds, batch_terms, words.documents, sizes)  # No term overtakes the word being read.
    df = np.zeros(len(batch_terms) + 1, np.int32)
    _translate(tokens, words.bounds, use.rows, table, np.full_like(df, -1), batch, df)
    kept = hold_tokens(tokens[: batch.bounds[-1]], len(batch_terms), run.memory)
    return SpillableBatch(kept, batch._replace(tokens=np.empty(0, np.uint32))), df[:-1]


@kernel
def _count_tokens(tokens: Array, bounds: Array, documents: Array, rows: Array, counts: Array) -> None:
    for record in range(len(documents)):
        if documents[record] >= 0:
            row = counts[rows[record]]
            for word in tokens[bounds[record] : bounds[record + 1]]:
                row[word] += 1


@kernel
def _translate(
    tokens: Array, bounds: Array, rows: Array, table: Array, last_seen: Array, batch: TermBatch, df: Array
) -> None:
    dropped = len(batch.terms)
    written = 0
    for record in range(len(rows)):
        row = table[rows[record]]
        last_seen[dropped] = record
        seen = 0
        for field in range(record * FIELDS, (record + 1) * FIELDS):
            if batch.documents[record] >= 0:
                for word in tokens[bounds[field] : bounds[field + 1]]:
                    term = row[word]
                    batch.tokens[unsigned(written)] = term
                    written += term != dropped
                    is_new = last_seen[term] != record
                    last_seen[term] = record
                    df[term] += is_new
                    seen += is_new
            batch.bounds[field + 1] = written
        batch.distinct[record] = seen
