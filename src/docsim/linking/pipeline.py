"""`links`, from records to rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from docsim.corpus.catalogue import Catalogue
from docsim.corpus.fields import Beside, FieldStore
from docsim.corpus.job import Job
from docsim.corpus.scanning import Corpus, read_corpus
from docsim.corpus.terms import Terms, find_terms
from docsim.embedding.centring import Embeddings, find_centres
from docsim.embedding.collection import embed, fields_to_embed, warn_of_gaps
from docsim.embedding.model import Model, model_for
from docsim.errors import counted
from docsim.linking.by_embedding import nearest_by_embedding
from docsim.linking.candidates import find_candidates
from docsim.linking.context import NEIGHBOURS, Neighbourhoods, own_lengths, widen
from docsim.linking.copies import group_hashes
from docsim.linking.explain import explain
from docsim.linking.graph import NeighbourGraph, link_schema
from docsim.linking.rank import Ranking
from docsim.linking.rank.steps import Ends
from docsim.linking.supply import Supply, Task, with_context
from docsim.linking.weighting import SpillableVectors, weigh, word_filter
from docsim.reading.inputs import read_records
from docsim.records import Result
from docsim.runtime import Array, Needs, Run, how_many, ranges
from docsim.runtime.keys import distinct
from docsim.settings import LinkSettings

_ROWS_PER_BATCH = 1 << 17
_EXPLAINED_COST = 16  # In rows without an explanation.
_EXPLAINING_BYTES = 64 << 20
_NEEDS = {
    "cut": Needs(480, 0, 5),
    "terms": Needs(520, 0, 10),
    "context": Needs(700, 0, 18),
    "meaning": Needs(900, 0, 30),
}


@dataclass
class _Collection:
    """All that is needed of the input once it is weighted."""

    catalogue: Catalogue
    fields: FieldStore
    cut: SpillableVectors
    whole: SpillableVectors | None
    term_count: int
    words: pa.Array | None  # For explanations.
    embeddings: Embeddings | None


def find_links(job: Job[LinkSettings], keep: Sequence[str] = ()) -> Result:
    """Each document's best links, ordered by id and rank. The fields in `keep` are added for both ends of a link."""
    settings, run, model = job.settings, job.run, model_for(job.settings, is_needed=not job.plan.indexes)

    def read() -> tuple[Corpus, Terms]:
        wanted = list(dict.fromkeys([*fields, *fields_to_embed(settings)]))
        needs = _NEEDS[settings.similarity if settings.refine else "cut"]
        corpus = read_corpus(read_records(job.plan, run, wanted), job, wanted, needs, settings.sample)
        return corpus, find_terms(corpus, job.analyser, run, word_filter(settings))

    def vectors() -> _Collection:
        corpus, terms = run.steps.once("terms", read)
        embeddings = _embed(corpus, terms, model, fields, settings, run) if settings.similarity == "meaning" else None
        return _weigh(corpus, terms, embeddings, settings, run)

    fields = list(dict.fromkeys([*keep, *Ranking(settings).fields]))
    run.steps.begin("links", *fields)
    collection = run.steps.once("vectors", vectors, "terms")
    ranking = Ranking(settings, len(collection.catalogue))
    supply, takes_part = _by_terms(collection, ranking, run)
    if ranking.has_context:
        supply = _by_context(collection, supply, takes_part)
    if collection.embeddings:
        takes_part = _with_vectors(takes_part, collection.embeddings, run)
    beside = Beside(collection.fields, keep)
    schema = pa.schema([*link_schema(settings.explain), *beside.fields()])
    return Result(schema, _rows(collection, supply, takes_part, beside, schema))


def _embed(
    corpus: Corpus, terms: Terms, model: Model | None, fields: list[str], settings: LinkSettings, run: Run
) -> Embeddings:
    units = embed(corpus, model, run)
    warn_of_gaps(run, settings)
    corpus.fields = corpus.fields.only(fields, run.memory)
    return units.centred(terms.languages, find_centres(units.totals(terms.languages, run)), run)


def _weigh(
    corpus: Corpus, terms: Terms, embeddings: Embeddings | None, settings: LinkSettings, run: Run
) -> _Collection:
    weighted = weigh(terms, len(corpus.catalogue), settings, run)
    run.counts.update(documents=how_many(np.diff(weighted.cut.spans)), terms=weighted.kept_terms)
    run.no_part["too_few_terms"] += terms.documents - run.counts["documents"]
    words = terms.readable().take(weighted.terms).cast(pa.string()) if settings.explain else None
    nothing = np.empty(0, np.int64)
    cut = SpillableVectors(weighted.cut.spans, run.memory.hold(weighted.cut.entries), nothing, nothing)
    return _Collection(corpus.catalogue, corpus.fields, cut, weighted.whole, len(weighted.terms), words, embeddings)


