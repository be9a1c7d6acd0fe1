"""Keeps a run within its memory limit: stages ask for room, and large arrays go to disk to make it."""

import math
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.errors import OutputError, UsageError, counted
from docsim.runtime.jit import Array
from docsim.runtime.slabs import Slabs
from docsim.runtime.spill import Spillable, reporting_work
from docsim.runtime.system import available_bytes, resident_bytes, trim_heap
from docsim.runtime.workspace import Workspace
from docsim.settings import show_size

_DEFAULT_SHARE = 0.8
_TOLERANCE = 1.08  # A step may plan for this much of the limit. The rest of the promised 15% is for what it overlooks.
_THREAD_BYTES = 48 << 20  # The batches that one thread has in hand.
_OWN_BYTES = 200 << 20  # No less than Python and our imports take.
_CODE_BYTES = 170 << 20  # What LLVM, the kernels, stop words and readers add once they are loaded.


class Needs(NamedTuple):
    """What a command takes at the least, in bytes, and what it then spills. Fitted to measured runs."""

    per_record: float
    per_word: float
    disk_per_word: float


def default_limit() -> int:
    return min(resident_bytes(), _OWN_BYTES) + int(_DEFAULT_SHARE * available_bytes())


class Memory:
    """Without a workspace there is no limit, and nothing is measured."""

    def __init__(self, limit: int | None = None, workspace: Workspace | None = None) -> None:
        self.workspace = workspace
        resident = resident_bytes() if workspace else 0
        self._start = min(resident, _OWN_BYTES)
        self._foreign = resident - self._start  # A calling program's own data, which is not ours to limit.
        self._is_default = limit is None
        self.limit = limit or (default_limit() if workspace else 1 << 62)
        self.is_tight = False
        self.spilled = 0
        self._threads, self._estimate, self._trimmed = 1, 0.0, 0
        self._kept: weakref.WeakSet[Spillable] = weakref.WeakSet()
        self._lock = threading.RLock()

    def threads_within(self, wanted: int) -> int:
        """As many of the threads as leave most of the memory to the data. Raises if there is no room for one."""
        room = self.limit - self._start - _CODE_BYTES
        if room < 2 * _THREAD_BYTES:
            raise self._too_small(self.limit - room + 2 * _THREAD_BYTES, "even a few records", "")
        self._threads = min(wanted, max(1 + (room >= 5 * _THREAD_BYTES), room // (8 * _THREAD_BYTES)))
        return self._threads

    @contextmanager
    def setting_aside(self, size: int) -> Iterator[None]:
        """For other processes of the run, whose memory counts as its own."""
        self._foreign -= size
        try:
            yield
        finally:
            self._foreign += size

    def hold(self, values: Array, slabs: Slabs | None = None) -> Spillable:
        """`values`, which the caller lets go of. With `slabs`, what stays in memory is copied there."""
        if self.workspace and not self.is_tight and 2 * self._used() > self.limit + self._start:
            self._spill_all()
        kept = Spillable.of(slabs.keep(values) if slabs and not self.is_tight else values)
        return self.watch(kept)

    def watch(self, kept: Spillable) -> Spillable:
        """From now on `kept` may spill."""
        if self.workspace:
            with self._lock:
                if not self.is_tight:
                    self._kept.add(kept)
                    return kept
            self._spill(kept)
            # Thousands of tasks leave holes in the heap, which count as resident until they are given back.
            if self._used() > self._trimmed + max(self.limit // 32, self._threads * _THREAD_BYTES):
                self._trim()
        return kept

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Spillable:
        """An array to fill by `write`, and then to hand to `watch`."""
        kept = Spillable(shape, dtype)
        if not self.workspace or (not self.is_tight and 2 * (self._used() + kept.nbytes) <= self.limit + self._start):
            return Spillable.of(np.empty(shape, dtype))
        self._check_disk(kept.nbytes)
        with reporting_work(self.workspace.parent), (path := self.workspace.new_path()).open("wb") as file:
            file.truncate(kept.nbytes)
        self.spilled += kept.nbytes
        return kept.own(path)

    def room(self, least: float, most: float, purpose: str) -> int:
        """How much a step may take, from `least` to `most`. All that is kept spills if `most` is not free."""
        if not self.workspace or (not self.is_tight and self._free() >= most):
            return math.ceil(most)
        self._spill_all()
        free = self._free()
        if least > free + (_TOLERANCE - 1) * self.limit:
            raise self._too_small(max(self.limit - free + least, self._estimate), purpose)
        return math.ceil(min(most, max(least, free)))

    def require(self, size: float, purpose: str) -> None:
        self.room(size, size, purpose)

    def forecast(self, needs: Needs, records: float, words: float) -> None:
        """Raise now if a collection of this size will not fit the limit, or what it spills the disk."""
        if not self.workspace:
            return
        data = needs.per_record * records + needs.per_word * words
        self._estimate = self._start + _CODE_BYTES + self._threads * _THREAD_BYTES + data
        if self._estimate > 1.25 * self.limit:  # A narrower miss is left to the steps, which know their sizes.
            raise self._too_small(self._estimate, f"about {counted(int(float(f'{records:.2g}')), 'record')}")
        if self._start + 2 * needs.disk_per_word * words > self.limit:
            self._check_disk(needs.disk_per_word * words - self.spilled)

    def _used(self) -> int:
        return resident_bytes() - self._foreign

    def _free(self) -> int:
        return self.limit - self._used() - self._threads * _THREAD_BYTES // 2

    def _spill_all(self) -> None:
        with self._lock:
            self.is_tight = True
            for kept in list(self._kept):
                self._spill(kept)
            self._kept.clear()
        pa.default_memory_pool().release_unused()
        self._trim()

    def _trim(self) -> None:
        trim_heap()
        self._trimmed = self._used()

    def _spill(self, kept: Spillable) -> None:
        if self.workspace and not kept.bytes_to_load and kept.nbytes:
            self._check_disk(kept.nbytes)
            kept.spill(self.workspace.new_path())
            self.spilled += kept.nbytes

    def _check_disk(self, size: float) -> None:
        if self.workspace and size > (free := self.workspace.free_bytes()):
            raise OutputError(
                f"To stay within {show_size(self.limit)} of memory, this run needs about {show_size(size)} more of "
                f"disk in {self.workspace.parent}, which has {show_size(free)} free. Name another `work_dir`, or "
                "raise `memory`."
            )

    def _too_small(self, needed: float, purpose: str, instead: str = ", or fewer records at a time") -> UsageError:
        enough = math.ceil(1.1 * needed / (50 << 20)) * 50
        limit = "The memory that is free here" if self._is_default else "`memory`"
        return UsageError(
            f"{limit} ({show_size(self.limit)}) is too little for {purpose}: the run needs about {enough:,} MB. "
            f'Use `memory="{enough}MB"`{" on a larger machine" * self._is_default}{instead}.'
        )
