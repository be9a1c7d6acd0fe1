"""A run's account of what happened."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from docsim.errors import Warn


@dataclass
class Stage:
    """A step under way. A progress display polls `done` and `total`, which is None when it is not known."""

    name: str
    total: float | None = None
    done: float = 0
    is_even: bool = False  # What is still to come is much like what is done.
    unit: str = ""  # What it counts, if it is slow enough for a display to give its rate and the time left.
    started: float = field(default_factory=time.perf_counter)


class Account:
    """Collects counts, warnings and times for the summary."""

    def __init__(self, on_warning: Warn | None = None) -> None:
        self.say: Warn = lambda _: None  # For news that only a person at a terminal needs.
        self.spell: Callable[[str], str] = str  # How a warning names options.
        # Asked of each input, and whether the user named it: is it to be left out, as an earlier output? May raise.
        self.is_output: Callable[[Any, bool], bool] = lambda *_: False
        self.counts: Counter[str] = Counter()
        self.no_part: Counter[str] = Counter()
        self.details: dict[str, Any] = {"files": []}
        self.warnings: list[str] = []
        self.seconds: dict[str, float] = {}
        self.current: Stage | None = None
        self._on_warning = on_warning
        self._started = time.perf_counter()

    def account(self) -> dict[str, Any]:
        """What a saved step must bring back with it."""
        summary = self.summary()
        return {name: summary[name] for name in ("counts", "no_part", "warnings")} | {"details": self.details}

    def restore(self, account: dict[str, Any], step: str) -> None:
        resumed = [*self.details.get("resumed", []), step]
        self.counts, self.no_part = Counter(account["counts"]), Counter(account["no_part"])
        self.details = account["details"] | {"resumed": resumed}
        for message in account["warnings"]:
            if message not in self.warnings:
                self.warn(message)

    def warn(self, message: str) -> None:
        self.warnings.append(message := self.spell(message))
        if self._on_warning:
            self._on_warning(message)

    @contextmanager
    def stage(self, name: str, total: float | None = None, is_even: bool = False, unit: str = "") -> Iterator[Stage]:
        """Time a step, and make it the one that progress displays show."""
        outer = self.current
        self.current = stage = Stage(name, total, is_even=is_even, unit=unit)
        try:
            yield stage
        finally:
            self.current = outer
            self.seconds[name] = self.seconds.get(name, 0.0) + time.perf_counter() - stage.started

    def summary(self) -> dict[str, Any]:
        """The account so far, as plain JSON values."""
        seconds = {**self.seconds, "total": time.perf_counter() - self._started}
        return {
            "counts": {name: int(count) for name, count in self.counts.items()},
            "no_part": {reason: int(count) for reason, count in self.no_part.items() if count},
            **self.details,
            "warnings": self.warnings,
            "seconds": {name: round(value, 4) for name, value in seconds.items()},
        }
