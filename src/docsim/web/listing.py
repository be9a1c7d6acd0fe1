"""The page's ranked lists: a record's related documents, and what to read after a reading list."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response

from docsim.errors import DamagedIndexError, InputError, UsageError
from docsim.index.current import Current
from docsim.index.searcher import Searcher
from docsim.runtime import Run
from docsim.settings import RecommendSettings, RelatedSettings
from docsim.web import answers, forms, models
from docsim.web.filter_form import chosen_filters, filter_settings, filter_view, in_words
from docsim.web.folding import Entry, Folded, folded
from docsim.web.graph import neighbourhood
from docsim.web.page import page


def listing_routes(current: Current) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    @routes.get("/document")
    def document(request: Request, id: models.Id, similarity: models.Similarity | None = None) -> Response:
        searcher, filters, run = current.get(), chosen_filters(request.query_params), Run(1)
        record, own, problem = searcher.record(id), searcher.settings.similarity, None
        try:
            settings = RelatedSettings(similarity=similarity, explain=True, **filter_settings(filters))
            related = _related(searcher, record, settings, run)
        except UsageError as error:
            related, problem = Folded([], [], False), in_words(str(error))
        return page(
            "document",
            400 if problem else 200,
            record=record,
            further=searcher.further(id),
            related=related,
            problem=problem,
            warnings=[in_words(one) for one in dict.fromkeys(run.warnings) if not one.startswith("No links")],
            filters=filter_view(filters, searcher),
            similarities=["terms", "context", *["meaning"] * (own == "meaning")],
            similarity=similarity or own,
            chosen=({"similarity": similarity} if similarity else {}) | filters,
            **neighbourhood(searcher, related.entries),
        )

    @routes.get("/recommend")
    def recommend_form(request: Request) -> Response:
        return _recommend_page(current.get(), request.query_params)

    @routes.post("/recommend")
    def recommend(form: forms.Form) -> Response:
        searcher, run = current.get(), Run(1)
        try:
            settings = RecommendSettings(**filter_settings(chosen_filters(form)))
            items, rejected = (forms.reading_list(form, box, run.warn) for box in ("list", "not"))
            if not items:
                raise UsageError("Paste a reading list, or choose its files.")
            rows = searcher.recommend(items, settings, run, rejected, titles=True).table().to_pylist()
        except DamagedIndexError:
            raise
        except (InputError, UsageError) as error:
            return _recommend_page(searcher, form, problem=in_words(str(error)))
        entries = list(map(Entry, rows, searcher.records(row["id"] for row in rows)))
        indexed = set(filter(searcher.has, {id for row in rows for id in row["because"]}))
        found = {"list": Folded(entries, [], False), "indexed": indexed, "counts": run.counts}
        return _recommend_page(searcher, form, found | {"warnings": list(map(in_words, run.warnings))})

    return routes


def _related(searcher: Searcher, record: answers.Row, settings: RelatedSettings, run: Run) -> Folded:
    def best(count: int) -> list[answers.Row]:
        return answers.links(searcher, record["id"], replace(settings, top_links=count), run)

    for name in settings.differ or ():
        if name in record and not record[name]:
            run.warn(f"This record has no {name}, so that filter leaves nothing out.")
    related = folded(searcher, best, settings.top_links, record)
    return related._replace(own_copies=[]) if settings.max_score < 1 else related


def _recommend_page(
    searcher: Searcher, form: forms.Fields, found: dict[str, Any] | None = None, problem: str | None = None
) -> Response:
    filters = filter_view(chosen_filters(form), searcher)
    return page("recommend", 400 if problem else 200, form=form, filters=filters, found=found, problem=problem)
