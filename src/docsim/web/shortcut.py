"""Answers one route without FastAPI's routing and dependencies, which take a fifth as long as a query."""

from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from docsim.errors import DocsimError


class Shortcut:
    """For a GET route that takes only the request. It is a route like the others too, for the schema and for a 405."""

    def __init__(
        self,
        app: ASGIApp,
        path: str,
        endpoint: Callable[[Request], Awaitable[Response]],
        on_error: Callable[[Request, Exception], Response],
    ) -> None:
        self._app, self._path, self._endpoint, self._on_error = app, path, endpoint, on_error

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") != self._path or scope.get("method") != "GET":
            return await self._app(scope, receive, send)
        try:
            answer = await self._endpoint(request := Request(scope, receive))
        except (DocsimError, RequestValidationError) as error:
            answer = self._on_error(request, error)
        return await answer(scope, receive, send)
