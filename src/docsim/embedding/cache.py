"""The vectors that a model has given, by a hash of the text. Each is saved at once, so a killed run loses none."""

import hashlib
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from docsim.embedding.model import Encoded, Model
from docsim.errors import OutputError, Warn, reporting
from docsim.runtime import ranges
from docsim.runtime.user_cache import cache_folder

_KEYS_AT_ONCE = 500
_LOCK_SECONDS = 120
_OF_OBJECTS: WeakKeyDictionary[object, "Cache"] = WeakKeyDictionary()


class Cached(NamedTuple):
    unit: bytes
    is_cut: bool


def text_key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


class Cache:
    """One SQLite file, which any number of runs and threads may share. Without a path, a temporary one.

    Once the file takes no more, since it is read-only or its disk is full, new vectors go to a temporary one.
    """

    def __init__(self, path: Path | None = None, warn: Warn | None = None) -> None:
        self._path, self._warn, self._lock = path, warn, threading.Lock()
        self._spare: Cache | None = None
        self._database = sqlite3.connect(path or "", _LOCK_SECONDS, check_same_thread=False)
        self._database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, unit BLOB, is_cut INTEGER)")

    def get(self, keys: list[bytes]) -> dict[bytes, Cached]:
        found = self._spare.get(keys) if self._spare else {}
        with self._reporting(), self._lock:
            for start, stop in ranges(len(keys), _KEYS_AT_ONCE):
                query = f"SELECT * FROM vectors WHERE key IN ({','.join('?' * (stop - start))})"
                found |= {key: Cached(*rest) for key, *rest in self._database.execute(query, keys[start:stop])}
        return found

    def put(self, keys: list[bytes], encoded: Encoded) -> None:
        rows = zip(keys, map(bytes, encoded.units.astype("<i2")), encoded.is_cut.tolist(), strict=True)
        with self._reporting(), self._lock:
            if not self._spare:
                try:
                    with self._database:
                        self._database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)
                    return
                except sqlite3.Error as error:
                    if not self._warn:
                        raise
                    self._warn(_not_saved(self._path, error))
                    self._spare = Cache()
            self._spare.put(keys, encoded)

    def close(self) -> None:
        self._database.close()
        if self._spare:
            self._spare.close()

    def _reporting(self) -> AbstractContextManager[None]:
        advice = "If it is damaged, delete it. DOCSIM_CACHE_DIR names another folder."
        place = self._path or "in the temporary folder"
        return reporting(
            sqlite3.Error, lambda error: OutputError(f"Cannot use the cache of embeddings {place}: {error}. {advice}")
        )


@contextmanager
def open_cache(model: Model, warn: Warn) -> Iterator[Cache]:
    """That of an object without a name lasts as long as the object."""
    if model.fingerprint is None:
        cache = Cache()
        with suppress(TypeError):  # It cannot be a key.
            cache = _OF_OBJECTS.setdefault(model.given, cache)
        yield cache
        return
    path = cache_folder() / f"embeddings-{model.fingerprint}.sqlite"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        cache = Cache(path, warn)
    except (OSError, sqlite3.Error) as error:
        warn(_not_saved(path, error))
        cache = Cache()
    with closing(cache):
        yield cache


def _not_saved(path: Path | None, error: Exception) -> str:
    return (
        f"Cannot use the cache {path} ({getattr(error, 'strerror', error)}), so this run's embeddings are not "
        "saved. If it is damaged, delete it. DOCSIM_CACHE_DIR names another folder."
    )
