"""`duplicates` over partitions. The steps and their kernels are those of `docsim.overlap`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.overlap.copies import MOST_COPIES, pair_documents, warn_of_huge_groups
from docsim.overlap.duplicates import COLUMNS, judge_pairs, pair_columns
from docsim.overlap.leaving_out import Cleaner, warn_of_disguise
from docsim.overlap.matches import Matches
from docsim.overlap.phrase_index import warn_of_both_sides
from docsim.overlap.runs import stock_limit, warn_of_stock
from docsim.overlap.verdicts import JUDGED_FIELDS
from docsim.runtime import Array, Run, how_many
from docsim.settings import DuplicateSettings
from docsim.spark.documents import Reading, read_documents
from docsim.spark.flow import Finish, Flow, Here, Step
from docsim.spark.messages import Mail
from docsim.spark.pairing import Matched, list_shared_runs, search_pairs, verify_pairs
from docsim.spark.phrases import Phrases, count_phrases, described
from docsim.spark.texts import distinct_texts, fetch_fields
from docsim.text.analyser import Analyser


class _Paired(NamedTuple):
    documents: Array  # Ascending.
    pairs: Matches  # Their ends are positions in `documents`.
    group_sizes: Array


def find_duplicates(
    flow: Flow, reading: Reading, analyser: Analyser, settings: DuplicateSettings, finish: Finish
) -> Any:
    """An RDD of what `finish` makes of each partition's pairs."""
    documents = read_documents(flow, reading, analyser, JUDGED_FIELDS, clean=Cleaner(analyser).clean_table)
    warn_of_disguise(flow.run)
    warn_of_both_sides(flow.run)
    texts = distinct_texts(flow, documents)
    shared_runs = list_shared_runs(flow, texts, stock_limit(settings.stock_df))
    matched = verify_pairs(flow, texts, search_pairs(flow, texts, shared_runs, settings), settings)
    warn_of_stock(settings.stock_df, flow.run)
    phrases = count_phrases(flow, texts, matched, settings)
    paired = _pair_documents(flow, matched, phrases, not reading.two_sided, settings)
    cited = fetch_fields(flow, documents, paired, JUDGED_FIELDS)
    return flow.results(lambda here, own, mail: finish(here, _rows(own, mail.all(), settings, here.run)), paired, cited)


def _pair_documents(flow: Flow, matched: Step, phrases: Step, one_sided: bool, settings: DuplicateSettings) -> Step:
    with_terms = flow.run.counts["documents"]

    def pair_up(here: Here, own: Matched, mail: Mail[Phrases]) -> _Paired:
        matches, texts = described(own, mail.all(), with_terms, settings, here.run), own.texts
        # One text may have come here twice, as the first end of a pair and as the second. Its documents lead to one.
        documents, places, positions = np.unique(texts.documents.values, return_index=True, return_inverse=True)
        text_of, targets = texts.documents.owners[places], texts.is_target.sums(texts.is_target.values)
        matches = matches._replace(ends=text_of[positions[texts.documents.bounds[matches.ends]]])
        sides = texts.is_query.values[places], texts.is_target.values[places]
        pairs, group_sizes = pair_documents(*sides, one_sided, text_of, targets, matches, here.run)
        here.report = how_many(targets[matches.ends[matches.are_copies, 0]] > MOST_COPIES), group_sizes.max(initial=0)
        named, pairs = pairs.renumbered()
        return _Paired(documents[named], pairs, group_sizes)

    huge, largest = np.array(flow.reports(paired := flow.keep("descriptions", pair_up, matched, phrases))).T
    if largest.any():
        warn_of_huge_groups(max(int(huge.sum()), 1), int(largest.max()), flow.run)
    return paired


def _rows(own: _Paired, records: pa.Table, settings: DuplicateSettings, run: Run) -> Iterator[pa.RecordBatch]:
    judged = judge_pairs(own.pairs, own.group_sizes, records.take, settings, run)
    for _, columns in pair_columns(judged, records["id"].combine_chunks(), settings):
        yield pa.record_batch(columns, schema=pa.schema(COLUMNS))
