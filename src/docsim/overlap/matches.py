"""The pairs of texts that match, with their measures."""

from typing import NamedTuple

import numpy as np

from docsim.overlap.candidates import Sides, covering_pairs, similar_pairs
from docsim.overlap.descriptions import Describer, count_shared
from docsim.overlap.phrase_index import PhraseIndex
from docsim.overlap.runs import Runs, lists_of_runs, mark_runs, stock_limit
from docsim.overlap.trie import FIELD_END, TEXTS
from docsim.overlap.verify import verify
from docsim.runtime import Array, Run, shares
from docsim.settings import DuplicateSettings

# A text is contained in another when this share of it, over at least this many terms, is covered.
CONTAINED_SHARE = 0.8
CONTAINED_TERMS = 20


class Matches(NamedTuple):
    """A row for each pair. The arrays with two columns have one for each end."""

    ends: Array  # Texts, or documents.
    score: Array
    covered: Array  # NaN where the texts were not verified.
    contained: Array  # Two columns: this end is contained in the other.
    terms: Array  # The terms of the shorter end.
    jaccard: Array
    shared_phrases: Array
    are_copies: Array

    @property
    def size(self) -> int:
        return len(self.score)

    def take(self, rows: Array | slice) -> "Matches":
        return Matches(*(column[rows] for column in self))

    def renumbered(self) -> tuple[Array, "Matches"]:
        """The distinct ends, and the pairs with positions among those for their ends."""
        ends, positions = np.unique(self.ends, return_inverse=True)
        return ends, self._replace(ends=positions.reshape(-1, 2))

    def turned(self, rows: Array) -> "Matches":
        """With the two ends exchanged in these rows."""
        both = {name: getattr(self, name) for name in ("ends", "covered", "contained")}
        return self._replace(**{name: np.where(rows[:, None], pair[:, ::-1], pair) for name, pair in both.items()})


def match_texts(index: PhraseIndex, is_query: Array, settings: DuplicateSettings, run: Run) -> Matches:
    """Each matching pair of texts once, and each text that has copies paired with itself."""
    texts = index.texts
    has_query = np.zeros(len(texts.spans), bool)
    has_query[texts.of_document[is_query & (texts.of_document >= 0)]] = True
    sides = Sides(has_query, texts.targets > 0)
    copies = np.flatnonzero((texts.copies > 1) & sides.has_query & sides.has_target).repeat(2).reshape(-1, 2)
    if not settings.verify:
        return _sharing(_by_jaccard(index, sides, copies, settings, run), settings.min_shared)
    matches = run.steps.once("pairs", lambda: _by_runs(index, sides, copies, settings, run))
    return with_descriptions(matches, Describer(index, run), settings.min_shared)


def verified(spans: Array, runs: Runs, pairs: Array, copies: Array, settings: DuplicateSettings, run: Run) -> Matches:
    """The candidate pairs that match, and the copies. Their descriptions are still to be compared."""
    pairs, covered = verify(spans, runs, pairs, settings.min_score, CONTAINED_SHARE, run)
    terms = runs.own_terms[pairs]
    score = shares(covered.sum(axis=1), terms.sum(axis=1))
    contained = (shares(covered, terms) >= CONTAINED_SHARE) & (covered >= CONTAINED_TERMS)
    kept = ((score >= settings.min_score) & (score > 0)) | contained.any(axis=1)

    ends = np.concatenate([pairs[kept], copies])
    covered = np.concatenate([covered[kept], runs.all_terms[copies]])
    terms = np.concatenate([terms[kept], runs.all_terms[copies]])
    contained = np.concatenate([contained[kept], np.zeros(copies.shape, bool)])
    score, are_copies = shares(covered.sum(axis=1), terms.sum(axis=1)), ends[:, 0] == ends[:, 1]
    undescribed = np.zeros(len(ends)), np.zeros(len(ends), np.int64)
    return Matches(ends, score, shares(covered, terms), contained, terms.min(axis=1), *undescribed, are_copies)


def with_descriptions(matches: Matches, describer: Describer, min_shared: int) -> Matches:
    described, among = matches.renumbered()
    shared, union = count_shared(describer.describe(described), *among.ends.T)
    return _sharing(matches._replace(jaccard=shares(shared, union), shared_phrases=shared), min_shared)


def least_share(settings: DuplicateSettings) -> float:
    """How much of one of its texts a match covers at the least. A score over both is never above the better one's."""
    return min(settings.min_score, CONTAINED_SHARE)


def _sharing(matches: Matches, min_shared: int) -> Matches:
    """At the default of 1, text that is copied into a long one is still reported, whatever the descriptions hold."""
    return matches.take(matches.shared_phrases >= min_shared) if min_shared > 1 else matches


def _by_runs(index: PhraseIndex, sides: Sides, copies: Array, settings: DuplicateSettings, run: Run) -> Matches:
    spans, runs = index.texts.spans, mark_runs(index, settings.stock_df, run)
    pairs = covering_pairs(spans, runs, sides, least_share(settings), run, lists_of_runs(index, runs, run))
    return verified(spans, runs, pairs, copies, settings, run)


def _by_jaccard(index: PhraseIndex, sides: Sides, copies: Array, settings: DuplicateSettings, run: Run) -> Matches:
    texts = index.texts
    descriptions = Describer(index, run).describe(np.arange(len(texts.spans)))
    is_stock = index.trie.by_node(lambda nodes, _: nodes[:, TEXTS] >= stock_limit(settings.stock_df), bool, run)
    pairs = similar_pairs(descriptions, is_stock, sides, settings.min_score, settings.min_shared, run)
    ends = np.concatenate([pairs, copies])
    shared, union = count_shared(descriptions, *ends.T)
    jaccard = shares(shared, union)
    described, positions = np.unique(ends, return_inverse=True)
    deepest, bounds = index.trie.deepest.gather(*texts.spans[described].T)
    lengths = np.diff(bounds - np.searchsorted(np.flatnonzero(deepest == FIELD_END), bounds))
    terms = lengths[positions.reshape(-1, 2)].min(axis=1)
    unverified = np.full(ends.shape, np.nan), np.zeros(ends.shape, bool)
    matches = Matches(ends, jaccard, *unverified, terms, jaccard, shared, ends[:, 0] == ends[:, 1])
    return matches.take((jaccard >= settings.min_score) & (shared > 0))
