"""One run of a command: its workers, its memory and its saved steps."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from docsim.errors import Warn
from docsim.runtime.account import Account
from docsim.runtime.memory import Memory
from docsim.runtime.steps import Steps
from docsim.runtime.workers import Workers, available_cores

Item = TypeVar("Item")
Value = TypeVar("Value")
_UNLIMITED = Memory()


class Run(Account):
    """What every stage is given to run on."""

    def __init__(
        self, threads: int | None = None, on_warning: Warn | None = None, memory: Memory | None = None
    ) -> None:
        super().__init__(on_warning)
        self.memory = memory or _UNLIMITED
        self.workers = Workers(memory.threads_within(threads or available_cores()) if memory else threads)

    @cached_property
    def steps(self) -> Steps:
        return Steps(self, self.memory.workspace)

    def stream(self, name: str, task: Callable[[Item], Value], items: Sequence[Item]) -> Iterator[Value]:
        """A stage that yields `task(item)` for each item, in order, computed on the workers."""
        with self.stage(name, len(items)) as stage:
            for result in self.workers.map(task, items):
                stage.done += 1
                yield result

    def each(self, name: str, task: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
        """As `stream`, run to its end."""
        return list(self.stream(name, task, items))
