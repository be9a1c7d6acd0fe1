"""Follows an index folder from one commit to the next."""

import os
import threading
from pathlib import Path

from docsim.index.snapshot import Snapshot
from docsim.index.store.manifest import MANIFEST


class Current:
    """Hands out the latest snapshot. One that is in use stays whole, even when a writer has deleted its files."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._manifest = folder, str(folder / MANIFEST)
        self._lock = threading.Lock()
        self._latest: tuple[object, Snapshot] | None = None
        self.get()

    def get(self) -> Snapshot:
        latest, stamp = self._latest, self._stamp()
        if latest and stamp in (latest[0], None):  # Without a manifest, the folder was moved: the maps still hold.
            return latest[1]
        with self._lock:  # Or each of many threads would open a new commit for itself.
            if not self._latest or self._latest[0] != stamp:
                self._latest = stamp, Snapshot.open(self.folder, latest[1] if latest else None)
            return self._latest[1]

    def verify(self) -> Snapshot:
        """Open the files anew, since one may have been cut short under its map, and check them whole."""
        snapshot = Snapshot.open(self.folder)
        for file in snapshot.files:
            file.verify()
        return snapshot

    def close(self) -> None:
        with self._lock:
            self._latest = None

    def _stamp(self) -> object:
        try:
            status = os.stat(self._manifest)
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size