def _by_terms(collection: _Collection, ranking: Ranking, run: Run) -> tuple[Supply, Array]:
    """The join's candidates with the whole vectors, and which documents have terms to take part with."""
    catalogue, whole = collection.catalogue, collection.whole
    candidates = find_candidates(catalogue, collection.cut, collection.term_count, ranking, run)
    takes_part = candidates.groups.of_document >= 0
    copies = whole and group_hashes(whole.hashes, takes_part, catalogue.is_target)

    def candidates_of(documents: Array) -> NeighbourGraph:
        graph = candidates.of(documents, ranking.candidates)
        return graph.with_copies(copies.targets, copies.of_document[documents], ranking.top_links) if copies else graph

    fields = collection.fields.take(ranking.fields) if ranking.fields else None
    lengths = own_lengths(whole.spans) if whole and ranking.has_context else None
    beside = Ends(None, fields, lengths, collection.embeddings)
    return Supply(candidates_of, ranking, whole, beside, run, ranking.candidates + ranking.top_links), takes_part


def _by_context(collection: _Collection, first: Supply, takes_part: Array) -> Supply:
    """Run the first pass, and give the second's candidates with the vectors that have context."""
    catalogue, ranking, run = collection.catalogue, first.ranking, first.run

    def first_pass() -> Neighbourhoods:
        run.memory.require((4 * ranking.nearest + 6 * NEIGHBOURS) * len(catalogue), "the neighbours")
        around, pieces = Neighbourhoods.none(len(catalogue), ranking.nearest), _pieces(takes_part, ranking)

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
        search = partial(nearest_by_embedding, embeddings, catalogue, ranking.by_embedding, run)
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


def _pieces(is_chosen: Array, ranking: Ranking) -> list[Array]:
    documents = np.flatnonzero(is_chosen)
    row_cost = _EXPLAINED_COST if ranking.settings.explain else 1
    size = max(1, _ROWS_PER_BATCH // row_cost // (ranking.nearest if ranking.has_context else ranking.top_links))
    return [documents[start:stop] for start, stop in ranges(len(documents), size)]


def _rows(
    collection: _Collection, supply: Supply, takes_part: Array, beside: Beside, schema: pa.Schema
) -> Iterator[pa.RecordBatch]:
    catalogue, ranking, run, words = collection.catalogue, supply.ranking, supply.run, collection.words
    pieces = _pieces(is_query := catalogue.is_query & takes_part, ranking)
    if words is not None:
        plain = (collection.whole or collection.cut).in_memory_if_room(0, _EXPLAINING_BYTES, "explanations", run)
        supply = supply._replace(whole=plain) if supply.whole and not ranking.has_context else supply

    def rows_of(ranked: Task) -> tuple[pa.RecordBatch, int]:
        documents, others, scores, ranks = (graph := ranked()).links()
        columns = [catalogue.ids.take(documents), catalogue.ids.take(others), scores, ranks]
        if words is not None:
            both = distinct(np.append(graph.documents, others))
            ends = supply.beside.take(both)._replace(vectors=plain.take(both))
            columns.append(explain(graph.among(both), ends, ranking, words, np.arange(len(words))))
        return pa.record_batch([*columns, *beside.values(documents, others)], schema=schema), how_many(ranks == 1)

    run.counts.update(links=0, linked_documents=0)
    with run.stage("refine and write" if supply.whole else "write", len(pieces)) as stage:
        for batch, linked in run.workers.map(rows_of, supply.tasks(pieces)):
            run.counts.update(links=batch.num_rows, linked_documents=linked)
            stage.done += 1
            yield batch
    if not run.counts["links"]:
        targets = how_many(catalogue.is_target & takes_part)
        run.warn("No links: " + why_no_links(how_many(is_query), targets, ranking.settings, run))


def why_no_links(queries: int, targets: int, settings: LinkSettings, run: Run) -> str:
    read, no_part = run.counts["read"], run.no_part
    if no_part["not_sampled"] and read - no_part["not_sampled"] < 2:
        return f"`sample` {settings.sample} leaves fewer than two of the {counted(read, 'record')}. Raise it."
    if (documents := read - no_part["repeated"]) < 2:
        return f"the input has {counted(documents, 'document')}, and a link needs two."
    if not queries or not targets or run.counts["documents"] < 2:
        if no_part["too_few_terms"]:
            return (
                f"in {counted(no_part['too_few_terms'], 'record')}, fewer than `min_terms` ({settings.min_terms}) "
                f"terms are found in at least `min_df` ({settings.min_df}) records and in no more than `max_df` "
                f"({settings.max_df}) of them. Lower `min_df` or `min_terms`, or raise `max_df`."
            )
        if no_part["no_terms"]:
            return f'there are only stop words in {counted(no_part["no_terms"], "record")}. Try `language="none"`.'
        return "too few records have any text. Check `title_column`, `abstract_column` and `text_column`."
    if settings.min_score:
        return f"no pair reaches `min_score` {settings.min_score}. Lower it."
    return f"no pair shares one of its `top_terms` ({settings.top_terms}) heaviest terms. Raise it, or raise `max_df`."
