"""A weighted collection, and the passes that lead to its links: by terms, and then with context."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from docsim.corpus.catalogue import Catalogue
from docsim.corpus.fields import FieldStore
from docsim.corpus.terms import Terms
from docsim.embedding.centring import Embeddings
from docsim.linking.by_embedding import nearest_by_embedding
from docsim.linking.candidates import Candidates, find_candidates
from docsim.linking.context import NEIGHBOURS, Neighbourhoods, own_lengths, widen
from docsim.linking.copies import group_hashes
from docsim.linking.graph import NeighbourGraph
from docsim.linking.rank import Ranking
from docsim.linking.rank.steps import Ends
from docsim.linking.supply import Supply, Task, with_context
from docsim.linking.weighting import SpillableVectors, weigh
from docsim.runtime import Array, Run, how_many, ranges
from docsim.settings import LinkSettings

_ROWS_PER_BATCH = 1 << 17
_EXPLAINED_COST = 16  # In rows without an explanation.


@dataclass
class Collection:
    """All that is needed of the input once it is weighted."""

    catalogue: Catalogue
    fields: FieldStore
    cut: SpillableVectors
    whole: SpillableVectors | None
    term_count: int
    words: pa.Array | None  # For explanations.
    embeddings: Embeddings | None


def weigh_collection(
    catalogue: Catalogue,
    fields: FieldStore,
    terms: Terms,
    embeddings: Embeddings | None,
    settings: LinkSettings,
    run: Run,
) -> Collection:
    weighted = weigh(terms, len(catalogue), settings, run)
    run.counts.update(documents=how_many(np.diff(weighted.cut.spans)), terms=weighted.kept_terms)
    run.no_part["too_few_terms"] += terms.documents - run.counts["documents"]
    words = terms.readable().take(weighted.terms).cast(pa.string()) if settings.explain else None
    nothing = np.empty(0, np.int64)
    cut = SpillableVectors(weighted.cut.spans, run.memory.hold(weighted.cut.entries), nothing, nothing)
    return Collection(catalogue, fields, cut, weighted.whole, len(weighted.terms), words, embeddings)


def supply_for(
    collection: Collection,
    ranking: Ranking,
    run: Run,
    joined: Candidates | None = None,
    answers: Catalogue | None = None,
) -> tuple[Supply, Array]:
    """What gives each document's links, and which documents take part. `joined` spares it the join.

    The search by embedding looks among the targets of `answers`, if those are fewer than the collection's.
    """
    supply, takes_part = _by_terms(collection, ranking, run, joined)
    if ranking.has_context:
        supply = _by_context(collection, supply, takes_part, answers or collection.catalogue)
    if collection.embeddings:
        takes_part = _with_vectors(takes_part, collection.embeddings, run)
    return supply, takes_part


def _by_terms(collection: Collection, ranking: Ranking, run: Run, joined: Candidates | None) -> tuple[Supply, Array]:
    """The join's candidates with the whole vectors, and which documents have terms to take part with."""
    catalogue, whole = collection.catalogue, collection.whole
    candidates = joined or find_candidates(catalogue, collection.cut, collection.term_count, ranking, run)
    takes_part = candidates.groups.of_document >= 0
    copies = whole and group_hashes(whole.hashes, takes_part, catalogue.is_target)

    def candidates_of(documents: Array) -> NeighbourGraph:
        graph = candidates.of(documents, ranking.candidates)
        return graph.with_copies(copies.targets, copies.of_document[documents], ranking.top_links) if copies else graph

    fields = collection.fields.take(ranking.fields) if ranking.fields else None
    lengths = own_lengths(whole.spans) if whole and ranking.has_context else None
    beside = Ends(None, fields, lengths, collection.embeddings)
    return Supply(candidates_of, ranking, whole, beside, run, ranking.candidates + ranking.top_links), takes_part


def _by_context(collection: Collection, first: Supply, takes_part: Array, answers: Catalogue) -> Supply:
    """Run the first pass, and give the second's candidates with the vectors that have context."""
    catalogue, ranking, run = collection.catalogue, first.ranking, first.run

    def first_pass() -> Neighbourhoods:
        run.memory.require((4 * ranking.nearest + 6 * NEIGHBOURS) * len(catalogue), "the neighbours")
        around, pieces = Neighbourhoods.none(len(catalogue), ranking.nearest), pieces_of(takes_part, ranking)

        def fill(ranked: Task) -> None:
            around.fill((graph := ranked()).documents, graph)

        with run.stage("neighbours", len(pieces)) as stage:
            for _ in run.workers.map(fill, first._replace(ranking=ranking.first_pass()).tasks(pieces)):
                stage.done += 1
        return around

    def candidates_of(documents: Array) -> NeighbourGraph:
        own = around.take(documents)
        return widen(documents, own, around.neighbours[own.neighbours], *(table[documents] for table in more))

    assert collection.whole
    around, more = run.steps.once("neighbours", first_pass), []
    if embeddings := collection.embeddings:
        search = partial(nearest_by_embedding, embeddings, answers, ranking.by_embedding, run)
        more.append(run.steps.once("embeddings", search))
    blended = with_context(collection.whole, around, collection.term_count, run)
    if collection.words is None:
        collection.whole = None
    return first._replace(candidates_of=candidates_of, whole=blended, width=ranking.nearest + NEIGHBOURS**2)


def _with_vectors(has_terms: Array, embeddings: Embeddings, run: Run) -> Array:
    takes_part = has_terms | (embeddings.squares > 0)
    count_by_vector_alone(how_many(takes_part & ~has_terms), run)
    return takes_part


def count_by_vector_alone(count: int, run: Run) -> None:
    """So many documents that were counted out for their terms take part after all."""
    run.counts["documents"] += count
    for reason in ("too_few_terms", "no_terms", "no_text"):
        run.no_part[reason] -= (some := min(count, run.no_part[reason]))
        count -= some


def pieces_of(is_chosen: Array, ranking: Ranking) -> list[Array]:
    documents = np.flatnonzero(is_chosen)
    row_cost = _EXPLAINED_COST if ranking.settings.explain else 1
    size = max(1, _ROWS_PER_BATCH // row_cost // (ranking.nearest if ranking.has_context else ranking.top_links))
    return [documents[start:stop] for start, stop in ranges(len(documents), size)]
