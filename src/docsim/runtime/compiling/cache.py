"""Keeps compiled kernels on disk, in place of Numba's cache.

Each is one file, named for all that it depends on and renamed into place, so any number of processes may write at
once. Numba's numbers its files in a shared index, where two writers can give one signature the code of another.
Whatever goes wrong here costs a compilation, and never the run.
"""

import os
import sys
import uuid
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numba

from docsim.runtime.compiling.fingerprint import fingerprint, short_digest
from docsim.runtime.compiling.folders import folders_to_read, writable_folder
from docsim.runtime.compiling.machine_code import packed, unpacked
from docsim.runtime.compiling.signatures import described, field_names
from docsim.version import __version__

Signature = Sequence[Any]
# Each is entered around the making of a kernel that the cache lacks, and is given its name and its types.
watchers: list[Callable[[str, Signature], AbstractContextManager[object]]] = []
_PATIENCE_SECONDS = 60  # With another process that is compiling the same. It may have been suspended.


class KernelCache:
    """That of one kernel. Numba calls `load_overload` and `save_overload`."""

    cache_path = None

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel
        self.name = f"{kernel.__module__}:{kernel.__qualname__}"

    def load_overload(self, signature: Signature, context: Any) -> Any:
        with suppress(Exception):
            if content := self._read(signature):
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
            os.replace(partial, folder / self._file_name(signature))
            for other in folder.glob(f"{self._stem}-*.kernel"):
                if not other.name.startswith(self._version):
                    other.unlink()

    def flush(self) -> None:
        """Nothing here is ever out of date."""

    def has(self, signature: Signature) -> bool:
        return self._read(signature) is not None

    @contextmanager
    def making(self, signature: Signature, seconds: float = _PATIENCE_SECONDS) -> Iterator[bool]:
        """Wait for any process that is compiling this, and keep others waiting. Gives False if time ran out."""
        from filelock import FileLock, Timeout

        with ExitStack() as stack:
            for watch in watchers:
                stack.enter_context(watch(self.name, signature))
            is_alone = True
            if folder := writable_folder():
                path = folder / f"{self._file_name(signature)}.lock"
                try:
                    stack.enter_context(FileLock(path, is_singleton=True).acquire(seconds, poll_interval=0.01))
                    stack.callback(_remove, path)
                except Timeout:
                    is_alone = False
                except (OSError, NotImplementedError):  # A file system without locks.
                    pass
            yield is_alone

    def _read(self, signature: Signature) -> bytes | None:
        name = self._file_name(signature)
        for folder in folders_to_read():
            with suppress(OSError):
                content = (folder / name).read_bytes()
                if content[:4] == _checksum(content[4:]):
                    return content[4:] or None
        return None

    def _file_name(self, signature: Signature) -> str:
        processor = self._kernel.targetctx.codegen().magic_tuple()
        options = numba.__version__, numba.config.BOUNDSCHECK, int(numba.config.OPT)
        variant = short_digest((described(signature), field_names(signature), processor, options))
        return f"{self._version}-{variant}.kernel"

    @cached_property
    def _stem(self) -> str:
        name = self.name.removeprefix("docsim.").translate(str.maketrans(":<>", ".__"))
        return f"{name}-{sys.implementation.cache_tag}{getattr(sys, 'abiflags', '')}"

    @cached_property
    def _version(self) -> str:
        return f"{self._stem}-{short_digest((__version__, fingerprint(self._kernel)))}"


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)


def _remove(path: Path) -> None:
    with suppress(OSError):  # Windows keeps a file that is open.
        path.unlink()
