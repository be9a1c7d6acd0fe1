"""Keeps compiled kernels on disk, in place of Numba's cache.

Each is one file, named for all that it depends on and renamed into place, so any number of processes may write at
once. Numba's numbers its files in a shared index, where two writers can give one signature the code of another.
Whatever goes wrong here costs a compilation, and never the run.
"""

import os
import sys
import uuid
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numba

from docsim.errors import DocsimWarning
from docsim.runtime.compiling.fingerprint import fingerprint, short_digest
from docsim.runtime.compiling.folders import folders_to_read, no_folder, writable_folder
from docsim.runtime.compiling.machine_code import packed, unpacked
from docsim.runtime.compiling.signatures import described, field_names
from docsim.version import __version__

Signature = Sequence[Any]
Watcher = Callable[["KernelCache", Signature], AbstractContextManager[object]]
_watchers: list[Watcher] = []
_PATIENCE_SECONDS = 60  # With another process that is compiling the same. It may have been suspended.


class KernelCache:
    """That of one kernel. Numba calls `load_overload` and `save_overload`."""

    cache_path = None

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel
        self.name = f"{kernel.__module__}:{kernel.__qualname__}"

    def load_overload(self, signature: Signature, context: Any) -> Any:
        with suppress(Exception):
            name = self.file_name(signature)
            for folder in folders_to_read():
                if content := _content(folder / name):
                    return unpacked(content, context)
        return None

    def save_overload(self, signature: Signature, result: Any) -> None:
        if (folder := writable_folder()) is None or result.library.has_dynamic_globals:
            return
        partial = folder / f"{uuid.uuid4().hex}.partial"
        with suppress(Exception), ExitStack() as stack:
            stack.callback(partial.unlink, missing_ok=True)
            content = packed(result)
            partial.write_bytes(_checksum(content) + content)
            os.replace(partial, folder / self.file_name(signature))
            for other in folder.glob(f"{self._stem}-*.kernel"):
                if not other.name.startswith(self.version):
                    other.unlink()

    def flush(self) -> None:
        """Nothing here is ever out of date."""

    def has(self, signature: Signature) -> bool:
        return self.place(signature) is not None

    def place(self, signature: Signature) -> Path | None:
        name = self.file_name(signature)
        return next((folder for folder in folders_to_read() if _content(folder / name)), None)

    def fill(self, signature: Signature) -> bool:
        """Compile it unless it is here. Gives whether it is here afterwards."""
        if not self.has(signature):
            if result := self._kernel.overloads.get(signature):
                self.save_overload(signature, result)
            else:
                self._kernel.compile(signature)
        return self.has(signature)

    def is_claimed(self, signature: Signature) -> bool:
        with self._claim(signature, 0) as is_ours:
            return not is_ours

    @contextmanager
    def making(self, signature: Signature) -> Iterator[None]:
        """Wait for any process that is compiling this, and then keep the others waiting."""
        if not _watchers and writable_folder() is None:
            warnings.warn(f"docsim compiles on every run. {no_folder()}", DocsimWarning, stacklevel=1)
        with ExitStack() as stack:
            for watch in _watchers:
                stack.enter_context(watch(self, signature))
            stack.enter_context(self._claim(signature, _PATIENCE_SECONDS))
            yield

    @contextmanager
    def _claim(self, signature: Signature, seconds: float) -> Iterator[bool]:
        """Gives False if another process has not let go in time. A claim only saves work: none is needed to write."""
        from filelock import FileLock, Timeout

        with ExitStack() as stack:
            is_ours = True
            if folder := writable_folder():
                path = folder / f"{self.file_name(signature)}.lock"
                try:
                    stack.enter_context(FileLock(path).acquire(seconds, poll_interval=0.01))
                    stack.callback(_remove, path)
                except Timeout:
                    is_ours = False
                except (OSError, NotImplementedError):  # A file system without locks.
                    pass
            yield is_ours

    def file_name(self, signature: Signature) -> str:
        processor = self._kernel.targetctx.codegen().magic_tuple()
        options = numba.__version__, numba.config.BOUNDSCHECK, int(numba.config.OPT)
        variant = short_digest((described(signature), field_names(signature), processor, options))
        return f"{self.version}-{variant}.kernel"

    @cached_property
    def _stem(self) -> str:
        name = self.name.removeprefix("docsim.").translate(str.maketrans(":<>", ".__"))
        return f"{name}-{sys.implementation.cache_tag}{getattr(sys, 'abiflags', '')}"

    @cached_property
    def version(self) -> str:
        return f"{self._stem}-{short_digest((__version__, fingerprint(self._kernel)))}"


def cache_of(kernel: object) -> KernelCache | None:
    """None where Numba's own cache is in use."""
    cache = getattr(kernel, "_cache", None)
    return cache if isinstance(cache, KernelCache) else None


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Within the block, `watcher` is entered around the making of each kernel that the cache lacks."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


def _content(path: Path) -> bytes:
    """Empty for a file that is missing or damaged."""
    with suppress(OSError):
        whole = path.read_bytes()
        if whole[:4] == _checksum(whole[4:]):
            return whole[4:]
    return b""


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)


def _remove(path: Path) -> None:
    with suppress(OSError):  # Windows keeps a file that is open.
        path.unlink()
