"""`reuse`, from records to rows."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from docsim.corpus.catalogue import Catalogue
from docsim.corpus.job import Job
from docsim.corpus.scanning import Corpus
from docsim.errors import counted
from docsim.overlap.candidates import Sides, sharing_pairs
from docsim.overlap.copies import MOST_COPIES, expand_pairs, warn_of_huge_groups
from docsim.overlap.leaving_out import Cleaner
from docsim.overlap.phrase_index import KNOWN_RUN, PhraseIndex, read_phrases
from docsim.overlap.reused.listing import PASSAGE_COLUMNS, list_passages
from docsim.overlap.reused.measures import COLUMNS, Measures, Pairs, WordStore
from docsim.overlap.reused.words import SEED, Wording, mark_seeds
from docsim.overlap.runs import Runs, lists_of_runs, mark_runs
from docsim.overlap.trie import FIELD_END
from docsim.records import TEXT_FIELDS, Query, Result, as_queries
from docsim.runtime import Array, Ragged, Run, how_many, ranges
from docsim.runtime.keys import distinct, first_of, pair, second_of
from docsim.settings import PhraseSettings, ReuseSettings
from docsim.text.languages import language_number

_ROWS_PER_BATCH = 1 << 16


@dataclass
class Reuse:
    """What a run found. The pairs come most words first, and then in the order of their ids."""

    corpus: Corpus
    documents: Array  # Those that the pairs' ends and the store number.
    store: WordStore
    pairs: Pairs
    measures: Measures
    cleaner: Cleaner

    def rows(self, keep: Sequence[str] = ()) -> Result:
        """The fields in `keep` are added for both ends of a pair."""
        ids, kept = self.corpus.catalogue.ids.take(self.documents), self.corpus.fields.take(keep, self.documents)
        schema = pa.schema(
            [*COLUMNS, *(one.with_name(side + one.name) for side in ("", "other_") for one in kept.schema)]
        )

        def batch(rows: slice) -> pa.RecordBatch:
            ends = self.pairs.ends[rows].T
            beside = [column.take(end).combine_chunks() for end in ends for column in kept.columns]
            return pa.record_batch([*map(ids.take, ends), *self.measures.take(rows).columns(), *beside], schema=schema)

        return Result(schema, (batch(slice(*span)) for span in ranges(len(self.pairs.ends), _ROWS_PER_BATCH)))

    def passages(self) -> Result:
        batches = list_passages(self.store, self.pairs, lambda some: _records(self.corpus, self.documents[some]))
        return Result(PASSAGE_COLUMNS, batches)

    def query(self, document: int) -> Query:
        """A document of the corpus."""
        return as_queries(_records(self.corpus, np.array([document])))[0]


def find_reuse(job: Job[ReuseSettings]) -> Reuse:
    settings, run, analyser = job.settings, job.run, copy(job.analyser)
    cleaner = Cleaner.of(settings, job.analyser, job.plan.settings, run)
    corpus, index = read_phrases(
        Job(job.plan, job.analyser, PhraseSettings(window=SEED), run), SEED, TEXT_FIELDS, cleaner
    )
    warn_of_languages(run)
    analyser.main_language = language_number(run.details.get("main_language", "auto"))
    texts, deepest, runs = index.texts, index.trie.deepest, mark_runs(index, settings.stock_df, run, SEED)
    run.counts["with_stock"] = int(texts.copies[runs.own_terms < runs.all_terms].sum())
    candidates = _candidates(corpus.catalogue, index, runs, run)
    del index

    # In the order in which they were read, so that each batch of the fields is loaded once.
    used, positions = np.unique(corpus.catalogue.rows[candidates.ends], return_inverse=True)
    documents = np.empty(len(used), np.int64)
    documents[positions.ravel()] = candidates.ends.ravel()
    pairs, spans = candidates._replace(ends=positions.reshape(-1, 2)), texts.spans[texts.of_document[documents]]

    def marks(some: Array) -> Ragged:
        return mark_seeds(runs, spans[some], deepest.gather(*spans[some].T).values != FIELD_END)

    store = WordStore(
        np.diff(spans).ravel(), lambda some: _records(corpus, documents[some]), marks, Wording(analyser, cleaner), run
    )
    measures = store.measure(pairs)
    order = listed(measures, settings, run)
    if not len(order):
        run.warn("No pairs: " + why_no_reuse(settings, run))
    return Reuse(corpus, documents, store, pairs.take(order), measures.take(order), cleaner)


def listed(measures: Measures, settings: ReuseSettings, run: Run) -> Array:
    """The pairs that share enough, most words first. The others are counted."""
    kept = np.flatnonzero(measures.words >= settings.min_words)
    run.counts["pairs"], run.counts["under_min_words"] = len(kept), how_many(measures.words) - len(kept)
    return kept[np.argsort(-measures.words[kept], kind="stable")]


def warn_of_languages(run: Run) -> None:
    """Terms differ by language, so a passage that documents in two languages share is not found."""
    languages = Counter[str](run.details.get("languages")).most_common()
    if len(languages) > 1:
        counts = ", ".join(f"{language}: {count:,}" for language, count in sorted(languages))
        main = min(language for language, count in languages if count == languages[0][1])
        run.warn(
            f"The documents were read in {len(languages)} languages ({counts}), and a passage may be missed between "
            f"two of them. To compare all alike, set `language` to {main}."
        )


def why_no_reuse(settings: ReuseSettings, run: Run) -> str:
    if run.counts["documents"] < 2:
        return f"the input has {counted(run.counts['documents'], 'document')} with text, and a pair needs two."
    if run.counts["under_min_words"]:
        return f"none shares `min_words` ({settings.min_words}) words. A lower one shows pairs that share less."
    return f"no two documents share a passage, which takes {KNOWN_RUN} terms in runs of {SEED} or more."


def _candidates(catalogue: Catalogue, index: PhraseIndex, runs: Runs, run: Run) -> Pairs:
    """The copies, and the documents that share enough seeds for a passage, in the order of their ids."""
    texts = index.texts
    has_query = np.zeros(len(texts.spans), bool)
    has_query[texts.of_document[catalogue.is_query & (texts.of_document >= 0)]] = True
    sides = Sides(has_query, texts.targets > 0)
    found = sharing_pairs(texts.spans, runs, SEED, KNOWN_RUN, sides, run, lists_of_runs(index, runs, run))
    copies = np.flatnonzero((texts.copies > 1) & sides.has_query & sides.has_target)
    keys = np.append(distinct(pair(found.min(axis=1), found.max(axis=1))), pair(copies, copies))
    one_sided = bool(catalogue.is_query.all() and catalogue.is_target.all())
    text_pairs = np.column_stack([first_of(keys), second_of(keys)])
    pairs = expand_pairs(
        catalogue.is_query, catalogue.is_target, one_sided, texts.of_document, texts.targets, text_pairs, run
    )
    if pairs.group_sizes.any():
        warn_of_huge_groups(how_many(texts.targets > MOST_COPIES), int(pairs.group_sizes.max()), run)
    return Pairs(pairs.ends, np.equal(*texts.of_document[pairs.ends].T))


def _records(corpus: Corpus, documents: Array) -> pa.Table:
    return corpus.fields.take(TEXT_FIELDS, documents).append_column("id", corpus.catalogue.ids.take(documents))
