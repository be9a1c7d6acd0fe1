"""`links`, from records to rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from docsim.corpus.catalogue import Catalogue
from docsim.corpus.fields import Beside, FieldStore
from docsim.corpus.job import Job
from docsim.corpus.scanning import Corpus, read_corpus
from docsim.corpus.terms import Terms, find_terms
from docsim.errors import counted
from docsim.linking.candidates import Candidates, find_candidates
from docsim.linking.copies import group_hashes
from docsim.linking.explain import explain
from docsim.linking.graph import NeighbourGraph, link_schema
from docsim.linking.rank import Ranking
from docsim.linking.supply import Supply, Task
from docsim.linking.weighting import SpillableVectors, weigh, word_filter
from docsim.reading.inputs import read_records
from docsim.records import Result
from docsim.runtime import Array, Needs, Run, how_many, ranges
from docsim.settings import LinkSettings

_ROWS_PER_BATCH = 1 << 17
_NEEDS = {False: Needs(480, 0, 5), True: Needs(520, 0, 10)}  # By whether it refines.


@dataclass
class _Collection:
    """All that is needed of the input once it is weighted."""

    catalogue: Catalogue
    fields: FieldStore
    cut: SpillableVectors
    whole: SpillableVectors | None
    term_count: int
    words: pa.Array | None  # For explanations.


def find_links(job: Job[LinkSettings], keep: Sequence[str] = ()) -> Result:
    """Each document's best links, ordered by id and rank. The fields in `keep` are added for both ends of a link."""
    settings, run = job.settings, job.run

    def read() -> tuple[Corpus, Terms]:
        corpus = read_corpus(read_records(job.plan, run, fields), job, fields, needs, settings.sample)
        return corpus, find_terms(corpus, job.analyser, run, word_filter(settings))

    fields, needs = list(dict.fromkeys([*keep, *Ranking(settings).fields])), _NEEDS[settings.refine]
    run.steps.begin("links", *fields)
    collection = run.steps.once("vectors", lambda: _weigh(*run.steps.once("terms", read), settings, run), "terms")
    ranking = Ranking(settings, len(collection.catalogue))
    candidates = find_candidates(collection.catalogue, collection.cut, collection.term_count, ranking, run)
    beside = Beside(collection.fields, keep)
    schema = pa.schema([*link_schema(settings.explain), *beside.fields()])
    return Result(schema, _ranked_rows(collection, candidates, ranking, beside, schema, run))


def _weigh(corpus: Corpus, terms: Terms, settings: LinkSettings, run: Run) -> _Collection:
    weighted = weigh(terms, len(corpus.catalogue), settings, run)
    run.counts.update(documents=how_many(np.diff(weighted.cut.spans)), terms=weighted.kept_terms)
    run.no_part["too_few_terms"] += terms.documents - run.counts["documents"]
    words = terms.readable().take(weighted.terms).cast(pa.string()) if settings.explain else None
    nothing = np.empty(0, np.int64)
    cut = SpillableVectors(weighted.cut.spans, run.memory.hold(weighted.cut.entries), nothing, nothing)
    return _Collection(corpus.catalogue, corpus.fields, cut, weighted.whole, len(weighted.terms), words)


def _ranked_rows(
    collection: _Collection, candidates: Candidates, ranking: Ranking, beside: Beside, schema: pa.Schema, run: Run
) -> Iterator[pa.RecordBatch]:
    catalogue, whole, takes_part = collection.catalogue, collection.whole, candidates.groups.of_document >= 0
    queries = np.flatnonzero(catalogue.is_query & takes_part)
    pieces = [queries[start:stop] for start, stop in ranges(len(queries), max(1, _ROWS_PER_BATCH // ranking.top_links))]
    copies = whole and group_hashes(whole.hashes, takes_part, catalogue.is_target)
    fields = collection.fields.take(ranking.fields) if ranking.fields else None

    def candidates_of(documents: Array) -> NeighbourGraph:
        graph = candidates.of(documents, ranking.candidates)
        return graph.with_copies(copies.targets, copies.of_document[documents], ranking.top_links) if copies else graph

    def rows_of(ranked: Task) -> tuple[pa.RecordBatch, int]:
        documents, others, scores, ranks = ranked().links()
        columns = [catalogue.ids.take(documents), catalogue.ids.take(others), scores, ranks]
        if collection.words is not None:
            ends, positions = np.unique([documents, others], return_inverse=True)
            vectors, (ones, partners) = (whole or collection.cut).take(ends), positions.reshape(2, -1)
            columns.append(explain(ones, partners, vectors, collection.words))
        return pa.record_batch([*columns, *beside.values(documents, others)], schema=schema), how_many(ranks == 1)

    run.counts.update(links=0, linked_documents=0)
    with run.stage("refine and write" if whole else "write", len(pieces)) as stage:
        for batch, linked in run.workers.map(rows_of, Supply(candidates_of, ranking, whole, fields, run).tasks(pieces)):
            run.counts.update(links=batch.num_rows, linked_documents=linked)
            stage.done += 1
            yield batch
    if not run.counts["links"]:
        run.warn(
            "No links: " + why_no_links(len(queries), len(candidates.groups.targets.values), ranking.settings, run)
        )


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
