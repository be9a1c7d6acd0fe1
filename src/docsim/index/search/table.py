"""Writes what a search reads: for each word the documents that have it in a title, a name or the year, and two lookups.

A posting is `document << 8 | place << 5 | hint`. The hint stands for the first letter of a neighbouring word, which
tells a phrase from scattered words, and `J. Smith` from any other Smith, without reading a record.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docsim.index.search.words import run_together, split_folded
from docsim.index.store.data_file import FileWriter
from docsim.index.store.derived import Derived
from docsim.index.store.lookup import add_keys, tagged
from docsim.reading.fields.metadata import dois
from docsim.records import TEXT
from docsim.runtime import Array, Ragged, Run, Spillable, as_mask, bounds_of, digest, number_sorted, rewrite
from docsim.runtime.keys import distinct
from docsim.runtime.numbering import number_strings

DETAIL_BITS, HINT_BITS = 8, 5
# A place is a word's position in the title, or one of these. The year counts as a later name.
LATER, FIRST_AUTHOR, NAME = 5, 6, 7
NO_HINT = 0  # Of a title's last word, and of a name of one word.
DOI = r"(?i:\b|doi)10\.\d[\d.]*(?:/|%2[fF])"
_BYTES_PER_POSTING = 24  # While they are sorted.


class _Part(NamedTuple):
    """Of one batch of records."""

    spellings: pa.Array
    counts: Array  # Of each spelling.
    tokens: Spillable  # A spelling's position, and `row << 8 | place << 5 | hint`.
    title_sizes: Array
    titles: Array  # Keys that lead to rows.
    dois: Array


def hints_of(words: pa.Array) -> Array:
    """From 1 to 31, and different for neighbouring letters of an alphabet."""
    initials = pc.utf8_slice_codeunits(words, 0, 1).dictionary_encode()
    return np.array(list(map(hint_of, initials.dictionary.to_pylist())), np.uint8)[initials.indices.to_numpy()]


def hint_of(word: str) -> int:
    return ord(word[0]) % 31 + 1


def dois_among(ids: pa.Array) -> pa.Array:
    """Null for an id that is no DOI."""
    is_doi = pc.and_(pc.match_substring_regex(ids, DOI), pc.match_substring_regex(ids, r"(?i)^10\.|doi"))
    if not pc.any(is_doi).as_py():
        return pa.nulls(len(ids), TEXT)
    return dois(pc.if_else(is_doi, ids, pa.scalar(None, TEXT)))


def _gather(records: pa.RecordBatch, run: Run) -> _Part:
    count, authors = len(records), records["authors"]
    years, of_record = records["year"].cast(TEXT), pc.list_parent_indices(authors).to_numpy()
    texts = pa.concat_arrays([records["title"], _given_first(authors.flatten()), years])
    rows = np.concatenate([np.arange(count), of_record, np.arange(count)])
    words = split_folded(texts)
    lists, end = Ragged(words.tokens, words.bounds), words.bounds[count]
    owners, hints = lists.owners, hints_of(words.spellings)[words.tokens]
    positions = np.arange(len(owners)) - words.bounds[owners]

    # A word's hint is the next word. Only in a name, the later words have the first: the given name, or its initial.
    details = np.roll(hints, -1)
    details[words.bounds[1:][lists.sizes > 0] - 1] = NO_HINT
    details[end:] = np.where(positions[end:] > 0, hints[words.bounds[owners[end:]]], details[end:])
    details[:end] |= np.minimum(positions[:end], LATER).astype(np.uint8) << HINT_BITS
    is_first = np.append(np.diff(of_record, prepend=-1) > 0, np.zeros(count, bool))
    details[end:] |= (np.where(is_first, FIRST_AUTHOR, NAME).astype(np.uint8) << HINT_BITS)[owners[end:] - count]
    tokens = np.column_stack([words.tokens, (rows[owners] << DETAIL_BITS | details).astype(np.uint32)])
    is_initial = (pc.binary_length(words.spellings).to_numpy() == 1)[words.tokens[end:]]
    if is_initial.any():
        tokens = np.delete(tokens, end + np.flatnonzero(is_initial), axis=0)

    sizes, own = lists.sizes[:count], words._replace(tokens=words.tokens[:end], bounds=words.bounds[: count + 1])
    return _Part(
        spellings=words.spellings,
        counts=np.bincount(tokens[:, 0], minlength=len(words.spellings)).astype(np.int32),
        tokens=run.memory.hold(tokens),
        title_sizes=np.minimum(sizes, 255).astype(np.uint8),
        titles=tagged(digest(run_together(own)), np.arange(count))[sizes > 0],
        dois=np.concatenate([_keys(records["doi"]), _keys(dois_among(records["id"]))]),
    )


def _given_first(names: pa.Array) -> pa.Array:
    """`van Vugt, M.` as `M. van Vugt`. A family name of one word gets the right hint in either order."""
    is_long = as_mask(pc.match_substring_regex(names, r"^[^,]*[ '’‐-][^,]+,"))
    return rewrite(names, is_long, lambda name: " ".join(reversed(name.split(",", 1))))


def _keys(strings: pa.Array) -> Array:
    return tagged(digest(strings), np.arange(len(strings)))[as_mask(strings.is_valid())]


def _write(writer: FileWriter, parts: list[_Part], rows: Array, run: Run) -> None:
    firsts = bounds_of([len(part.title_sizes) for part in parts])
    documents = np.full(firsts[-1], -1)  # By row. A record that was read twice has only one.
    documents[rows] = np.arange(len(rows))
    by_part = [documents[start:stop] for start, stop in pairwise(firsts)]
    writer.add("title_sizes", np.concatenate([np.empty(0, np.uint8), *(part.title_sizes for part in parts)])[rows])
    _write_lookup(writer, "title_lookup", [part.titles for part in parts], by_part)
    _write_lookup(writer, "doi_lookup", [part.dois for part in parts], by_part)
    _write_postings(writer, parts, by_part, len(rows), run)


def _write_lookup(writer: FileWriter, name: str, parts: list[Array], by_part: list[Array]) -> None:
    renumbered = [np.empty(0, np.uint64)]
    for keys, documents in zip(parts, by_part, strict=True):
        own = documents[keys.astype(np.uint32)]
        renumbered.append(tagged(keys[own >= 0], own[own >= 0]))
    keys = distinct(np.concatenate(renumbered))
    add_keys(writer, name, [keys], len(keys))


def _write_postings(writer: FileWriter, parts: list[_Part], by_part: list[Array], count: int, run: Run) -> None:
    positions, spellings = number_strings([part.spellings for part in parts], run.workers)
    ranks, words = number_sorted(spellings)
    writer.add_strings("search_words", [words])
    numbers = ranks[np.concatenate([np.empty(0, np.int32), *positions])].astype(np.int64)
    bounds = bounds_of(np.bincount(numbers, np.concatenate([[], *(part.counts for part in parts)])).astype(np.int64))
    word_numbers = np.split(numbers, bounds_of([len(part.spellings) for part in parts])[1:-1])
    bits = max(count.bit_length() + DETAIL_BITS, 32)

    def keys_of(part: int, first: int, last: int) -> Array:
        tokens = parts[part].tokens.load()
        own, documents = word_numbers[part][tokens[:, 0]], by_part[part][tokens[:, 1] >> DETAIL_BITS]
        keys = own << bits | documents << DETAIL_BITS | tokens[:, 1].astype(np.uint8)
        return keys[(own >= first) & (own < last) & (documents >= 0)]

    needed = _BYTES_PER_POSTING * int(bounds[-1])
    most = max(run.memory.room(needed / 16, needed, "the words of the titles") // _BYTES_PER_POSTING, 1)
    cuts = np.unique([*np.searchsorted(bounds, np.arange(0, bounds[-1], most)), 0, len(words)]).tolist()
    with writer.ragged("search_postings", np.uint32 if bits == 32 else np.int64) as append:
        for first, last in pairwise(cuts):
            keys = np.concatenate([keys_of(part, first, last) for part in range(len(parts))])
            keys.sort()
            starts = np.searchsorted(keys, np.arange(first, last + 1) << bits)
            keys &= (1 << bits) - 1
            append(Ragged(keys, starts))


TABLE = Derived("search_postings", _gather, _write)
