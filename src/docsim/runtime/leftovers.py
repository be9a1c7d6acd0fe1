"""Temporary files and folders that a killed run left. One is told from that of a live run by its lock."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl


@contextmanager
def in_use(path: Path) -> Iterator[None]:
    """Hold the lock of a file or folder. Raises BlockingIOError if another has it.

    Windows has no such lock, and needs none for a file: one that is open cannot be deleted.
    """
    if sys.platform == "win32":
        yield
        return
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise
        except OSError:  # A file system without locks.
            pass
        yield
    finally:
        os.close(descriptor)


def clear_leftovers(folder: Path, pattern: str) -> None:
    """Delete what has such a name in the folder, and is not in use."""
    with suppress(OSError):
        for path in [folder / name for name in filter(re.compile(pattern).fullmatch, os.listdir(folder))]:
            with suppress(OSError), in_use(path):
                if not path.is_dir():
                    path.unlink()
                elif sys.platform != "win32":
                    shutil.rmtree(path)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder in the system's temporary one."""
    clear_leftovers(Path(tempfile.gettempdir()), r"docsim-scratch-\w{8}")
    with tempfile.TemporaryDirectory(prefix="docsim-scratch-") as folder, in_use(Path(folder)):
        yield Path(folder)
