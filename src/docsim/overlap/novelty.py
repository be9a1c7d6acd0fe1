"""`novelty`, from records to rows."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from docsim.corpus.fields import Beside
from docsim.corpus.job import Job
from docsim.overlap.descriptions import Describer
from docsim.overlap.phrase_index import KNOWN_RUN, PhraseIndex, read_phrases
from docsim.overlap.runs import for_each_stretch, mark_runs
from docsim.overlap.trie import LENGTH, TARGETS, inherit
from docsim.records import Result, required
from docsim.runtime import Array, Run, how_many, kernel, shares
from docsim.settings import NoveltySettings

_COLUMNS = required(id=pa.string(), novelty=pa.float64(), collection_similarity=pa.float64(), percentile=pa.float64())


def find_novelty(job: Job[NoveltySettings], keep: Sequence[str] = ()) -> Result:
    """A row for each document, in the order of the ids."""
    settings, run, (corpus, index) = job.settings, job.run, read_phrases(job, KNOWN_RUN, keep)
    queries = np.flatnonzero(corpus.catalogue.is_query)
    novelty = _novelty(index, queries, corpus.catalogue.is_target, settings.stock_df, run)
    describer = Describer(index, run)
    similarity = describer.count_sums() / max(int(describer.counts.sum(dtype=np.int64)), 1)
    del describer
    collection = np.sort(similarity[corpus.catalogue.is_target])
    percentile = np.round(100 * np.searchsorted(collection, similarity[queries]) / max(len(collection), 1), 4)

    run.counts["rows"] = len(queries)
    beside = Beside(corpus.fields, keep)
    schema = pa.schema([*_COLUMNS, *beside.fields(pairs=False)])
    columns = [corpus.catalogue.ids.take(queries), novelty, similarity[queries], percentile]
    return Result(schema, [pa.record_batch([*columns, *beside.values(queries)], schema=schema)])


def _novelty(index: PhraseIndex, queries: Array, is_target: Array, stock_df: int, run: Run) -> Array:
    """An empty document repeats nothing, and gets 1. One that is all stock text has nothing new, and gets 0."""
    runs = mark_runs(index, stock_df, run)._replace(numbers=np.empty(0, np.int32))

    def count_targets(nodes: Array, _: int) -> Array:
        targets = np.where(nodes[:, LENGTH] == KNOWN_RUN, np.minimum(nodes[:, TARGETS], 2), 0)
        inherit(nodes, KNOWN_RUN, targets)
        return targets

    targets, spans = index.trie.by_node(count_targets, np.int8, run), index.texts.spans
    by_text = np.zeros((len(spans) + 1, 2), np.int64)

    def count(texts: Array, deepest: Array, first: int) -> None:
        _count_known(spans, texts, deepest, first, targets, runs.counts, by_text)

    for_each_stretch(index, "novelty", count, run)
    known = by_text[index.texts.of_document[queries], is_target[queries].astype(np.int8)]
    lengths = np.append(runs.all_terms, 0)[index.texts.of_document[queries]]
    run.counts["too_short"] = short = how_many(lengths < KNOWN_RUN)
    if 2 * short > len(queries):
        run.warn(
            f"{short:,} of the documents have under {KNOWN_RUN} terms, so they count as new even if they are copies."
        )
    own = np.append(runs.own_terms, 1)[index.texts.of_document[queries]]
    return shares(own - known, own)


@kernel
def _count_known(
    spans: Array, texts: Array, deepest: Array, first: int, targets: Array, counts: Array, known: Array
) -> None:
    """A document is not its own source, so `known` has one column for a target and another for any other."""
    for text in texts:
        for own in range(2):
            known_until = 0
            for place in range(spans[text, 0], spans[text, 1]):
                node = deepest[place - first]
                if node >= 0 and targets[node] > own:
                    known_until = place + KNOWN_RUN
                known[text, own] += counts[place] * (place < known_until)
