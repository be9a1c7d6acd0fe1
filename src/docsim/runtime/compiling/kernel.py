"""A kernel as Python calls it: for each signature, machine code from the cache, or else from the compiler."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Any

from docsim.errors import DocsimWarning
from docsim.runtime.compiling.cache import KernelCache
from docsim.runtime.compiling.deferred import Deferred
from docsim.runtime.compiling.folders import no_folder, writable_folder
from docsim.runtime.compiling.machine_code import Call, loaded
from docsim.runtime.compiling.signatures import Signature, signature_key, signature_of

Watcher = Callable[["Kernel", Signature], AbstractContextManager[object]]
_watchers: list[Watcher] = []
_lock = threading.RLock()  # Numba compiles on one thread at a time anyway.


class Kernel(Deferred):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, "kernel")
        self.name = f"{function.__module__}:{function.__qualname__}"
        self.cache = KernelCache(self.name, function)
        self.signatures: list[Signature] = []  # Those that are loaded.
        self._calls: list[Call] = []  # One for each of those.
        self._by_key: dict[object, Call] = {}

    def __call__(self, *arguments: Any) -> Any:
        key = signature_key(arguments)
        if (call := self._by_key.get(key)) is None:
            call = self._by_key[key] = self._call_for(signature_of(arguments))
        return call(arguments)

    def __reduce__(self) -> str:
        return self.name.partition(":")[2]

    def fill(self, signature: Signature) -> bool:
        """Compile into the cache, unless it is there. Gives whether it is there afterwards."""
        with _lock:
            if not self.cache.has(signature):
                self._make(signature)
        return self.cache.has(signature)

    def _call_for(self, signature: Signature) -> Call:
        with _lock:
            if signature not in self.signatures:
                self._calls.append(self._load(signature) or self._make(signature))
                self.signatures.append(signature)
            return self._calls[self.signatures.index(signature)]

    def _load(self, signature: Signature) -> Call | None:
        with suppress(Exception):  # Whatever goes wrong costs a compilation, and never the run.
            if code := self.cache.read(signature):
                return loaded(code)
        return None

    def _make(self, signature: Signature) -> Call:
        if not _watchers and writable_folder() is None:
            warnings.warn(f"docsim compiles on every run. {no_folder()}", DocsimWarning, stacklevel=1)
        with ExitStack() as stack:
            for watch in _watchers:
                stack.enter_context(watch(self, signature))
            stack.enter_context(self.cache.claim(signature))
            if call := self._load(signature):  # Another process had the claim, and has done the work.
                return call
            from docsim.runtime.compiling.compiler import compiled

            function, code = compiled(self, signature)
            if code:
                self.cache.write(signature, code)
        return lambda arguments: function(*arguments)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Within the block, `watcher` is entered around the making of each kernel that the cache lacks, one at a time."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)
