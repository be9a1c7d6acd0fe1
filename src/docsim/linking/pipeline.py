"""`links`, from records to rows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pyarrow as pa

from docsim.corpus.catalogue import Catalogue
from docsim.corpus.fields import Beside, FieldStore
from docsim.corpus.scanning import Corpus, read_corpus
from docsim.corpus.terms import Terms, WordFilter, find_terms
from docsim.errors import counted
from docsim.linking.copies import Groups, group_copies, group_hashes
from docsim.linking.explain import EXPLANATION, explain
from docsim.linking.graph import Best, Neighbours, as_links, best_of, expand, with_copies
from docsim.linking.join import Join, lowest_score
from docsim.linking.supply import refined
from docsim.linking.vectors import Vectors, spread_table
from docsim.linking.weighting import SpillableVectors, openaire_word_filter, weigh
from docsim.reading.inputs import Inputs
from docsim.runtime.arrays import how_many
from docsim.runtime.jit import Array
from docsim.runtime.memory import Needs
from docsim.runtime.run import Run
from docsim.runtime.spill import Spillable
from docsim.runtime.workers import per_thread, ranges
from docsim.settings import LinkSettings
from docsim.text.analyser import Analyser
from docsim.writing.output import Result

_COLUMNS = [("id", pa.string()), ("other_id", pa.string()), ("score", pa.float64()), ("rank", pa.int32())]
_ROWS_PER_BATCH = 1 << 17
_NEEDS = {False: Needs(480, 0, 5), True: Needs(520, 0, 10)}  # By whether it refines.


@dataclass
class _Collection:
    """All that is needed of the input once it is weighted."""

    catalogue: Catalogue
    kept: FieldStore
    cut: SpillableVectors
    whole: SpillableVectors | None
    term_count: int
    words: pa.Array | None  # For explanations.


def find_links(
    inputs: Inputs, analyser: Analyser, settings: LinkSettings, run: Run, keep: Sequence[str] = ()
) -> Result:
    """Each document's best links, ordered by id and rank. The fields in `keep` are added for both ends of a link."""

    def read() -> tuple[Corpus, Terms]:
        corpus = read_corpus(inputs, run, keep=keep, sample=settings.sample, needs=_NEEDS[settings.refine])
        return corpus, find_terms(corpus, analyser, run, word_filter(settings))

    run.steps.begin("links", *keep)
    collection = run.steps.once("vectors", lambda: _weigh(*run.steps.once("terms", read), settings, run), "terms")
    groups, best = _join_groups(collection, settings, run)
    beside = Beside(collection.kept, keep)
    schema = pa.schema([*link_schema(settings.explain), *beside.fields()])
    return Result(schema, _rows(collection, groups, best, beside, schema, settings, run))


@cache
def link_schema(with_explanation: bool) -> pa.Schema:
    return pa.schema([pa.field(name, kind, False) for name, kind in _COLUMNS] + [EXPLANATION] * with_explanation)


def word_filter(settings: LinkSettings) -> WordFilter | None:
    return partial(openaire_word_filter, settings) if settings.preset else None


def _weigh(corpus: Corpus, terms: Terms, settings: LinkSettings, run: Run) -> _Collection:
    weighted = weigh(terms, len(corpus.catalogue), settings, run)
    run.counts.update(documents=how_many(np.diff(weighted.cut.spans)), terms=weighted.kept_terms)
    run.no_part["too_few_terms"] += terms.documents - run.counts["documents"]
    words = terms.readable().take(weighted.terms).cast(pa.string()) if settings.explain else None
    nothing = np.empty(0, np.int64)
    cut = SpillableVectors(weighted.cut.spans, run.memory.hold(weighted.cut.entries), nothing, nothing)
    return _Collection(corpus.catalogue, corpus.fields, cut, weighted.whole, len(weighted.terms), words)


