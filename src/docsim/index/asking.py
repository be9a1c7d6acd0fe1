"""`related`: from what is asked and its settings to rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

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
from docsim.linking.conditions import name_filters, nobody_has, shown_fields, shown_schema
from docsim.linking.explain import Explanations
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


class Columns(NamedTuple):
    """The links of each question in turn, computed as they are consumed."""

    schema: pa.Schema
    names: list[str]  # The schema's.
    answers: Iterator[list[Any]]  # A column is a list, a NumPy array, an Arrow array or Explanations.

    def as_result(self) -> Result:
        batches = (pa.record_batch(list(map(_as_array, columns)), schema=self.schema) for columns in self.answers)
        return Result(self.schema, batches)


def _as_array(column: Any) -> Any:
    if isinstance(column, Explanations):
        return column.as_array()
    return pa.array(column, pa.string()) if isinstance(column, list) else column


def ask_related(
    snapshot: Snapshot,
    vectors: QueryVectors,
    asked: str | Iterable[Query],
    settings: RelatedSettings,
    run: Run,
    titles: bool,
) -> Columns:
    model = settings.model
    method = _link_settings(snapshot.settings, settings if model is None else replace(settings, model=None))
    if has_meaning := method.similarity == "meaning":
        vectors.require()
        if model is not None:
            vectors.model(model)
    sieve, shown = Sieve(snapshot, method), Shown(snapshot, method)
    titles = titles and "title" not in (method.with_ or ())
    own = snapshot.find_all([asked]) if isinstance(asked, str) else None
    if own is None and snapshot.stemmer_problem:
        run.warn(snapshot.stemmer_problem)

    def questions() -> Iterator[tuple[Question, str | None, Query | None]]:
        if own is not None:
            question = stored_question(snapshot, str(asked), int(own[0]), has_meaning)
            yield question, snapshot.decoded("titles", own)[0] or None if titles else None, None
        for query in () if isinstance(asked, str) else asked:
            if query.vector is not None and not has_meaning:
                raise UsageError(
                    f'A vector is for `similarity="meaning"`, and would not be used with {method.similarity}.'
                )
            unit = vectors.unit(query, model, run) if has_meaning else None
            yield new_question(snapshot, query, unit), query.fields[0] or None, query

    def answers() -> Iterator[list[Any]]:
        themselves: list[tuple[Query, str]] = []
        lacking: Counter[str] = Counter()
        differing = [field for field in sieve.differing if field != SAME_TEXT]
        for question, title, query in questions():
            documents, scores, explained = find_related(snapshot, question, method, sieve)
            count = len(documents)
            ranks = np.arange(1, count + 1, dtype=np.int32)
            columns: list[Any] = [[question.id] * count, snapshot.decoded("ids", documents), scores, ranks]
            columns += [explained] if explained else []
            run.counts["links"] += count
            run.counts["linked_documents"] += count > 0
            if shown:
                columns += shown.of_query(query, count) if query else shown.of(np.full(count, question.document))
                columns += shown.of(documents)
            if titles:
                columns += [title] * count, [one or None for one in snapshot.decoded("titles", documents)]
            if query:
                themselves += [(query, id) for id in same_texts(snapshot, query, documents[scores > 0.99])[:1]]
                lacking.update(field for field in differing if dict(query.further).get(field) is None)
            yield columns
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

    return Columns(*_schema_of(method, titles), answers())


def titles_of(snapshot: Snapshot, documents: Array) -> list[str | None]:
    """For documents in any order. None where there is no title, or the document is -1."""
    titles = iter(snapshot.decoded("titles", documents[documents >= 0]))
    return [next(titles) or None if document >= 0 else None for document in documents.tolist()]


@lru_cache(64)
def _schema_of(method: LinkSettings, titles: bool) -> tuple[pa.Schema, list[str]]:
    shown = shown_schema(shown_fields(method), ("", "other_"))
    schema = pa.schema([*link_schema(method.explain), *shown, *_TITLES * titles])
    return schema, schema.names


@lru_cache(64)
def _link_settings(built: IndexSettings, asked: RelatedSettings) -> LinkSettings:
    similarity = asked.similarity or built.similarity
    column = (asked.vectors_column or built.vectors_column) if similarity == "meaning" else None
    return built.for_links(**asked.values() | {"similarity": similarity, "vectors_column": column})
