"""Forces a growing file to disk while the work goes on, which leaves its last sync little to wait for."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import IO

_PAUSE_SECONDS = 0.1
_WORTH_SYNCING = 1 << 23  # Bytes.


@contextmanager
def syncing(file: IO[bytes]) -> Iterator[None]:
    """The system reports a failure only once, so that the last sync would hide it. The end of the block raises it."""

    def follow(descriptor: int) -> None:
        synced = 0
        while True:
            if (size := os.fstat(descriptor).st_size) >= synced + _WORTH_SYNCING:
                os.fsync(descriptor)
                synced = size
            if is_over.wait(_PAUSE_SECONDS):
                return

    is_over = threading.Event()
    with ThreadPoolExecutor(1) as waiter:
        followed = waiter.submit(follow, file.fileno())
        try:
            yield
        finally:
            is_over.set()
        followed.result()