def _join_groups(collection: _Collection, settings: LinkSettings, run: Run) -> tuple[Groups, Best]:
    """Copies are joined as one group. One place more than is wanted allows for the document itself."""
    catalogue, cut = collection.catalogue, collection.cut
    with run.stage("copies"):
        run.memory.require(cut.entries.nbytes + 64 * len(catalogue), "the vectors")
        vectors = Vectors(cut.spans, cut.entries.load_on(run.workers))
        groups = group_copies(vectors, catalogue.is_target, collection.term_count)
    has_query = np.zeros(len(groups.firsts), bool)
    has_query[groups.of_document[catalogue.is_query & (groups.of_document >= 0)]] = True
    has_target = np.diff(groups.target_bounds) > 0
    size = min(settings.candidates if settings.refine else settings.top_links, how_many(has_target)) + 1
    floor = lowest_score(0.0 if settings.refine else settings.min_score)
    vectors, is_posted = vectors._replace(spans=cut.spans[groups.firsts]), np.ones(collection.term_count, bool)
    join, best = cache(lambda: Join(vectors, has_target, is_posted, size, run)), Best([], [])

    def join_block(first: int) -> Spillable:
        is_query = has_query[first:][: join().block_size(int(queries[-1]) + 1 - first)]
        return run.memory.hold(join().best(first, is_query, np.full(len(is_query), floor)))

    queries, done = np.flatnonzero(has_query), 0
    while done < len(queries):
        first = int(queries[done])
        best.firsts.append(first)
        best.blocks.append(run.steps.once(f"join from {first}", partial(join_block, first)))
        done = int(np.searchsorted(queries, first + len(best.blocks[-1])))
    return groups, best


def _rows(
    collection: _Collection,
    groups: Groups,
    best: Best,
    beside: Beside,
    schema: pa.Schema,
    settings: LinkSettings,
    run: Run,
) -> Iterator[pa.RecordBatch]:
    catalogue, whole = collection.catalogue, collection.whole
    queries, most = np.flatnonzero(catalogue.is_query & (groups.of_document >= 0)), max(1, len(groups.targets))
    top_links, floor = min(settings.top_links, most), lowest_score(settings.min_score)
    size = min(settings.candidates, most) if whole else top_links
    weight_of = per_thread(lambda: np.zeros(collection.term_count, np.int32))
    table = per_thread(lambda: spread_table(collection.term_count))
    pieces = [queries[start:stop] for start, stop in ranges(len(queries), max(1, _ROWS_PER_BATCH // top_links))]
    copies = whole and group_hashes(whole.hashes, groups.of_document >= 0, catalogue.is_target)

    def candidates_of(documents: Array) -> Neighbours:
        found = expand(documents, groups, *best.rows(groups.of_document[documents]), size)
        return with_copies(found, copies, top_links) if copies else found

    def rows_of(neighbours: Callable[[], Neighbours]) -> tuple[pa.RecordBatch, int]:
        documents, others, scores, ranks = as_links(best_of(neighbours(), top_links, floor) if whole else neighbours())
        columns = [catalogue.ids.take(documents), catalogue.ids.take(others), scores, ranks]
        if collection.words is not None:
            ends, positions = np.unique([documents, others], return_inverse=True)
            vectors, (ones, partners) = (whole or collection.cut).take(ends), positions.reshape(2, -1)
            columns.append(explain(ones, partners, vectors, collection.words, weight_of()))
        return pa.record_batch([*columns, *beside.values(documents, others)], schema=schema), how_many(ranks == 1)

    run.counts.update(links=0, linked_documents=0)
    tasks: Iterable[Callable[[], Neighbours]] = (partial(candidates_of, documents) for documents in pieces)
    if whole:
        tasks = refined(pieces, candidates_of, size + top_links, whole, table, run)
    with run.stage("refine and write" if whole else "write", len(pieces)) as stage:
        for batch, linked in run.workers.map(rows_of, tasks):
            run.counts.update(links=batch.num_rows, linked_documents=linked)
            stage.done += 1
            yield batch
    if not run.counts["links"]:
        run.warn("No links: " + why_no_links(len(queries), len(groups.targets), settings, run))


def why_no_links(queries: int, targets: int, settings: LinkSettings, run: Run) -> str:
    read, no_part = run.counts["read"], run.no_part
    if no_part["not_sampled"] and read - no_part["not_sampled"] < 2:
        return f"--sample {settings.sample} leaves fewer than two of the {counted(read, 'record')}. Raise it."
    if (documents := read - no_part["repeated"]) < 2:
        return f"the input has {counted(documents, 'document')}, and a link needs two."
    if not queries or not targets or run.counts["documents"] < 2:
        if no_part["too_few_terms"]:
            return (
                f"in {counted(no_part['too_few_terms'], 'record')}, fewer than --min-terms ({settings.min_terms}) "
                f"terms are found in at least --min-df ({settings.min_df}) records and in no more than --max-df "
                f"({settings.max_df}) of them. Lower --min-df or --min-terms, or raise --max-df."
            )
        if no_part["no_terms"]:
            return f"there are only stop words in {counted(no_part['no_terms'], 'record')}. Try --language none."
        return "too few records have any text. Check --title-column, --abstract-column and --text-column."
    if settings.min_score:
        return f"no pair reaches --min-score {settings.min_score}. Lower it."
    return f"no pair shares one of its --top-terms ({settings.top_terms}) heaviest terms. Raise it, or raise --max-df."
