"""Writes a *segment*: the documents of one build or one addition, and the lists that lead to them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from docsim.corpus.job import Job
from docsim.corpus.scanning import Corpus, read_corpus
from docsim.corpus.terms import Terms, find_terms, merge_terms
from docsim.corpus.word_forms import SpillableBatch
from docsim.index import postings, sequences
from docsim.index.filter_columns import FILTER_COLUMNS
from docsim.index.lexicon import Lexicon
from docsim.index.search.table import TABLE
from docsim.index.store.data_file import THREE_BYTES, FileWriter, narrowed
from docsim.index.store.derived import Derived
from docsim.index.store.lookup import add_keys, add_numbered, sorted_keys, tagged
from docsim.index.store.records import pack_records
from docsim.linking.postings import BY_NUMBER, post
from docsim.linking.weighting import weigh
from docsim.overlap.fingerprints import fingerprints
from docsim.overlap.phrase_index import MIN_LETTERS
from docsim.overlap.texts import Texts
from docsim.reading.fields.records import Records
from docsim.records import FIELDS
from docsim.runtime import Array, Needs, Ragged, Run, Spillable, bounds_of, digest, ranges
from docsim.runtime.keys import distinct, pair
from docsim.runtime.spill import SpillableLists
from docsim.settings import IndexSettings

_TEXTS_PER_TASK = 512
_NEEDS = Needs(250, 5.2, 16)
DERIVED: list[Derived] = [TABLE, FILTER_COLUMNS]


class Intake(NamedTuple):
    """A segment's records once they are read."""

    corpus: Corpus
    marked: Terms  # As `find_terms` gives them with `mark_short`.
    blocks: list[tuple[SpillableLists, Array]]  # As `pack_records` gives them.
    gathered: list[list[Any]]  # For each of DERIVED, unless the index is of a format without those.
    has_derived: bool  # False for formats 1 and 2, whose segments are written as they always were.


def take_in(batches: Iterable[Records], job: Job[Any], keep: Sequence[str], has_derived: bool = True) -> Intake:
    blocks, run, derived = [], job.run, DERIVED * has_derived
    gathered: list[list[Any]] = [[] for _ in derived]

    def pack(records: Records) -> tuple[Records, tuple[Ragged, Array], list[Any]]:
        return records, pack_records(records.table), [one.gather(records.table, run) for one in derived]

    def stored() -> Iterator[Records]:
        for records, (packed, rows), parts in run.workers.map(pack, batches):
            blocks.append((SpillableLists(run.memory.hold(packed.values), packed.bounds), rows))
            for own, part in zip(gathered, parts, strict=True):
                own.append(part)
            yield records

    corpus = read_corpus(stored(), job, list(dict.fromkeys(["title", *keep])), _NEEDS)
    marked = find_terms(corpus, job.analyser, run, min_letters=MIN_LETTERS, mark_short=True)
    return Intake(corpus, marked, blocks, gathered, has_derived)


def write_records(writer: FileWriter, intake: Intake, run: Run) -> None:
    """Store the records as read, and their ids and titles in the order of the ids. This uses up the blocks."""
    catalogue, writer.has_narrow_bounds = intake.corpus.catalogue, intake.has_derived
    with run.stage("store records"):
        writer.add(
            "block_rows", bounds_of(np.concatenate([np.empty(0, np.int64), *(rows for _, rows in intake.blocks)]))
        )
        with writer.ragged("records", np.uint8) as append:
            while intake.blocks:
                append(intake.blocks.pop(0)[0].load_on(run.workers))
        writer.add("record_rows", catalogue.rows, np.int32)
        writer.add_strings("ids", [catalogue.ids])
        add_numbered(writer, "id_lookup", digest(catalogue.ids))
        run.memory.require(3 * sum(batch.nbytes for batch in intake.corpus.fields.batches), "the titles")
        writer.add_strings(
            "titles", (part.fill_null("") for part in intake.corpus.fields.take(["title"])["title"].chunks)
        )
        for derived in DERIVED[: len(intake.gathered)]:
            derived.write(writer, intake.gathered.pop(0), catalogue.rows, run)


def write_terms(
    writer: FileWriter, intake: Intake, lexicon: Lexicon, settings: IndexSettings, run: Run
) -> tuple[Lexicon, Terms]:
    """Store the documents' terms and posting lists. Returns the grown lexicon, and the terms that make phrases."""
    count, marked = len(intake.corpus.catalogue), intake.marked
    with run.stage("store terms"):
        codes, numbers = np.arange(len(marked.df), dtype=np.int32), lexicon.numbers(marked.stems)
        is_narrow = intake.has_derived and (numbers.max(initial=0) + 1) << 1 < 2**24
        _write_sequences(writer, marked.batches, numbers, count, THREE_BYTES if is_narrow else np.uint32, run)
        terms = merge_terms(marked, codes >> 1, run)
        lexicon = lexicon.with_terms(terms, numbers)
        _write_term_sets(writer, terms.batches, numbers, run)
        if not intake.has_derived:
            _write_title_postings(writer, terms.batches, numbers, run)
    _write_postings(
        writer, replace(terms, df=lexicon.df[numbers], documents=lexicon.documents), numbers, count, settings, run
    )
    del terms
    with run.stage("store terms"):
        terms = merge_terms(marked, np.where(codes & 1, -1, codes >> 1), run)
        marked.batches = []
    return lexicon, terms


