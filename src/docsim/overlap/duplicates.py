"""`duplicates`, from records to rows."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.corpus.catalogue import Catalogue
from docsim.corpus.fields import Beside
from docsim.corpus.job import Job
from docsim.errors import counted
from docsim.overlap.copies import MOST_COPIES, pair_documents, warn_of_huge_groups
from docsim.overlap.fingerprints import stock_table
from docsim.overlap.groups import group_duplicates
from docsim.overlap.matches import Matches, match_texts
from docsim.overlap.phrase_index import SHARED_RUN, PhraseIndex, read_phrases
from docsim.overlap.runs import stock_limit
from docsim.overlap.trie import LENGTH, TEXTS
from docsim.overlap.verdicts import (
    DUPLICATE,
    JUDGED_FIELDS,
    POSSIBLE,
    UNRELATED,
    VERDICTS,
    say_otherwise,
    text_reasons,
    text_verdicts,
    weigh_metadata,
)
from docsim.records import TEXT, TEXT_FIELDS, Query, Result, as_queries, required
from docsim.runtime import Array, Run, how_many, joined, ranges
from docsim.settings import DuplicateSettings

COLUMNS = [
    *required(id=pa.string(), other_id=pa.string(), score=pa.float64()),
    *(pa.field(name, pa.float64()) for name in ("covered", "other_covered")),
    *required(jaccard=pa.float64(), shared_phrases=pa.int32(), verdict=pa.string(), reason=pa.string()),
]
_ROWS_PER_BATCH = 1 << 16
_PAIRS_JUDGED_AT_ONCE = 1 << 15


class Judged(NamedTuple):
    matches: Matches
    group_sizes: Array
    verdicts: Array
    notes: pa.Array  # What the metadata adds to each reason.
    are_otherwise: Array  # As `say_otherwise` finds.


class Found(NamedTuple):
    pairs: Result  # Ordered by their ids.
    groups: Callable[[], Result]
    best: Callable[[int], list[tuple[dict[str, Any], Query, Query]]]  # So many rows, with their documents.
    stock: Array  # As `stock_table` gives it.


def find_duplicates(job: Job[DuplicateSettings], keep: Sequence[str] = (), with_texts: bool = False) -> Found:
    """The fields in `keep` are added for both ends of a pair. `best` and `stock` need `with_texts`."""
    settings, run, kept = job.settings, job.run, dict.fromkeys([*JUDGED_FIELDS, *keep, *TEXT_FIELDS * with_texts])
    corpus, index = read_phrases(job, SHARED_RUN, list(kept))
    stock = _stock_of(index, settings.stock_df) if with_texts else np.empty(0, np.uint64)
    matches, group_sizes = match_documents(corpus.catalogue, index, settings, run)
    del index
    with run.stage("verdicts"):
        judged = judge_pairs(matches, group_sizes, partial(corpus.fields.take, JUDGED_FIELDS), settings, run)
    if not judged.matches.size:
        run.warn("No duplicates: " + why_no_pairs(settings, run))
    ids, beside = corpus.catalogue.ids, Beside(corpus.fields, keep)
    schema = pa.schema([*COLUMNS, *beside.fields()])
    batches = (
        pa.record_batch([*columns, *beside.values(*ends.T)], schema=schema)
        for ends, columns in pair_columns(judged, ids, settings)
    )
    ends, scores = (values[judged.verdicts == DUPLICATE] for values in (judged.matches.ends, judged.matches.score))

    def best(count: int) -> list[tuple[dict[str, Any], Query, Query]]:
        order = _best_of_each(judged.verdicts, judged.matches.score, count)
        some = Judged(judged.matches.take(order), *(values.take(order) for values in judged[1:]))
        batches = (
            pa.record_batch(columns, schema=pa.schema(COLUMNS)) for _, columns in pair_columns(some, ids, settings)
        )
        documents = np.unique(some.matches.ends)  # Each once: a long one may be in every pair.
        queries = as_queries(corpus.fields.take(TEXT_FIELDS, documents).append_column("id", ids.take(documents)))
        ones, others = ([queries[row] for row in rows] for rows in np.searchsorted(documents, some.matches.ends.T))
        return list(zip((row for batch in batches for row in batch.to_pylist()), ones, others, strict=True))

    return Found(Result(schema, batches), lambda: group_duplicates(ids, ends, scores), best, stock)


def _best_of_each(verdicts: Array, scores: Array, count: int) -> Array:
    """Rows by verdict and falling score. Each verdict has an equal share, and what it leaves goes to the others."""
    order = np.lexsort((-scores, verdicts))
    ranks = np.arange(len(order)) - np.searchsorted(verdicts[order], verdicts[order])
    return order[np.sort(np.argsort(ranks, kind="stable")[:count])]


def _stock_of(index: PhraseIndex, stock_df: int) -> Array:
    hashes = [np.empty(0, np.uint64)]
    for nodes in (part.load() for part in index.trie.parts):
        hashes.append(
            index.hashes(nodes)[(nodes[:, LENGTH] == SHARED_RUN) & (nodes[:, TEXTS] >= stock_limit(stock_df))]
        )
    return stock_table(np.concatenate(hashes))


def match_documents(
    catalogue: Catalogue, index: PhraseIndex, settings: DuplicateSettings, run: Run
) -> tuple[Matches, Array]:
    """The pairs of documents whose texts match, as `pair_documents` gives them."""
    matches = match_texts(index, catalogue.is_query, settings, run)
    one_sided = bool(catalogue.is_query.all() and catalogue.is_target.all())
    sides, texts = (catalogue.is_query, catalogue.is_target), index.texts
    matches, group_sizes = pair_documents(*sides, one_sided, texts.of_document, texts.targets, matches, run)
    if group_sizes.any():
        warn_of_huge_groups(how_many(index.texts.targets > MOST_COPIES), int(group_sizes.max()), run)
    return matches, group_sizes


def judge_pairs(
    matches: Matches, group_sizes: Array, cited: Callable[[Array], pa.Table], settings: DuplicateSettings, run: Run
) -> Judged:
    """`cited` gives the JUDGED_FIELDS of some documents. The pairs that turn out unrelated are dropped."""
    verdicts, notes = text_verdicts(matches, settings), [pa.array([], TEXT)]
    are_otherwise = np.zeros(matches.size, bool)
    for start, stop in ranges(matches.size, _PAIRS_JUDGED_AT_ONCE):
        documents, some = matches.take(slice(start, stop)).renumbered()
        records, own = cited(documents), verdicts[start:stop]
        are_otherwise[start:stop] = say_otherwise(some, records)
        own[are_otherwise[start:stop]] = POSSIBLE
        own[:], more = weigh_metadata(some, own, records)
        notes.append(more)
    related = verdicts != UNRELATED
    run.counts["pairs"] = how_many(related)
    run.counts.update(dict(zip(VERDICTS, np.bincount(verdicts, minlength=len(VERDICTS)).tolist(), strict=False)))
    judged = group_sizes[related], verdicts[related], pa.concat_arrays(notes).filter(related), are_otherwise[related]
    return Judged(matches.take(related), *judged)


def pair_columns(judged: Judged, ids: pa.Array, settings: DuplicateSettings) -> Iterator[tuple[Array, list[pa.Array]]]:
    """Yield some pairs' ends, and their COLUMNS."""
    for start, stop in ranges(judged.matches.size, _ROWS_PER_BATCH):
        some, verdicts = judged.matches.take(slice(start, stop)), judged.verdicts[start:stop]
        covered = [pa.array(share, mask=np.isnan(share)) for share in some.covered.T.copy()]
        reasons = joined(
            text_reasons(some, verdicts, judged.group_sizes[start:stop], judged.are_otherwise[start:stop], settings),
            judged.notes[start:stop],
        )
        measures = [some.score, *covered, some.jaccard, some.shared_phrases]
        yield some.ends, [*map(ids.take, some.ends.T), *measures, pa.array(VERDICTS).take(verdicts), reasons]


def why_no_pairs(settings: DuplicateSettings, run: Run) -> str:
    if run.counts["documents"] < 2:
        return f"the input has {counted(run.counts['documents'], 'document')} with text, and a pair needs two."
    shared = f" with `min_shared` {settings.min_shared}" if settings.min_shared > 1 else ""
    return f"no pair reaches `min_score` {settings.min_score}{shared}. A lower one shows pairs that share less."
