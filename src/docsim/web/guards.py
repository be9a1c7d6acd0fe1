"""What a request must pass before it reaches a route, and the headers of every answer."""

import asyncio
import hmac
import ipaddress
from collections.abc import Awaitable, Callable, MutableMapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote, urlsplit

from fastapi import Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

from docsim.web.aside import LONG_REQUESTS, is_long, replaying
from docsim.web.forms import read_form
from docsim.web.models import MAX_BODY_BYTES
from docsim.web.page import page
from docsim.web.sessions import LIFETIME, Sessions, is_signed_in

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]

_COOKIE = "docsim"
_SIGN_IN, _SIGN_OUT = "/sign-in", "/sign-out"
_SIGN_IN_BYTES = 1 << 14
_POLICY = b"default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def problem(request: Request, status: int, message: str) -> Response:
    """JSON for the API, and a page for people."""
    if request.scope["path"].startswith(("/api/", "/openapi")):
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
        return JSONResponse({"detail": message.encode(errors="replace").decode()}, status, headers)
    return page("problem", status, code=status, message=message)


class Guards:
    """`own_host` is the name of a loopback address that the server is bound to, or None."""

    def __init__(self, app: App, own_host: str | None, token: str | None, sessions: Sessions) -> None:
        self._app, self._own_host, self._token, self._sessions = app, own_host, token, sessions
        self._long_turns = asyncio.Semaphore(LONG_REQUESTS)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                is_cached = any(name == b"cache-control" for name, _ in message["headers"])
                caching = [] if is_cached else [(b"cache-control", b"no-store")]
                message["headers"] = [*message["headers"], *_HEADERS, *caching]
            await send(message)

        request = Request(scope, receive)
        is_signed_in.set(bool(self._token and (key := request.cookies.get(_COOKIE)) and self._sessions.is_open(key)))
        answer: App | None = self._refusal(request)
        if answer is None and request.method not in ("GET", "HEAD"):
            signing = self._token and {_SIGN_IN: self._sign_in, _SIGN_OUT: self._sign_out}.get(scope["path"])
            limit = _SIGN_IN_BYTES if signing else MAX_BODY_BYTES
            body = await _read_body(request, limit)
            if body is None:
                answer = problem(request, 413, f"The request is over the limit of {limit:,} bytes.")
            else:
                receive = replaying({"type": "http.request", "body": body, "more_body": False}, receive)
                answer = await signing(Request(scope, receive)) if signing else None
        if answer is None and is_long(scope):
            async with self._long_turns:
                return await self._app(scope, receive, send_with_headers)
        return await (answer or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        if self._own_host and not _is_own(request.headers.get("host", ""), self._own_host):
            # Or a web site could point its own name at this address, and read the index through a visitor's browser.
            return problem(request, 400, "The Host header must name this machine, as localhost or 127.0.0.1 do.")
        path = request.scope["path"]
        if (
            not self._token
            or path.startswith("/static/")
            or (path in (_SIGN_IN, _SIGN_OUT) and request.method == "POST")
        ):
            return None
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        has_token = scheme.lower() == "bearer" and _are_equal(given.strip(), self._token)
        if has_token or is_signed_in.get():
            return None
        if path.startswith(("/api/", "/openapi")):
            return problem(request, 401, "The token is missing or wrong. Send it as: Authorization: Bearer TOKEN")
        query = request.scope["query_string"].decode("latin-1")
        target = quote(path) + "?" * bool(query) + query
        return page("sign_in", 401, target=target, is_wrong=False, has_ended=_COOKIE in request.cookies)

    async def _sign_in(self, request: Request) -> Response:
        try:
            form = await read_form(request)
        except ValueError as error:
            return problem(request, 400, str(error))
        target = form.get("target", "/")
        if not _are_equal(form.get("token", ""), self._token or ""):
            return page("sign_in", 401, target=target, is_wrong=True, has_ended=False)
        is_here = (
            target.startswith("/") and target[1:2] not in ("/", "\\") and not target.startswith((_SIGN_IN, _SIGN_OUT))
        )
        answer = RedirectResponse(target if is_here else "/", 303)
        self._sessions.end(request.cookies.get(_COOKIE, ""))
        is_secure = request.scope["scheme"] == "https"
        answer.set_cookie(_COOKIE, self._sessions.begin(), LIFETIME, httponly=True, samesite="lax", secure=is_secure)
        return answer

    async def _sign_out(self, request: Request) -> Response:
        answer = RedirectResponse("/", 303)
        if key := request.cookies.get(_COOKIE):  # Another site's form comes without it, and so ends nothing.
            self._sessions.end(key)
            answer.delete_cookie(_COOKIE, httponly=True)
        return answer


@lru_cache(16)
def _is_own(host: str, own_host: str) -> bool:
    try:
        name = "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return False
    return is_loopback(name) or name == own_host


def _are_equal(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode(errors="replace"))


async def _read_body(request: Request, limit: int) -> bytes | None:
    """None if it is too large, whatever its Content-Length says."""
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and (len(declared) > 12 or int(declared) > 4 * limit):
        return None
    body, size, message = bytearray(), 0, {"more_body": True}
    # A little more than the limit is read and dropped, since a client that is still sending would miss the answer.
    while message.get("more_body") and size <= 4 * limit:
        message = dict(await request.receive())
        size += len(chunk := message.get("body") or b"")  # type: ignore[arg-type]
        if size <= limit:
            body += chunk  # type: ignore[arg-type]
    return bytes(body) if size <= limit else None