def write_fingerprints(
    writer: FileWriter, texts: Texts, terms: Spillable, term_hashes: Array, stock: Array, run: Run
) -> None:
    """A text's fingerprints lead to its first document, and that one to its copies. `terms` are the texts'."""
    members = Ragged.group(texts.of_document)
    firsts, sizes = members.values[members.bounds[:-1]], np.zeros(len(texts.of_document), np.int64)
    sizes[firsts] = members.sizes - 1
    writer.add_lists("copies", Ragged.of(np.delete(members.values, members.bounds[:-1]), sizes), np.int32)
    order, hash_of = np.argsort(texts.spans[:, 0]), np.append(np.uint64(0), term_hashes)

    def keys_of(span: tuple[int, int]) -> Array:
        some = order[slice(*span)]
        own = terms.gather(*texts.spans[some].T)
        hashes, rows = fingerprints(hash_of.take(own.values), own.spans, stock)
        return distinct(tagged(hashes, firsts[some].take(rows)))

    run.memory.require(3 * len(terms), "the fingerprints")
    parts = run.stream("fingerprints", keys_of, ranges(len(order), _TEXTS_PER_TASK))
    keys = sorted_keys(parts, len(terms), run.workers)
    with run.stage("fingerprints"):
        add_keys(writer, "fingerprints", [keys], len(keys))


def _write_sequences(
    writer: FileWriter, batches: list[SpillableBatch], numbers: Array, count: int, dtype: Any, run: Run
) -> None:
    def encode(batch: SpillableBatch) -> Ragged:
        tokens = sequences.encode(batch.load(), numbers)
        return tokens._replace(values=narrowed(tokens.values)) if dtype == THREE_BYTES else tokens

    with writer.ragged("terms", dtype) as append:
        for tokens in run.workers.map(encode, batches):
            append(tokens)
    documents = np.concatenate([np.empty(0, np.int32), *(batch.rest.documents for batch in batches)])
    writer.add("term_rows", np.argsort(documents)[len(documents) - count :], np.int32)


def _write_term_sets(writer: FileWriter, batches: list[SpillableBatch], numbers: Array, run: Run) -> None:
    """Documents by their set of terms, which finds copies."""

    def keys_of(kept: SpillableBatch) -> Array:
        batch = kept.load()
        return tagged(sequences.set_hashes(batch, numbers), batch.documents)[batch.distinct > 0]

    run.memory.require(16 * sum(len(batch.rest.documents) for batch in batches), "the sets of terms")
    keys = np.sort(np.concatenate([np.empty(0, np.uint64), *run.workers.map(keys_of, batches)]))
    add_keys(writer, "term_sets", [keys], len(keys))


def _write_title_postings(writer: FileWriter, batches: list[SpillableBatch], numbers: Array, run: Run) -> None:
    """Documents by the terms of their titles. Only the release that wrote formats 1 and 2 reads these."""

    def keys_of(kept: SpillableBatch) -> Array:
        batch = kept.load()
        titles = Ragged.gather(batch.tokens, batch.bounds[:-1:FIELDS], batch.bounds[1::FIELDS])
        return distinct(pair(numbers[batch.terms[titles.values]], batch.documents[titles.owners]))

    run.memory.require(16 * sum(int(np.diff(batch.rest.bounds)[::FIELDS].sum()) for batch in batches), "the titles")
    keys = np.concatenate([np.empty(0, np.int64), *run.workers.map(keys_of, batches)])
    keys.sort()
    terms = np.sort(numbers)
    sizes = np.diff(np.searchsorted(keys, pair(terms, 0)), append=len(keys))
    writer.add_lists("title_postings", Ragged.of(keys, sizes), np.int32)  # Which keeps the second of each pair.
    postings.add_directory(writer, "title_postings", terms, sizes)


def _write_postings(
    writer: FileWriter, terms: Terms, numbers: Array, count: int, settings: IndexSettings, run: Run
) -> None:
    """The lists of the cut vectors. A term that is still too rare for those gets the list that it would have."""
    is_rare = terms.df < settings.min_df
    listed, sizes = [], []
    with writer.ragged("postings", np.int64) as append:
        for is_posted, changed in ((is_rare, {"min_df": 1, "min_terms": 1}), (~is_rare, {})):
            weighted = weigh(
                replace(terms, batches=terms.batches[:]), count, settings.for_links(refine=False, **changed), run
            )
            with run.stage("postings"):
                run.memory.require(weighted.cut.entries.nbytes, "the posting lists")
                lists = post(weighted.cut, np.arange(count), is_posted[weighted.terms], BY_NUMBER, run.workers)
                append(lists)
                listed.append(numbers[weighted.terms])
                sizes.append(lists.sizes)
                del weighted, lists
    postings.add_directory(writer, "postings", np.concatenate(listed), np.concatenate(sizes))
