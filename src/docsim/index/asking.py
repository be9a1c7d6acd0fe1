"""`related`: from what is asked and its settings to rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pyarrow as pa

from docsim.embedding.collection import warn_of_gaps
from docsim.errors import UsageError
from docsim.index.filtering import Shown, Sieve
from docsim.index.itself import same_texts, warn_of_themselves
from docsim.index.query_vectors import QueryVectors
from docsim.index.question import Question, new_question, stored_question
from docsim.index.related import find_related
from docsim.index.snapshot import Snapshot
from docsim.linking.conditions import name_filters, nobody_has
from docsim.linking.graph import link_schema
from docsim.reading.further import SAME_TEXT, name_of
from docsim.records import Query, Result
from docsim.runtime import Array, Run
from docsim.settings import (
    IndexSettings,
    LinkSettings,
    RelatedSettings,
)

_TITLES = [pa.field("title", pa.string()), pa.field("other_title", pa.string())]


def ask_related(
    snapshot: Snapshot,
    vectors: QueryVectors,
    asked: str | Iterable[Query],
    settings: RelatedSettings,
    run: Run,
    titles: bool,
) -> Result:
    model = settings.model
    method = _link_settings(snapshot.settings, settings if model is None else replace(settings, model=None))
    if has_meaning := method.similarity == "meaning":
        vectors.require()
        if model is not None:
            vectors.model(model)
    sieve, shown = Sieve(snapshot, method), Shown(snapshot, method)
    titles = titles and "title" not in (method.with_ or ())
    more = [*shown.schema("", "other_"), *_TITLES * titles]
    schema = pa.schema([*link_schema(method.explain), *more]) if more else link_schema(method.explain)
    own = snapshot.find_all([asked]) if isinstance(asked, str) else None
    if own is None and snapshot.stemmer_problem:
        run.warn(snapshot.stemmer_problem)

    def questions() -> Iterator[tuple[Question, str | None, Query | None]]:
        if own is not None:
            question = stored_question(snapshot, str(asked), int(own[0]), has_meaning)
            yield question, titles_of(snapshot, own)[0] if titles else None, None
        for query in () if isinstance(asked, str) else asked:
            if query.vector is not None and not has_meaning:
                raise UsageError(
                    f'A vector is for `similarity="meaning"`, and would not be used with {method.similarity}.'
                )
            unit = vectors.unit(query, model, run) if has_meaning else None
            yield new_question(snapshot, query, unit), query.fields[0] or None, query

    def batches() -> Iterator[pa.RecordBatch]:
        themselves: list[tuple[Query, str]] = []
        lacking: Counter[str] = Counter()
        differing = [field for field in sieve.differing if field != SAME_TEXT]
        for question, title, query in questions():
            columns, documents = find_related(snapshot, question, method, sieve)
            if query and len(documents):
                themselves += [(query, id) for id in same_texts(snapshot, query, documents[columns[2] > 0.99])[:1]]
            run.counts.update(links=len(documents), linked_documents=len(documents) > 0)
            if shown:
                count = len(documents)
                columns += shown.of_query(query, count) if query else shown.of(np.full(count, question.document))
                columns += shown.of(documents)
            if query:
                lacking.update(field for field in differing if dict(query.further).get(field) is None)
            both = ([title] * len(documents), titles_of(snapshot, documents)) if titles else ()
            yield pa.record_batch([*columns, *(pa.array(end, pa.string()) for end in both)], schema=schema)
        warn_of_gaps(run, method)
        warn_of_themselves(themselves, "its own best link", "id", run.warn)
        for field in sieve.empty_fields():
            run.warn(nobody_has(field))
        for field, count in lacking.items():
            which = "What is asked about has" if count == 1 else f"{count:,} of the records asked about have"
            run.warn(f"{which} no {name_of(field)!r}, so `differ` leaves nothing out for that.")
        if not run.counts["links"]:
            cause = f"none reaches `min_score` {method.min_score}" if method.min_score else None
            if filters := name_filters(method):
                cause = f"no related record passes {filters}{f', or {cause}' if cause else ''}"
            run.warn(f"No links: {cause or 'too few of its words are in other records of the index'}.")

    return Result(schema, batches())


def titles_of(snapshot: Snapshot, documents: Array) -> list[str | None]:
    """For documents in any order. None where there is no title, or the document is -1."""
    ascending = np.sort(documents[documents >= 0])
    title_of = dict(zip(ascending.tolist(), snapshot.titles(ascending).to_pylist(), strict=True))
    return [title_of.get(document) or None for document in documents.tolist()]


@lru_cache(64)
def _link_settings(built: IndexSettings, asked: RelatedSettings) -> LinkSettings:
    similarity = asked.similarity or built.similarity
    column = (asked.vectors_column or built.vectors_column) if similarity == "meaning" else None
    return built.for_links(**asked.values() | {"similarity": similarity, "vectors_column": column})
