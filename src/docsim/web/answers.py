"""The index's answers as plain values, for the API and the page alike."""

from collections.abc import Callable
from itertools import pairwise, repeat
from typing import Any

from docsim.errors import UsageError
from docsim.html.typesetting import as_plain
from docsim.index.searcher import Searcher
from docsim.linking.conditions import query_fields
from docsim.linking.explain import Explanations
from docsim.reading.queries import read_queries
from docsim.records import RECORD, Query
from docsim.runtime import Run
from docsim.settings import InputSettings, RelatedSettings
from docsim.web.explanation_json import as_json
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
    return _rows(searcher, asked, settings, run or Run(1), _as_dicts)


def links_for_json(searcher: Searcher, asked: str | Query, settings: RelatedSettings, run: Run) -> list[Row]:
    """Their explanations are written already, as only orjson can take them."""
    return _rows(searcher, asked, settings, run, as_json)


def _rows(
    searcher: Searcher,
    asked: str | Query,
    settings: RelatedSettings,
    run: Run,
    explained: Callable[[Explanations], list[Any]],
) -> list[Row]:
    def values(column: Any) -> list[Any]:
        if isinstance(column, list):
            return column
        return explained(column) if isinstance(column, Explanations) else column.tolist()

    _, names, [columns] = searcher.related_columns(asked if isinstance(asked, str) else [asked], settings, run, True)
    return list(map(dict, map(zip, repeat(names), zip(*map(values, columns), strict=True))))


def _as_dicts(explanations: Explanations) -> list[list[Row]]:
    names, (parts, bounds), contributions = explanations
    pairs = zip(parts.tolist(), contributions.tolist(), strict=True)
    shared = [{"word": names[name], "contribution": contribution} for name, contribution in pairs]
    return [shared[start:stop] for start, stop in pairwise(bounds.tolist())]


def search(searcher: Searcher, words: str, limit: int, start: int) -> tuple[list[Row], bool]:
    """The hits, and whether there are more."""
    found = searcher.search(words, limit + 1, start)
    return list(map(hit, found[:limit])), len(found) > limit


def hit(record: Row) -> Row:
    body = as_plain(f"{record['abstract'] or ''} {record['text'] or ''}"[: 8 * _SNIPPET])
    snippet = body if len(body) <= _SNIPPET else body[:_SNIPPET].rsplit(" ", 1)[0] + " …"
    return {name: record[name] for name in ("id", "title", "authors", "year", "journal", "doi")} | {"snippet": snippet}
