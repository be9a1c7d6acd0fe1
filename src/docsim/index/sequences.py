"""Documents as stored: their terms in order, with a zero after each field.

A token is `(term + 1) << 1`, plus one for a word that is too short to be in a phrase.
"""

import numpy as np

from docsim.corpus.word_forms import TermBatch
from docsim.index.lexicon import Lexicon
from docsim.records import FIELDS
from docsim.runtime import Array, Ragged, kernel, unsigned
from docsim.runtime.hashing import mix
from docsim.runtime.keys import first_of, pair, second_of


def encode(marked: TermBatch, numbers: Array) -> Ragged:
    """The tokens of a batch that was made with `mark_short`."""
    codes = ((numbers[marked.terms >> 1] + 1) << 1 | marked.terms & 1).astype(np.uint32)
    tokens = np.insert(codes.take(marked.tokens), marked.bounds[1:], 0)
    return Ragged.of(tokens, np.diff(marked.bounds[::FIELDS]) + FIELDS)


def terms_of(tokens: Array) -> Array:
    """Each token's term, or -1 at the end of a field."""
    return (tokens >> 1).astype(np.int64) - 1


def as_batch(tokens: Array, lexicon: Lexicon) -> tuple[TermBatch, Array]:
    """A batch with terms and documents of its own, numbered from 0, and the index's number for each of those terms."""
    count = len(tokens) - int(np.count_nonzero(tokens))
    keys, bounds = np.empty(len(tokens) - count, np.int64), np.zeros(count + 1, np.int64)
    terms, sizes = np.empty_like(keys), np.zeros(count // FIELDS, np.int32)
    _rank_tokens(tokens, lexicon.ranks, keys, terms, bounds, sizes)
    keys.sort()
    local, numbers = np.empty(len(keys), np.uint32), np.empty_like(keys)
    count = _number_sorted(keys, terms, local, numbers)
    # A document's tokens stand in for its distinct terms, of which only an upper bound is needed.
    batch = TermBatch(local, bounds, np.arange(count, dtype=np.int32), np.arange(len(sizes), dtype=np.int32), sizes)
    return batch, numbers[:count]


def as_hashes(tokens: Ragged, lexicon: Lexicon) -> Ragged:
    """The stem hashes of the terms that make phrases, with a zero after each field."""
    is_kept = tokens.values & 1 == 0
    terms = terms_of(tokens.values[is_kept])
    hashes = np.where(terms >= 0, lexicon.hashes[terms], np.uint64(0)) if len(lexicon) else np.zeros(len(terms), "u8")
    return Ragged(hashes, tokens.bounds - np.searchsorted(np.flatnonzero(~is_kept), tokens.bounds))


def set_hashes(batch: TermBatch, numbers: Array) -> Array:
    """For each record, a hash of its set of terms. `numbers` has the index's number for each term."""
    hashes = np.empty(len(batch.documents), np.uint64)
    last_seen = np.full(len(batch.terms), -1, np.int32)
    _hash_sets(batch.tokens, batch.bounds[::FIELDS].copy(), numbers[batch.terms], last_seen, hashes)
    return hashes


@kernel
def _rank_tokens(tokens: Array, ranks: Array, keys: Array, terms: Array, bounds: Array, sizes: Array) -> None:
    """A key is `pair(rank, place)`. A term that the index lacks ranks after all that it has."""
    place = field = 0
    for token in tokens:
        if token:
            terms[place] = term = (token >> 1) - 1
            keys[place] = pair(ranks[term] if term < len(ranks) else term, place)
            place += 1
        else:
            bounds[field + 1] = place
            sizes[field // FIELDS] += place - bounds[field]
            field += 1


@kernel
def _number_sorted(keys: Array, terms: Array, local: Array, numbers: Array) -> int:
    count, previous = 0, -1
    for key in keys:
        count += first_of(key) != previous
        previous, place = first_of(key), second_of(key)
        local[place], numbers[count - 1] = count - 1, terms[place]
    return count


@kernel
def _hash_sets(tokens: Array, bounds: Array, numbers: Array, last_seen: Array, hashes: Array) -> None:
    for record in range(len(hashes)):
        total = unsigned(0)
        for term in tokens[bounds[record] : bounds[record + 1]]:
            total += mix(unsigned(numbers[term] + 1)) * unsigned(last_seen[term] != record)
            last_seen[term] = record
        hashes[record] = total
