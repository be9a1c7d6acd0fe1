"""The routes under /api. None changes the index, and none keeps what it is sent."""

import asyncio
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from docsim import records
from docsim.errors import InputError, UsageError
from docsim.index.current import Current
from docsim.index.recommend.items import Item, items_of_ids, items_of_records, limited
from docsim.index.searcher import Info
from docsim.overlap.leaving_out import Cleaner
from docsim.overlap.passages import compare_texts
from docsim.runtime import Run
from docsim.settings import CheckSettings, RecommendSettings, RelatedSettings, TextSettings
from docsim.text.analyser import Analyser
from docsim.web import answers, forms, models
from docsim.web.query_model import QueryModel

_BY_ID = QueryModel(models.RelatedById)
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": models.Problem, "description": description}
    for status, description in {
        400: "The request cannot be understood",
        401: "The token is missing or wrong",
        404: "The index has no record with this id",
        413: "The body is too large",
        422: "A value is missing or out of range",
        503: "The index cannot be read",
    }.items()
}


def api_routes(current: Current) -> APIRouter:
    routes, analyser = APIRouter(prefix="/api", responses=_PROBLEMS), Analyser(TextSettings())

    @routes.get("/related", response_model=models.Links, openapi_extra=_BY_ID.openapi)
    async def related_to_a_record(request: Request) -> Response:
        """A record's rows of `docsim links`, with titles and the words behind each link."""
        asked, misspelt = _BY_ID.read(request), _BY_ID.misspelt(request)
        searcher, settings, run = current.get(), _settings_of(asked), Run(1)
        if (settings.similarity or searcher.settings.similarity) == "terms" and not _has_filters(settings):
            # On the event loop: it takes under a millisecond, and a thread would add as much.
            await asyncio.sleep(0)  # So waiting requests take each step in turn, while its code is in the cache.
            answer = _links(answers.links_for_json(searcher, asked.id, settings, run), misspelt)
            await asyncio.sleep(0)
            return answer
        rows = await run_in_threadpool(answers.links_for_json, searcher, asked.id, settings, run)
        return _links(rows, [*misspelt, *run.warnings] if _has_filters(settings) else misspelt)

    @routes.post("/related", response_model=models.Links)
    def related_to_a_new_document(asked: models.RelatedRequest) -> Response:
        """The same for a document that is not in the index."""
        query, run = answers.as_query(asked)._replace(vector=tuple(asked.vector) if asked.vector else None), Run(1)
        settings = RelatedSettings.among(vars(asked))
        rows = answers.links_for_json(current.get(), answers.with_further(query, asked, settings), settings, run)
        is_warned = run.counts["without_vector"] or run.counts["cut_texts"] or _has_filters(settings)
        return _links(rows, run.warnings if is_warned else ())

    @routes.post("/recommend", response_model=models.Recommendations)
    def recommend(asked: models.RecommendRequest) -> Any:
        """The rows of `docsim recommend`, with titles."""
        settings, run = RecommendSettings.among(vars(asked)), Run(1)
        items, rejected = items_of_ids(asked.ids) + _items(asked.items, run), _items(asked.not_, run)
        result = current.get().recommend(items, settings, run, rejected, titles=True)
        return {"recommendations": result.table().to_pylist(), "warnings": run.warnings}

    @routes.get("/health", response_model=models.Health)
    def health() -> Any:
        """Whether the index opens."""
        current.get()
        return {"status": "ok"}

    @routes.get("/info", response_model=Info)
    def info() -> Any:
        """As `docsim index info --json`."""
        return current.get().info()

    @routes.get("/documents", response_model=models.Hits)
    def documents(
        q: Annotated[str, Query(max_length=models.MAX_QUERY)], limit: models.Count = 20, start: models.Start = 0
    ) -> Any:
        """The records that a title, an author, a DOI, an id or some words find, passing over the first `start`."""
        hits, has_more = answers.search(current.get(), q, limit, start)
        return {"documents": hits, "next": start + limit if has_more else None}

    @routes.get("/document", response_model=models.Document, response_model_exclude_unset=True)
    def document(id: models.Id) -> Any:
        """A record as it is stored."""
        searcher = current.get()
        return searcher.record(id) | ({"columns": further} if (further := searcher.further(id)) else {})

    @routes.post("/check", response_model=models.Report)
    def check(asked: models.CheckRequest) -> Any:
        """One report of `docsim check --json`."""
        settings, run = CheckSettings.among(vars(asked) | {"ignore": None}), Run(1)
        [report] = current.get().check([answers.as_query(asked)], asked.exclude, settings, run, _ignored(asked))
        return {**report, "warnings": run.warnings}

    @routes.post("/compare", response_model=models.Comparison)
    def compare(asked: models.CompareRequest) -> Any:
        """As `docsim compare --json`, with `warnings` if there are any."""
        cleaner, run = Cleaner(analyser, _ignored(asked), asked.skip_quotes, asked.skip_references), Run(1)
        comparison = compare_texts(asked.a, asked.b, analyser, cleaner, run.warn)
        return {**comparison, "warnings": run.warnings} if run.warnings else comparison

    return routes


def _settings_of(asked: models.RelatedById) -> RelatedSettings:
    options = {name: tuple(one) if isinstance(one, list) else one for name, one in vars(asked).items() if name != "id"}
    return _checked_settings(**options)


@lru_cache(64)  # Nearly all requests have the same options.
def _checked_settings(**options: Any) -> RelatedSettings:
    return RelatedSettings.among(options)


def _has_filters(settings: RelatedSettings) -> bool:
    return settings.filters_by_field or settings.max_score < 1


def _items(given: models.Items, run: Run) -> list[Item]:
    listed = [answers.as_record(one) for one in given if not isinstance(one, str)]
    if not all(record.keys() & {"id", "doi", *records.TEXT_FIELDS} for record in listed):
        raise UsageError("Each record of a list needs one of id, doi, title, abstract, keywords and text.")
    pasted = (item for one in given if isinstance(one, str) for item in forms.pasted_items(one, run.warn))
    try:
        return limited(chain(pasted, items_of_records(listed, run) if listed else ()))
    except InputError as error:  # Of the request, and not of the index.
        raise UsageError(str(error)) from None


def _ignored(asked: models.LeaveOutOptions) -> list[records.Query]:
    return forms.within_total(list(map(records.Query.of, asked.ignore)))


def _links(rows: list[answers.Row], warnings: Sequence[str] = ()) -> Response:
    """Checking each word against the model again would take as long as the query."""
    return Response(
        orjson.dumps({"links": rows, "warnings": warnings} if warnings else {"links": rows}),
        media_type="application/json",
    )
