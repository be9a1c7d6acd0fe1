"""Puts the routes and guards together, and turns errors into answers."""

import gc
import json
import os
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import anyio.to_thread
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.types import Lifespan

from docsim.errors import DocsimError, UnknownIdError, UsageError
from docsim.index.current import Current
from docsim.linking.explain import Explanations
from docsim.process import tune_process
from docsim.version import __version__
from docsim.web.api import api_routes
from docsim.web.aside import LONG_REQUESTS, Aside
from docsim.web.explanation_json import as_json
from docsim.web.groups import DuplicateGroups
from docsim.web.guards import Guards, problem
from docsim.web.listing import listing_routes
from docsim.web.page import page_routes
from docsim.web.sessions import Sessions
from docsim.web.shortcut import Shortcut

SITE_VARIABLE = "DOCSIM_SITE"
_THREADS = LONG_REQUESTS + 2  # More would only take turns at the interpreter, and each holds memory.
_SWITCH_SECONDS = (
    0.0002  # A query lets go of the interpreter some thirty times, and beside a thread waits so long each.
)


@dataclass
class Site:
    folder: str
    scratch: str  # A private folder that the workers share.
    own_host: str | None = "127.0.0.1"
    token: str | None = None
    cors: tuple[str, ...] = ()
    collection: str | None = None  # Its name in a result, if not that of the folder.


def create_app(site: Site, has_processes: bool = False) -> FastAPI:
    """With `has_processes`, long requests are answered aside."""
    current, groups = Current(Path(site.folder)), DuplicateGroups(Path(site.scratch))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        anyio.to_thread.current_default_thread_limiter().total_tokens = _THREADS
        current.get().warm_up()
        as_json(Explanations.none())
        gc.freeze()  # Or each full collection would walk Numba's objects, while requests wait.
        yield
        groups.close()

    app = _routes(site, current, groups, lifespan)
    if has_processes:
        app.add_middleware(Aside, opened=partial(_opened_aside, site))
    app.add_middleware(
        Guards, own_host=site.own_host, token=site.token, sessions=Sessions(Path(site.scratch, "sessions"))
    )
    if site.cors:
        headers = ["Authorization", "Content-Type"]
        app.add_middleware(
            CORSMiddleware, allow_origins=site.cors, allow_methods=["GET", "POST"], allow_headers=headers
        )
    return app


def app_for_worker() -> FastAPI:
    tune_process()
    sys.setswitchinterval(_SWITCH_SECONDS)
    return create_app(Site(**json.loads(os.environ[SITE_VARIABLE])), has_processes=True)


def _routes(site: Site, current: Current, groups: DuplicateGroups, lifespan: Lifespan[FastAPI] | None) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from another host.
    app = FastAPI(title="docsim", version=__version__, docs_url=None, redoc_url=None, lifespan=lifespan)
    app.include_router(api := api_routes(current))
    is_temporary = Path(site.folder) == Path(site.scratch, "index")
    app.include_router(page_routes(current, groups, site.collection or ("A temporary index" if is_temporary else None)))
    app.include_router(listing_routes(current))
    for kind in (DocsimError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _answer_error)
    busiest = next(route for route in api.routes if isinstance(route, APIRoute) and route.name == "related_to_a_record")
    app.add_middleware(Shortcut, path=busiest.path, endpoint=busiest.endpoint, on_error=_answer_error)
    return app


@contextmanager
def _opened_aside(site: Site) -> Iterator[FastAPI]:
    """For one request, or an idle process would keep the files of an old commit on the disk."""
    with closing(Current(Path(site.folder))) as current:
        yield _routes(site, current, DuplicateGroups(Path(site.scratch)), None)


def _answer_error(request: Request, error: Any) -> Response:
    if isinstance(error, RequestValidationError):
        return problem(request, 422, "; ".join(map(_describe, error.errors()[:5])) + ".")
    if isinstance(error, HTTPException):
        causes = {404: "There is nothing at this address.", 405: f"{request.method} is not allowed here."}
        answer = problem(request, error.status_code, causes.get(error.status_code, f"{error.detail}."))
        answer.headers.update(error.headers or {})
        return answer
    if isinstance(error, UsageError):
        return problem(
            request, 404 if isinstance(error, UnknownIdError) else 400, str(error).replace("`with_` ", "`with` ")
        )
    print(f"Error: {error}", file=sys.stderr)  # It names files of the server, which a client need not know.
    return problem(request, 503, "The index cannot be read just now. The server's log has the cause.")


def _describe(error: dict[str, Any]) -> str:
    """Without the value, which may be someone's manuscript."""
    if error["type"] == "json_invalid":
        cause = error.get("ctx", {}).get("error", "cut off").removesuffix(" at")
        return f"The body is not valid JSON ({cause} at character {error['loc'][-1]})"
    if error["loc"] == ("body",) and error["type"] != "string_unicode":
        return "The body must be a JSON object, sent with Content-Type: application/json"
    return f"{'.'.join(str(part)[:80] for part in error['loc'][1:] or error['loc'])}: {error['msg']}"
