"""Follows an index folder from one commit to the next."""

import os
import threading
from pathlib import Path

from docsim.index.searcher import Searcher
from docsim.reading.index_marks import MANIFEST


class Current:
    """Hands out a searcher for the latest commit."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._manifest = folder, str(folder / MANIFEST)
        self._lock = threading.Lock()
        self._latest: tuple[object, Searcher] | None = None
        self.get()

    def get(self) -> Searcher:
        latest, stamp = self._latest, self._stamp()
        if latest and stamp in (latest[0], None):  # Without a manifest, the folder was moved: the maps still hold.
            return latest[1]
        with self._lock:  # Or each of many threads would open a new commit for itself.
            if not self._latest or self._latest[0] != stamp:
                self._latest = stamp, Searcher(self.folder, latest[1] if latest else None)
            return self._latest[1]

    def close(self) -> None:
        with self._lock:
            self._latest = None

    def _stamp(self) -> object:
        try:
            status = os.stat(self._manifest)
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size
