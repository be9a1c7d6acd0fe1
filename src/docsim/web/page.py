"""The page's views. Each is rendered here, and works without scripts."""

import base64
import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import HTMLResponse

from docsim.errors import DamagedIndexError, InputError, UsageError
from docsim.html.pairs import pair_view, shown_text
from docsim.html.rendering import render, static_file
from docsim.html.scope import Scope
from docsim.html.views import check_view, comparison_view
from docsim.index.current import Current
from docsim.overlap.leaving_out import Cleaner
from docsim.overlap.passages import compare_texts
from docsim.runtime import Run
from docsim.settings import CheckSettings
from docsim.web import answers, forms, models
from docsim.web.groups import DuplicateGroups
from docsim.web.sessions import is_signed_in

_HITS = 30
_LAST_PAGE = models.MAX_START // _HITS + 1
_SAMPLES = 6
_STATIC = {"docsim.css": "text/css", "docsim.js": "text/javascript", "icon.svg": "image/svg+xml"}


def page(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(render(f"{template}.html", is_served=True, is_signed_in=is_signed_in.get(), **values), status)


def page_routes(current: Current, groups: DuplicateGroups, collection: str | None = None) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    @routes.get("/")
    def find(
        q: Annotated[str, Query(max_length=models.MAX_QUERY)] = "",
        number: Annotated[int, Query(alias="page", ge=1, le=_LAST_PAGE)] = 1,
    ) -> Response:
        searcher, start = current.get(), (number - 1) * _HITS
        if q := q.strip():
            hits, has_more = answers.search(searcher, q, _HITS, start)
        else:
            hits, has_more = list(map(answers.hit, searcher.sample(_SAMPLES))), False
        place = {"number": number, "start": start, "has_more": has_more, "last": _LAST_PAGE}
        return page("search", q=q, hits=hits, documents=searcher.size, **place)

    @routes.get("/check")
    def check_form() -> Response:
        return page("check", form={}, reports=None, problem=None)

    @routes.post("/check")
    def check(form: forms.Form) -> Response:
        searcher, settings, run, excluded = current.get(), _settings(form), Run(1), forms.excluded(form)
        try:
            query, ignored = forms.document(form, "text", "file", "Your text", run.warn), forms.ignored(form, run.warn)
            if query is None:
                raise UsageError("Paste a text, or choose a file.")
            [report] = searcher.check([query], excluded, settings, run, ignored)
        except DamagedIndexError:
            raise
        except (InputError, UsageError) as error:
            return page("check", 400, form=form, excluded=excluded, problem=str(error))
        scope = Scope.of(settings, ignored, run).against(searcher, excluded, collection)
        values = {"reports": [check_view(report, query.text, searcher)], "scope": scope}
        return _result("check", [query.id], values, form=form, excluded=excluded)

    @routes.get("/compare")
    def compare_records(id: models.Id | None = None, other_id: models.Id | None = None) -> Response:
        if id is None or other_id is None:
            return page("compare", form={}, comparison=None, problem=None, ids=None)
        searcher, ids, run = current.get(), (id, other_id), Run(1)
        one, other = (shown_text(query) for query in map(answers.as_stored, searcher.records(ids)))
        if max(len(one), len(other)) > models.MAX_TEXT:
            run.warn(f"Only the first {models.MAX_TEXT:,} characters are compared.")
        texts = one[: models.MAX_TEXT], other[: models.MAX_TEXT]
        view = pair_view(ids, texts, searcher.analyser, searcher.stock) | groups.shares(searcher, id, other_id)
        scope = Scope.of(CheckSettings(), [], run).against(searcher, [], collection)
        return _result("compare", ids, {"comparison": view, "scope": scope}, ids=ids)

    @routes.post("/compare")
    def compare(form: forms.Form) -> Response:
        analyser, settings, run = current.get().analyser, _settings(form), Run(1)
        try:
            one = forms.document(form, "a", "a_file", "First text", run.warn)
            other = forms.document(form, "b", "b_file", "Second text", run.warn)
            ignored = forms.ignored(form, run.warn)
            if one is None or other is None:
                raise UsageError("Paste a text into each box, or choose a file for it.")
        except (InputError, UsageError) as error:
            return page("compare", 400, form=form, problem=str(error), ids=None)
        names, texts = (one.id, other.id), (one.text, other.text)
        cleaner = Cleaner(analyser, ignored, settings.skip_quotes, settings.skip_references)
        view = comparison_view(compare_texts(*texts, analyser, cleaner, run.warn), names, texts)
        return _result(
            "compare", names, {"comparison": view, "scope": Scope.of(settings, ignored, run)}, form=form, ids=None
        )

    @routes.get("/duplicates")
    def duplicates(
        number: Annotated[int, Query(alias="page", ge=1, le=10**9)] = 1, group: models.Id | None = None
    ) -> Response:
        return page("duplicates", found=groups.page(current.get(), number, group), number=number, only=group)

    @routes.get("/static/{name}")
    def static(name: str) -> Response:
        if name not in _STATIC:
            return page("problem", 404, code=404, message="There is no such file.")
        return Response(static_file(name), media_type=_STATIC[name], headers={"Cache-Control": "max-age=300"})

    return routes


def _settings(form: forms.Fields) -> CheckSettings:
    return CheckSettings(skip_quotes="skip_quotes" in form, skip_references="skip_references" in form)


def _result(kind: str, names: Sequence[str], values: dict[str, Any], **more: Any) -> Response:
    """The link to the report holds the report. So it is of this very result, and the server keeps nothing for it."""
    content = base64.b64encode(render(f"report_{kind}.html", **values)).decode()
    name = re.sub(r"\W+", "-", " ".join([kind, *(PurePath(name).stem[:40] for name in names)]))
    download = {"name": f"{name}.html", "address": f"data:text/html;base64,{content}"}
    return page(kind, problem=None, download=download, **values, **more)
