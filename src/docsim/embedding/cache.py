"""The vectors that a model has given, by a hash of the text. Each is saved at once, so a killed run loses none."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from docsim.embedding.model import Encoded, Model
from docsim.errors import OutputError, Warn, reporting
from docsim.runtime import ranges

_KEYS_AT_ONCE = 500
_LOCK_SECONDS = 120
_OF_OBJECTS: WeakKeyDictionary[object, "Cache"] = WeakKeyDictionary()


class Cached(NamedTuple):
    unit: bytes
    is_cut: bool


def cache_folder() -> Path:
    own, common = os.environ.get("DOCSIM_CACHE_DIR"), os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(os.path.expanduser(own or os.path.join(common, "docsim")))


def text_key(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


class Cache:
    """One SQLite file, which any number of runs may share. Without a path, a temporary one."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._database = sqlite3.connect(path or "", _LOCK_SECONDS, check_same_thread=False)
        self._database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, unit BLOB, is_cut INTEGER)")

    def get(self, keys: list[bytes]) -> dict[bytes, Cached]:
        found: dict[bytes, Cached] = {}
        with self._reporting():
            for start, stop in ranges(len(keys), _KEYS_AT_ONCE):
                query = f"SELECT * FROM vectors WHERE key IN ({','.join('?' * (stop - start))})"
                found |= {key: Cached(*rest) for key, *rest in self._database.execute(query, keys[start:stop])}
        return found

    def put(self, keys: list[bytes], encoded: Encoded) -> None:
        rows = zip(keys, map(bytes, encoded.units.astype("<i2")), encoded.is_cut.tolist(), strict=True)
        with self._reporting(), self._database:
            self._database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)

    def close(self) -> None:
        self._database.close()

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
        cache = Cache(path)
    except (OSError, sqlite3.Error) as error:
        warn(
            f"Cannot use the cache {path} ({getattr(error, 'strerror', error)}), so this run's embeddings are not "
            "saved. If it is damaged, delete it. DOCSIM_CACHE_DIR names another folder."
        )
        cache = Cache()
    with closing(cache):
        yield cache
