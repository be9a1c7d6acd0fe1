"""The index's answers as plain values, for the API and the page alike."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pyarrow as pa

from docsim.errors import UsageError
from docsim.html.typesetting import as_plain
from docsim.index.searcher import Searcher
from docsim.linking.conditions import query_fields
from docsim.reading.queries import read_queries
from docsim.records import RECORD, Query
from docsim.runtime import Run
from docsim.settings import InputSettings, RelatedSettings
from docsim.web.models import NewDocument, NewRecord

Row = dict[str, Any]
_SNIPPET = 240


def as_query(document: NewDocument) -> Query:
    fields = document.title, document.abstract, document.keywords and "; ".join(document.keywords), document.text
    if all(field is None for field in fields):
        raise UsageError("Give at least one of title, abstract, keywords and text.")
    return Query(tuple(field or "" for field in fields))


def as_record(given: NewRecord) -> Row:
    return given.columns | given.model_dump(include=set(RECORD.names), exclude_none=True)


def with_further(query: Query, given: NewRecord, settings: RelatedSettings) -> Query:
    """With the fields that the filters name, read as those of a file's record are."""
    if not (fields := query_fields(settings)):
        return query
    [read] = read_queries([as_record(given) | {"id": query.id}], InputSettings(), Run(1), fields)
    return query._replace(further=read.further)


def as_stored(record: Row) -> Query:
    fields = record["title"], record["abstract"], "; ".join(record["keywords"] or ()), record["text"]
    return Query(tuple(field or "" for field in fields), record["id"])


def links(searcher: Searcher, asked: str | Query, settings: RelatedSettings, run: Run | None = None) -> list[Row]:
    result = searcher.related(asked if isinstance(asked, str) else [asked], settings, run or Run(1), titles=True)
    return [row for batch in result.batches for row in _rows(batch)]


def _rows(batch: pa.RecordBatch) -> Iterator[Row]:
    """As `to_pylist`, which takes as long for the explanations as the query does."""
    names = batch.schema.names
    columns = (_explanations(batch[name]) if name == "explanation" else _values(batch[name]) for name in names)
    return (dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True))


def _values(column: pa.Array) -> list[Any]:
    if column.null_count or pa.types.is_list(column.type):
        return column.to_pylist()
    return column.to_numpy(zero_copy_only=False).tolist()


def _explanations(column: pa.Array) -> list[list[Row]]:
    pairs = zip(*map(_values, column.values.flatten()), strict=True)
    shared = [{"word": word, "contribution": contribution} for word, contribution in pairs]
    return [shared[start:stop] for start, stop in pairwise(_values(column.offsets))]


def search(searcher: Searcher, words: str, limit: int, start: int) -> tuple[list[Row], bool]:
    """The hits, and whether there are more."""
    found = searcher.search(words, limit + 1, start)
    return list(map(hit, found[:limit])), len(found) > limit


def hit(record: Row) -> Row:
    body = as_plain(f"{record['abstract'] or ''} {record['text'] or ''}"[: 8 * _SNIPPET])
    snippet = body if len(body) <= _SNIPPET else body[:_SNIPPET].rsplit(" ", 1)[0] + " …"
    return {name: record[name] for name in ("id", "title", "authors", "year", "journal", "doi")} | {"snippet": snippet}
