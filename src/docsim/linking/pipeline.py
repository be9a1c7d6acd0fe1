"""`links`, from records to rows."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from docsim.corpus.fields import FieldStore
from docsim.corpus.job import Job
from docsim.corpus.scanning import Corpus, read_corpus
from docsim.corpus.terms import Terms, find_terms
from docsim.embedding.centring import Embeddings, find_centres
from docsim.embedding.collection import embed, fields_to_embed, warn_of_gaps
from docsim.embedding.model import Model, model_for
from docsim.errors import counted
from docsim.linking.collection import Collection, pieces_of, supply_for, weigh_collection
from docsim.linking.conditions import filtered_fields, name_filters, shown_fields, shown_schema
from docsim.linking.explain import explain
from docsim.linking.filtered import Filtered
from docsim.linking.graph import link_schema
from docsim.linking.rank import Ranking
from docsim.linking.supply import Supply, Task
from docsim.linking.weighting import word_filter
from docsim.reading.further import check_further
from docsim.reading.inputs import read_records
from docsim.records import Result
from docsim.runtime import Array, Needs, Run, how_many
from docsim.runtime.keys import distinct
from docsim.settings import LinkSettings

_EXPLAINING_BYTES = 64 << 20
_SHOWN_BYTES = 200  # Of a document's further columns. Longer ones make smaller batches of rows.
_NEEDS = {
    "cut": Needs(480, 0, 5),
    "terms": Needs(520, 0, 10),
    "context": Needs(700, 0, 18),
    "meaning": Needs(900, 0, 30),
}


def find_links(job: Job[LinkSettings], keep: Sequence[str] = ()) -> Result:
    """Each document's best links, ordered by id and rank. The fields in `keep` are added for both ends of a link."""
    settings, run, model = job.settings, job.run, model_for(job.settings, is_needed=not job.plan.indexes)

    def read() -> tuple[Corpus, Terms]:
        wanted = list(dict.fromkeys([*fields, *fields_to_embed(settings)]))
        needs = _NEEDS[settings.similarity if settings.refine else "cut"]
        corpus = read_corpus(read_records(job.plan, run, wanted), job, wanted, needs, settings.sample, is_text_all=True)
        check_further(fields, run)
        return corpus, find_terms(corpus, job.analyser, run, word_filter(settings))

    def vectors() -> Collection:
        corpus, terms = run.steps.once("terms", read)
        embeddings = _embed(corpus, terms, model, fields, settings, run) if settings.similarity == "meaning" else None
        return weigh_collection(corpus.catalogue, corpus.fields, terms, embeddings, settings, run)

    shown, fields = shown_fields(settings, keep), fields_to_keep(settings, keep)
    run.steps.begin("links", *fields)
    collection = run.steps.once("vectors", vectors, "terms")
    ranking = Ranking(settings, len(collection.catalogue))
    filtered = Filtered(collection, ranking, run) if ranking.is_filtered else None
    supply, takes_part = (filtered.supply, filtered.takes_part) if filtered else supply_for(collection, ranking, run)
    beside = shown_table(collection.fields, shown)
    schema = pa.schema([*link_schema(settings.explain), *shown_schema(shown)])
    return Result(
        schema, _rows(collection, supply, filtered.tasks if filtered else Supply.tasks, takes_part, beside, schema)
    )


def fields_to_keep(settings: LinkSettings, shown: Sequence[str] = ()) -> list[str]:
    """For the rankers and the filters, and to show."""
    wanted = [*shown_fields(settings, shown).values(), *Ranking(settings).fields, *filtered_fields(settings)]
    return list(dict.fromkeys(wanted))


def shown_table(kept: FieldStore, shown: dict[str, str]) -> pa.Table:
    """A column for each of those that are shown, and a row for each document."""
    table = kept.take(list(dict.fromkeys(shown.values())))
    return pa.table({name: table[field] for name, field in shown.items()})


def _embed(
    corpus: Corpus, terms: Terms, model: Model | None, fields: list[str], settings: LinkSettings, run: Run
) -> Embeddings:
    units = embed(corpus, model, run)
    warn_of_gaps(run, settings)
    corpus.fields = corpus.fields.only(fields, run.memory)
    return units.centred(terms.languages, find_centres(units.totals(terms.languages, run)), run)


def _rows(
    collection: Collection,
    supply: Supply,
    tasks_of: Callable[[Supply, list[Array]], Iterator[Task]],
    takes_part: Array,
    beside: pa.Table,
    schema: pa.Schema,
) -> Iterator[pa.RecordBatch]:
    catalogue, ranking, run, words = collection.catalogue, supply.ranking, supply.run, collection.words
    pieces = pieces_of(is_query := catalogue.is_query & takes_part, ranking)
    if (parts := beside.nbytes // (_SHOWN_BYTES * len(catalogue) + 1) + 1) > 1:
        pieces = [part for piece in pieces for part in np.array_split(piece, min(parts, len(piece)))]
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
        columns += [column.take(end).combine_chunks() for end in (documents, others) for column in beside.columns]
        return pa.record_batch(columns, schema=schema), how_many(ranks == 1)

    run.counts.update(links=0, linked_documents=0)
    with run.stage("refine and write" if supply.whole else "write", len(pieces)) as stage:
        for batch, linked in run.workers.map(rows_of, tasks_of(supply, pieces)):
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
    if filters := name_filters(settings):
        lowest = f" and reaches `min_score` {settings.min_score}" if settings.min_score else ""
        return f"no related pair passes {filters}{lowest}."
    if settings.min_score:
        return f"no pair reaches `min_score` {settings.min_score}. Lower it."
    return f"no pair shares one of its `top_terms` ({settings.top_terms}) heaviest terms. Raise it, or raise `max_df`."
