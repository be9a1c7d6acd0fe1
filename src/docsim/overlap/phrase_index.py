"""The phrase index of a collection: what `phrases`, `duplicates` and `novelty` all start from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from docsim.corpus.job import Job
from docsim.corpus.scanning import Corpus, read_corpus
from docsim.corpus.terms import Terms, find_terms
from docsim.errors import counted
from docsim.overlap.leaving_out import Cleaner, warn_of_disguise
from docsim.overlap.texts import Texts, commonest_first, gather_texts
from docsim.overlap.trie import COUNT, LENGTH, PARENT, TERM, Trie, build_trie
from docsim.reading.inputs import read_records
from docsim.runtime import Array, Needs, Ragged, Run, digest, how_many, kernel, unsigned
from docsim.runtime.hashing import extend_hash
from docsim.settings import PhraseSettings

# Runs of this many terms count as shared text, and runs of this many as text that is not new.
SHARED_RUN = 3
KNOWN_RUN = 8
MIN_LETTERS = 2  # A shorter word is in no phrase, unless it is a number.
NEEDS = Needs(250, 5.2, 11)


@dataclass
class PhraseIndex:
    texts: Texts  # Without its terms, which the trie stands in for.
    trie: Trie
    term_hashes: Array
    documents: int  # Those of the collection that have a term.
    settings: PhraseSettings

    def is_important(self, nodes: Array) -> Array:
        """For each node of a part: whether it is a phrase, and occurs often enough."""
        lengths, counts = nodes[:, LENGTH], nodes[:, COUNT]
        return (lengths >= 2) & (lengths <= self.settings.window) & (counts >= self.settings.min_count)

    def hashes(self, nodes: Array) -> Array:
        """For each node of a part: a hash of its stems alone, which breaks ties the same way in every collection."""
        hashes = np.empty(len(nodes), np.uint64)
        _hash_runs(nodes, self.term_hashes, hashes)
        return hashes


def read_terms(job: Job[Any], keep: Sequence[str] = (), cleaner: Cleaner | None = None) -> tuple[Corpus, Terms]:
    """The terms that make phrases. Without a cleaner, those of the text as it is."""
    clean = cleaner.clean_table if cleaner else None
    corpus = read_corpus(read_records(job.plan, job.run, keep), job, keep, NEEDS, clean=clean)
    warn_of_disguise(job.run)
    warn_of_both_sides(job.run)
    return corpus, commonest_first(find_terms(corpus, job.analyser, job.run, min_letters=MIN_LETTERS))


def warn_of_both_sides(run: Run) -> None:
    if count := run.counts["on_both_sides"]:
        run.warn(
            f"On both sides, with one id and one text: {counted(count, 'record')}. Such a record is one document, and "
            "is not compared with itself. If each side numbers its own rows, use `prefix_ids=True`."
        )


def read_phrases(
    job: Job[Any], runs: int, keep: Sequence[str], cleaner: Cleaner | None = None
) -> tuple[Corpus, PhraseIndex]:
    """From records to their phrase index, in two steps that can be resumed. Disguises are always undone."""

    def count() -> tuple[Corpus, PhraseIndex]:
        corpus, terms = run.steps.once("terms", lambda: read_terms(job, keep, cleaner))
        return corpus, index_phrases(gather_texts(terms, corpus.catalogue.is_target, run), terms, settings, run, runs)

    settings, run, cleaner = job.settings, job.run, cleaner or Cleaner(job.analyser)
    run.steps.begin(runs, cleaner.fingerprint, *keep)
    return run.steps.once("phrases", count, "terms")


def index_phrases(
    texts: Texts, terms: Terms, settings: PhraseSettings, run: Run, runs: int = 0, *, with_lists: bool = True
) -> PhraseIndex:
    """Count the phrases, and the repeated runs of up to `runs` terms. The lists are of runs of just so many."""
    depth, listed = max(settings.window, runs), runs * with_lists
    trie = build_trie(texts, len(terms.df), depth, min(settings.min_count, 2), run, listed)
    index = PhraseIndex(
        texts._replace(terms=np.empty(0, np.uint32)), trie, digest(terms.stems), terms.documents, settings
    )
    run.counts["documents"] = terms.documents
    run.counts["phrases"] = sum(run.workers.map(lambda part: how_many(index.is_important(part.load())), trie.parts))
    return index


def index_sequence(sequences: Ragged, documents: int, settings: PhraseSettings) -> PhraseIndex:
    """Every phrase of a few texts, given as stem hashes with a zero after each field. Each text is one document."""
    hashes, terms = np.unique(np.append(sequences.values, np.uint64(0)), return_inverse=True)
    ones = np.ones(sequences.rows, np.int32)
    texts = Texts(terms[:-1].astype(np.uint32), sequences.spans, ones, ones, np.arange(len(ones), dtype=np.int32))
    trie = build_trie(texts, len(hashes) - 1, max(settings.window, SHARED_RUN), 1, Run(1))
    return PhraseIndex(texts, trie, hashes[1:], documents, replace(settings, min_count=1))


@kernel
def _hash_runs(nodes: Array, term_hashes: Array, hashes: Array) -> None:
    for node in range(len(nodes)):
        before = hashes[nodes[node, PARENT]] if nodes[node, PARENT] >= 0 else unsigned(0)
        hashes[node] = extend_hash(before, term_hashes[nodes[node, TERM]])
