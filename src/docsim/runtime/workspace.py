"""A run's folder for what it spills and for its finished steps."""

import os
import re
import secrets
import shutil
import tempfile
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from docsim.errors import OutputError, UsageError
from docsim.runtime.spill import reporting_work

_NAME = re.compile(r"_docsim-(?:work|spill)-[0-9a-f]{16}")  # Hidden from readers, should it lie among the inputs.


class Workspace:
    """A folder of our own within the user's, made on first use and locked while the run lasts."""

    def __init__(self, parent: Path | None = None) -> None:
        self.parent = Path(tempfile.gettempdir()) if parent is None else parent
        self._name = f"_docsim-spill-{secrets.token_hex(8)}"
        self._lock: Any = None
        self._making, self._numbers = threading.Lock(), count()
        self.found_other_work = False
        if parent is not None:
            try:
                parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise UsageError(f"`work_dir` {parent} cannot be used as a folder ({error.strerror}).") from None
        self._clear_others()

    def claim(self, fingerprint: str) -> Path:
        """Use the folder in which an earlier run with this fingerprint left its steps, if there was one."""
        self._name = f"_docsim-work-{fingerprint[:16]}"
        return self.folder

    @property
    def folder(self) -> Path:
        with self._making:
            if self._lock is None:
                self._open()
        return self.parent / self._name

    def new_path(self) -> Path:
        return self.folder / "spill" / str(next(self._numbers))

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.parent).free

    def close(self, keep_steps: bool = False) -> None:
        if self._lock is not None:
            folder = self.parent / self._name
            shutil.rmtree(folder / "spill" if keep_steps else folder, ignore_errors=True)
            self._lock.release()
            with suppress(OSError):
                folder.rmdir()  # Windows keeps the lock's file, and so the folder, until now.

    def _open(self) -> None:
        import filelock

        folder = self.parent / self._name
        with reporting_work(self.parent):
            folder.mkdir(0o700, exist_ok=True)
            lock = filelock.FileLock(folder / "lock", blocking=False, thread_local=False)
            try:
                lock.acquire()
            except filelock.Timeout:
                raise OutputError(f"{self.parent}: the same run is under way in this `work_dir` already.") from None
            self._lock = lock
            shutil.rmtree(folder / "spill", ignore_errors=True)
            (folder / "spill").mkdir()
        self._clear_others()

    def _clear_others(self) -> None:
        """What killed runs left. A folder without `spill` and without steps may be one that is only now being made."""
        for name in filter(_NAME.fullmatch, os.listdir(self.parent) if os.access(self.parent, os.R_OK) else ()):
            import filelock

            other = self.parent / name
            if name != self._name and ("spill" in name or "work" in self._name):
                with suppress(OSError):
                    if set(os.listdir(other)) - {"lock"}:
                        with filelock.FileLock(other / "lock", blocking=False):
                            self.found_other_work |= "work" in name
                            shutil.rmtree(other)
