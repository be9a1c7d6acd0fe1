"""The thread pool on which kernels run."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from docsim.runtime.cgroups import core_quotas

Item = TypeVar("Item")
Value = TypeVar("Value")


def available_cores() -> int:
    """The cores this process may use, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *core_quotas()])


def ranges(count: int, size: int) -> list[tuple[int, int]]:
    """Cut `range(count)` into (start, stop) pieces of `size`."""
    return [(start, min(start + size, count)) for start in range(0, count, size)]


def per_thread(make: Callable[[], Value]) -> Callable[[], Value]:
    """Wrap `make` so that each thread gets one value of its own: scratch space that is allocated once."""
    local = threading.local()

    def get() -> Value:
        if not hasattr(local, "value"):
            local.value = make()
        return local.value

    return get


class Workers:
    """Runs tasks on `threads` threads. With one thread, they run on the caller's."""

    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads or available_cores()
        self._pool = ThreadPoolExecutor(self.threads, "docsim") if self.threads > 1 else None

    def close(self) -> None:
        """Drop the tasks that have not begun, and wait for the others."""
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def read_ahead(self, read: Callable[[], bytes]) -> Iterator[bytes]:
        """Yield `read()` until it is empty. A worker makes each call while the caller works on the last result."""
        if self._pool is None:
            yield from iter(read, b"")
            return
        following = self._pool.submit(read)
        try:
            while chunk := following.result():
                following = self._pool.submit(read)
                yield chunk
        finally:
            wait([following])  # The caller is about to close the file.

    def map(self, task: Callable[[Item], Value], items: Iterable[Item]) -> Iterator[Value]:
        """Yield `task(item)` in order. Only a few items are in flight, so a stream of items stays a stream."""
        if self._pool is None:
            yield from map(task, items)
            return
        pending: deque[Future[Value]] = deque()
        for item in items:
            pending.append(self._pool.submit(task, item))
            if len(pending) > 2 * self.threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
