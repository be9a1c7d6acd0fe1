"""Who is signed in. Each sign-in is an empty file, so that every worker knows at once when it ends."""

import secrets
import time
from contextlib import suppress
from contextvars import ContextVar
from hashlib import sha256
from pathlib import Path

LIFETIME = 12 * 60 * 60  # Seconds from signing in, however busy they were.
is_signed_in = ContextVar("is_signed_in", default=False)  # Of the request that is being answered.


class Sessions:
    """A key is random, so it tells nothing of the token: other servers on this host are sent the cookie too."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def begin(self) -> str:
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        for path in self._folder.iterdir():
            if not _is_fresh(path):
                path.unlink(missing_ok=True)
        key = secrets.token_urlsafe(32)
        self._path(key).touch()
        return key

    def is_open(self, key: str) -> bool:
        return _is_fresh(self._path(key))

    def end(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self._folder / sha256(key.encode(errors="replace")).hexdigest()


def _is_fresh(path: Path) -> bool:
    with suppress(FileNotFoundError):
        return time.time() < path.stat().st_mtime + LIFETIME
    return False
