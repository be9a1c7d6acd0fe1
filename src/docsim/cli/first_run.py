"""A command that has to compile: what it says, how far it is, and the other cores' share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from docsim.cli.messages import say, warn
from docsim.process import load_compiler
from docsim.runtime.account import Stage
from docsim.runtime.compiling.ahead import Compilers, compile_unclaimed
from docsim.runtime.compiling.folders import no_folder, writable_folder
from docsim.runtime.compiling.kernel import Kernel, watching
from docsim.runtime.compiling.listed import Listed, listed_for
from docsim.runtime.compiling.signatures import Signature
from docsim.settings import flag


class FirstRun:
    """Does nothing until a kernel is missing from the cache."""

    current: "FirstRun | None" = None

    def __init__(self, command: str, given: Mapping[str, Any]) -> None:
        self._command, self._given = command, given
        self._expected: list[Listed] | None = None
        self._helpers: Compilers | None = None
        self._unexpected = self._depth = 0
        self._is_kept = True
        self._stage = Stage("compile")

    @contextmanager
    def watching(self) -> Iterator[None]:
        FirstRun.current = self
        try:
            with watching(self._watch):
                yield
        finally:
            FirstRun.current = None
            if self._helpers:
                self._helpers.close()

    def stage(self) -> Stage | None:
        """For a display, while the command waits for a kernel."""
        if not self._depth or self._expected is None:
            return None
        ahead = self._helpers.done if self._helpers else ()
        done = sum(position in ahead or one.is_loaded() for position, one in enumerate(self._expected))
        total = len(self._expected) + self._unexpected
        self._stage.done, self._stage.total = min(done + self._unexpected, total - 1), total
        return self._stage

    @contextmanager
    def _watch(self, kernel: Kernel, signature: Signature) -> Iterator[None]:
        if self._expected is None:
            self._expected = self._begin()
        if (kernel.name, signature) not in ((one.name, one.signature) for one in self._expected):
            self._unexpected += 1
        elif self._helpers is None and "memory" not in self._given:  # The limit leaves no room for a process.
            self._helpers = Compilers(self._expected, self._given.get("threads"))
        self._depth += 1
        try:
            load_compiler()
            if self._helpers and self._depth == 1 and kernel.cache.is_claimed(signature):
                for position in compile_unclaimed(self._expected):  # Rather than wait, do what comes later.
                    self._helpers.done.add(position)
                    if not kernel.cache.is_claimed(signature):
                        break
            yield
        finally:
            self._depth -= 1
        if self._is_kept and not kernel.cache.has(signature):
            self._is_kept = False
            warn(f"The compiled code cannot be written to {writable_folder()}, so the next run compiles again.")

    def _begin(self) -> list[Listed]:
        self._is_kept = writable_folder() is not None
        if self._is_kept:
            say("Compiling for this machine, which can take a minute. The code is kept, so later runs start at once.")
        else:
            warn(f"Compiling for this machine, as every run must until the code can be kept. {no_folder()}")
        flags = {flag(name): value for name, value in self._given.items()}
        return listed_for(self._command, [*flags, *(f"{name}={value}" for name, value in flags.items())])
