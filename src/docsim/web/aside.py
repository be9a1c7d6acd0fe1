"""Answers a long request in another process. In a thread it would hold the interpreter, and so all other requests."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache

import anyio
import anyio.to_process
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from docsim.process import tune_process
from docsim.web.sessions import is_signed_in

LONG_REQUESTS = 4  # Checks, comparisons and recommendations at once. Others wait, and so hold no thread.
_LONG_BYTES = 1 << 14  # A shorter body is answered in much less time than a process takes to start.
_NICENESS = 2
_REPORTING_SECONDS = 0.5
_SENT_ALONG = "type", "http_version", "method", "scheme", "path", "raw_path", "root_path", "query_string", "headers"

Opener = Callable[[], AbstractContextManager[ASGIApp]]


def is_long(scope: Scope) -> bool:
    return scope.get("method") == "POST" and scope["path"] != "/api/related"


class Aside:
    """Stands behind the guards, which hand on a body in one piece. `opened` gives the routes in the other process.

    A process starts when none is free, and stays for later requests. What fails there is tried again here, where the
    cause reaches the log.
    """

    def __init__(self, app: ASGIApp, opened: Opener) -> None:
        self._app, self._opened, self._processes = app, opened, anyio.CapacityLimiter(LONG_REQUESTS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not is_long(scope):
            return await self._app(scope, receive, send)
        request = await receive()
        try:
            answer = await self._answer(scope, request) if len(request["body"]) >= _LONG_BYTES else []
        except KeyboardInterrupt:  # Of the other process: Ctrl-C reaches all.
            return await JSONResponse({"detail": "The server is stopping."}, 503)(scope, receive, send)
        if not answer:
            return await self._app(scope, replaying(request, receive), send)
        for message in answer:
            await send(message)
        return None

    async def _answer(self, scope: Scope, request: Message) -> list[Message]:
        asked = {name: scope[name] for name in _SENT_ALONG if name in scope}, request, is_signed_in.get()
        try:
            return await anyio.to_process.run_sync(
                _answer_there, self._opened, *asked, cancellable=True, limiter=self._processes
            )
        except (anyio.BrokenWorkerProcess, OSError):
            print("Warning: the process for a long request failed, so others may wait for that one.", file=sys.stderr)
            return []


def replaying(request: Message, receive: Receive) -> Receive:
    """What gives a message that has been received, once more."""
    waiting = [request]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay


def _answer_there(opened: Opener, scope: Scope, request: Message, signed_in: bool) -> list[Message]:
    """Nothing, unless it succeeds or the fault is the client's."""
    answer: list[Message] = []

    async def send(message: Message) -> None:
        answer.append(message)

    async def run(app: ASGIApp) -> None:
        await app(scope, replaying(request, asyncio.Queue[Message]().get), send)

    _settle_in()
    is_signed_in.set(signed_in)
    with _interruptible(), suppress(Exception), opened() as app:
        asyncio.run(run(app))
        return answer if answer[0]["status"] < 500 else []
    return []


@contextmanager
def _interruptible() -> Iterator[None]:
    """And not afterwards: an idle process would report an interrupt as its answer to the next request."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:  # Once that is reported, the process is not to wait for the request's thread.
        threading.Timer(_REPORTING_SECONDS, os._exit, [130]).start()
        raise
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


@cache
def _settle_in() -> None:
    tune_process()
    if hasattr(os, "nice"):  # So that a short request gets a core first.
        os.nice(_NICENESS)
