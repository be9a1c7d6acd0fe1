"""`reuse` over partitions. The steps and their kernels are those of `docsim.overlap.reused`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.overlap.candidates import sharing_pairs
from docsim.overlap.copies import MOST_COPIES, expand_pairs, warn_of_huge_groups
from docsim.overlap.leaving_out import Cleaner, warn_of_disguise
from docsim.overlap.phrase_index import KNOWN_RUN
from docsim.overlap.reused.listing import list_passages
from docsim.overlap.reused.measures import COLUMNS, Pairs, WordStore
from docsim.overlap.reused.pipeline import listed, warn_of_languages
from docsim.overlap.reused.words import SEED, Wording, mark_seeds
from docsim.overlap.runs import stock_limit, warn_of_stock
from docsim.records import TEXT_FIELDS
from docsim.runtime import Array, Ragged, how_many
from docsim.runtime.hashing import GOLDEN
from docsim.settings import ReuseSettings
from docsim.spark.documents import Reading, read_documents
from docsim.spark.flow import Finish, Flow, Here, Step
from docsim.spark.messages import Mail
from docsim.spark.pairing import (
    Searched,
    SharedRuns,
    Together,
    bring_together,
    list_shared_runs,
    look_around,
)
from docsim.spark.texts import Bundle, distinct_texts, fetch_fields
from docsim.text.analyser import Analyser


class _Paired(NamedTuple):
    documents: Array  # Ascending.
    marks: Ragged  # Of each one's terms.
    pairs: Pairs  # Their ends are positions in `documents`.


def find_reuse(
    flow: Flow,
    reading: Reading,
    analyser: Analyser,
    settings: ReuseSettings,
    finish: Finish,
    cleaner: Cleaner,
    write_passages: Callable[[int, Iterator[pa.RecordBatch]], None] | None = None,
) -> Any:
    """An RDD of what `finish` makes of each partition's pairs. `write_passages` gets its number and their passages."""

    def rows(here: Here, own: _Paired, mail: Mail[pa.Table]) -> Any:
        records = mail.all()
        store = WordStore(own.marks.sizes, records.take, own.marks.take, wording, here.run)
        measures = store.measure(own.pairs)
        order, ids = listed(measures, settings, here.run), records["id"].combine_chunks()
        if write_passages:
            write_passages(here.number, list_passages(store, own.pairs.take(order), records.take))
        columns = [*map(ids.take, own.pairs.ends[order].T), *measures.take(order).columns()]
        return finish(here, iter([pa.record_batch(columns, schema=COLUMNS)]))

    documents = read_documents(flow, reading, analyser, TEXT_FIELDS, clean=cleaner.clean_table)
    warn_of_disguise(flow.run)
    texts, stock_df = distinct_texts(flow, documents), stock_limit(settings.stock_df)
    shared_runs = list_shared_runs(flow, texts, stock_df, _seed_hashes)
    searched = flow.keep("candidates", partial(_search, stock_df), texts, shared_runs)
    warn_of_languages(flow.run)
    warn_of_stock(settings.stock_df, flow.run)
    paired = _pair_documents(flow, texts, searched, not reading.two_sided)
    wording = Wording(documents.analyser, cleaner)
    return flow.results(rows, paired, fetch_fields(flow, documents, paired, TEXT_FIELDS))


def _seed_hashes(sequence: Array) -> Array:
    """For each place, a hash of the run of SEED terms that begins there, or zero."""
    padded = np.append(sequence, np.zeros(SEED, np.uint64))
    hashes, is_run = np.zeros(len(sequence), np.uint64), np.ones(len(sequence), bool)
    for shift in range(SEED):
        terms = padded[shift : shift + len(sequence)]
        hashes = (hashes ^ hashes >> np.uint64(29) ^ terms) * GOLDEN
        is_run &= terms != 0
    return (hashes | np.uint64(1)) * is_run


def _search(stock_df: int, here: Here, own: Bundle, mail: Mail[SharedRuns]) -> Searched:
    """Its `counts` are the marks of the terms, with a zero for the end of a field."""
    shared, sequence, spans = mail.all(), own.sequences.values, own.sequences.spans
    around = look_around(here, own, shared, _seed_hashes(sequence), stock_df, SEED)
    here.run.counts["with_stock"] = int(own.documents.sizes[around.runs.own_terms < around.runs.all_terms].sum())
    pairs = sharing_pairs(spans, around.runs, SEED, KNOWN_RUN, around.sides, here.run, around.lists)
    marks, names = np.zeros(len(sequence), np.int64), (shared.runs >> np.uint64(1)).astype(np.int64)
    marks[sequence != 0] = mark_seeds(around.runs, spans, sequence != 0, names).values
    return Searched(marks, around.keys(pairs))


def _pair_documents(flow: Flow, texts: Step, searched: Step, one_sided: bool) -> Step:
    def pair_up(here: Here, together: Together) -> _Paired:
        texts, ends = together.texts, np.concatenate([together.pairs, together.copies])
        # One text may have come here twice, as the first end of a pair and as the second. Its documents lead to one.
        documents, places, positions = np.unique(texts.documents.values, return_index=True, return_inverse=True)
        text_of, targets = texts.documents.owners[places], texts.is_target.sums(texts.is_target.values)
        sides = texts.is_query.values[places], texts.is_target.values[places]
        pairs = expand_pairs(
            *sides, one_sided, text_of, targets, text_of[positions[texts.documents.bounds[ends]]], here.run
        )
        here.report = how_many(targets[together.copies[:, 0]] > MOST_COPIES), pairs.group_sizes.max(initial=0)
        named, among = np.unique(pairs.ends, return_inverse=True)
        assert texts.counts is not None
        marks = texts.counts.where(texts.sequences.values != 0).take(text_of[named])
        return _Paired(documents[named], marks, Pairs(among.reshape(-1, 2), np.equal(*text_of[pairs.ends].T)))

    huge, largest = np.array(flow.reports(paired := bring_together(flow, "pairs", texts, searched, pair_up))).T
    if largest.any():
        warn_of_huge_groups(max(int(huge.sum()), 1), int(largest.max()), flow.run)
    return paired
