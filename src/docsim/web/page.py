"""The page's views. Each is rendered here, and works without scripts."""

import base64
import binascii
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import HTMLResponse

from docsim import records
from docsim.errors import DamagedIndexError, InputError, UsageError, Warn
from docsim.html.rendering import render, static_file
from docsim.html.views import check_view, comparison_view
from docsim.index.current import Current
from docsim.index.searcher import Searcher
from docsim.overlap.passages import compare_texts
from docsim.reading import queries
from docsim.runtime import Run
from docsim.settings import CheckSettings, RelatedSettings
from docsim.web import answers, models
from docsim.web.graph import neighbourhood
from docsim.web.groups import DuplicateGroups

_HITS = 30
_SAMPLES = 6
_STATIC = {"docsim.css": "text/css", "docsim.js": "text/javascript", "icon.svg": "image/svg+xml"}


def page(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(render(f"{template}.html", is_served=True, **values), status)


async def read_form(request: Request) -> dict[str, str]:
    """Not as multipart, which would put a large manuscript in a temporary file."""
    try:
        return dict(parse_qsl((await request.body()).decode(errors="replace"), max_num_fields=20))
    except ValueError:
        raise UsageError("The form has too many fields.") from None


Form = Annotated[dict[str, str], Depends(read_form)]


def page_routes(current: Current, groups: DuplicateGroups) -> APIRouter:
    routes = APIRouter(include_in_schema=False)

    @routes.get("/")
    def find(q: Annotated[str, Query(max_length=models.MAX_QUERY)] = "") -> Response:
        searcher = current.get()
        hits = list(map(answers.hit, searcher.search(q, _HITS) if q.strip() else searcher.sample(_SAMPLES)))
        return page("search", q=q.strip(), hits=hits, most=_HITS, documents=searcher.size)

    @routes.get("/document")
    def document(id: models.Id, similarity: models.Similarity | None = None) -> Response:
        searcher = current.get()
        links = answers.links(searcher, id, RelatedSettings(similarity=similarity, explain=True))
        own = searcher.settings.similarity
        return page(
            "document",
            record=searcher.record(id),
            links=links,
            similarities=["terms", "context", *["meaning"] * (own == "meaning")],
            similarity=similarity or own,
            chosen={"similarity": similarity} if similarity else {},
            **neighbourhood(searcher, links),
        )

    @routes.get("/check")
    def check_form() -> Response:
        return page("check", form={}, report=None, problem=None, warnings=[])

    @routes.post("/check")
    def check(form: Form) -> Response:
        searcher, settings, run = current.get(), CheckSettings(skip_references="skip_references" in form), Run(1)
        try:
            query, exclude = (
                _manuscript(form, run.warn),
                filter(None, map(str.strip, form.get("exclude", "").splitlines())),
            )
            [report] = searcher.check([query], exclude, settings, run)
        except DamagedIndexError:
            raise
        except (InputError, UsageError) as error:
            return page("check", 400, form=form, report=None, problem=str(error), warnings=[])
        return page(
            "check", form=form, report=check_view(report, query.text, searcher), problem=None, warnings=run.warnings
        )

    @routes.get("/compare")
    def compare_records(id: models.Id | None = None, other_id: models.Id | None = None) -> Response:
        if id is None or other_id is None:
            return page("compare", form={}, comparison=None, problem=None, ids=None)
        searcher = current.get()
        one, other = map(searcher.texts([id, other_id]).__getitem__, (id, other_id))
        comparison = _compared(searcher, (id, other_id), (one[: models.MAX_TEXT], other[: models.MAX_TEXT]))
        problem = f"Only the first {models.MAX_TEXT:,} characters are compared." * (
            max(len(one), len(other)) > models.MAX_TEXT
        )
        return page("compare", form={}, comparison=comparison, problem=problem, ids=(id, other_id))

    @routes.post("/compare")
    def compare(form: Form) -> Response:
        try:
            one, other = (_text(form.get(name, ""), "Paste a text into each box.") for name in "ab")
        except UsageError as error:
            return page("compare", 400, form=form, comparison=None, problem=str(error), ids=None)
        comparison = _compared(current.get(), ("First text", "Second text"), (one, other))
        return page("compare", form=form, comparison=comparison, problem=None, ids=None)

    @routes.get("/duplicates")
    def duplicates(number: Annotated[int, Query(alias="page", ge=1, le=10**9)] = 1) -> Response:
        return page("duplicates", found=groups.page(current.get(), number), number=number)

    @routes.get("/static/{name}")
    def static(name: str) -> Response:
        if name not in _STATIC:
            return page("problem", 404, code=404, message="There is no such file.")
        return Response(static_file(name), media_type=_STATIC[name], headers={"Cache-Control": "max-age=300"})

    return routes


def _compared(searcher: Searcher, names: tuple[str, str], texts: tuple[str, str]) -> dict[str, Any]:
    return comparison_view(compare_texts(*texts, searcher.analyser), names, texts)


def _manuscript(form: dict[str, str], warn: Warn) -> records.Query:
    if "file_name" not in form:
        return records.Query.of(_text(form.get("text", ""), "Paste a text, or choose a file."), "Your text")
    try:
        content = base64.urlsafe_b64decode(form.get("file", ""))
    except (binascii.Error, ValueError):
        raise UsageError("The file did not arrive whole. Choose it again.") from None
    query = queries.read_upload(form["file_name"][:200], content, warn)
    _text(query.text, f"{query.id} has no text.")
    return query


def _text(text: str, if_empty: str) -> str:
    if not text.strip():
        raise UsageError(if_empty)
    if len(text) > models.MAX_TEXT:
        raise UsageError(f"A text may have {models.MAX_TEXT:,} characters here. For more, use the docsim command.")
    return text
