"""What the operating system knows of memory, and handing memory back to it."""

import ctypes
import mmap
import os
from contextlib import suppress
from functools import cache
from typing import Any

from numpy.typing import NDArray

from docsim.runtime.cgroups import spare_memory

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def release_pages(mapped: NDArray[Any]) -> None:
    """Take a whole mapped file out of the resident set. It stays readable."""
    if hasattr(mmap, "MADV_DONTNEED") and mapped.nbytes:
        _libc().madvise(ctypes.c_void_p(mapped.ctypes.data), ctypes.c_size_t(mapped.nbytes), mmap.MADV_DONTNEED)


def trim_heap() -> None:
    """Return what has been freed, where the C library holds on to it."""
    with suppress(AttributeError):
        _libc().malloc_trim(0)


def keep_freed_memory() -> None:
    """Have glibc reuse a batch's buffers, which it would give back, and get again page by page. Not for a library."""
    with suppress(AttributeError):
        _libc().mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        _libc().mallopt(_M_TRIM_THRESHOLD, 128 << 20)


@cache
def _libc() -> Any:
    return ctypes.CDLL(None) if os.name == "posix" else None


def resident_bytes() -> int:
    import psutil

    return int(psutil.Process().memory_info().rss)


def available_bytes() -> int:
    """What this process could still take without swapping, within its container's limit."""
    import psutil

    return max(min([int(psutil.virtual_memory().available), *spare_memory()]), 0)
