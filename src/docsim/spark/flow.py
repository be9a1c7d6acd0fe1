"""Runs plain functions on partitions, and carries messages between them. Only this module knows of RDDs.

A task must give the same result when it is run again, which is how Spark makes up for a lost executor.
"""

import base64
import gc
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain, starmap
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim import errors
from docsim.runtime import Array, Ragged, Run
from docsim.runtime.keys import first_of
from docsim.runtime.system import keep_freed_memory
from docsim.spark.frames import Frame, as_frames, values_of, whole_streams
from docsim.spark.messages import Letters, Mail, Message, take

_CARRIED_ERROR = re.compile(r"<docsim (\w+) ([A-Za-z0-9+/=]*)>")


class Here:
    """What a task knows of its place."""

    def __init__(self, number: int, partitions: int) -> None:
        self.number, self.partitions, self.run = number, partitions, Run(1)
        self.report: Any = None  # Something small for the driver.

    def scatter(self, message: Message, homes: Array) -> Iterator[tuple[int, Message]]:
        """Send each row to its home. This partition gets a letter even if it is empty, so that its mail has a type."""
        rows_of = {self.number: homes[:0].astype(np.int32)} | dict(Ragged.group(homes).filled())
        return ((home, take(message, rows)) for home, rows in rows_of.items())

    def by_hash(self, message: Message, hashes: Array) -> Iterator[tuple[int, Message]]:
        """Scatter by the high bits, since tables go by the low ones."""
        return self.scatter(message, first_of(first_of(hashes) * np.uint64(self.partitions)).astype(np.int32))


Note = dict[str, Any]  # A task's account, and its report.
Finish = Callable[[Here, Iterator[pa.RecordBatch]], Any]  # What becomes of a partition's rows. It gives an iterable.


class Step(NamedTuple):
    """What a step has made. A task gets a kept step's value for its partition, and an exchange's Mail."""

    number: int
    frames: Any
    is_kept: bool


class Flow:
    def __init__(self, context: Any, run: Run, owns_workers: bool = False) -> None:
        """It `owns_workers` if Spark was started for this run, so that its Python processes serve no other."""
        self.context, self.run, self._owns_workers = context, run, owns_workers
        self._notes = context.accumulator({}, _ByKey())
        self._steps = 0
        self.partitions = 0  # Of the documents, once they are dealt out.
        self._counted: set[tuple[int, int]] = set()

    def map(self, name: str, task: Callable[..., Any], calls: list[tuple[Any, ...]]) -> list[Any]:
        """What `task` gives for each of these arguments, with a Spark task for each."""
        if not calls:
            return []
        with self.waiting(name):
            items = self.context.parallelize(calls, len(calls))
            return items.mapPartitionsWithIndex(lambda _, own: starmap(task, own)).collect()

    def start(
        self,
        name: str,
        items: Any,
        task: Callable[[Here, Iterator[Any]], Iterable[Any]],
        revise: Callable[[list[Note]], None] | None = None,
    ) -> Step:
        """Keep the values that `task` makes of each partition of an RDD, for `deal`.

        `revise` may change the tasks' notes before they are counted. If it raises, none is.
        """
        work = self._work(lambda here, rows: ((here.number, value) for value in task(here, rows)), None)
        return self._persist(name, Step(work.step, items.mapPartitionsWithIndex(work.frames), True), revise)

    def deal(self, task: Callable[[Here, Iterator[Any]], Letters[Any]], started: Step) -> Step:
        """As `exchange`, for a stream of what `start` kept."""
        work = self._work(lambda here, frames: task(here, values_of(part[3] for _, part in frames)), None, is_sent=True)
        return self._shuffle(started.frames.mapPartitionsWithIndex(work.frames), self.partitions)

    def keep(self, name: str, task: Callable[..., Any], *inputs: Step) -> Step:
        """Run `task(here, *inputs)` on each partition now, and keep its value on that executor's disk."""
        work = self._work(lambda here, *values: [(here.number, task(here, *values))], inputs)
        return self._persist(name, Step(work.step, _together(inputs).mapPartitionsWithIndex(work.frames, True), True))

    def exchange(
        self, task: Callable[..., Letters[Any]], *inputs: Step, to: int = 0, is_streamed: bool = False
    ) -> Step:
        """When it is needed, run `task` on each partition, and deliver its letters to as many, or to `to`.

        With `is_streamed`, the last input is not Mail but an iterator of letters, with the senders in no fixed order.
        """
        work = self._work(task, inputs, is_sent=True, is_streamed=is_streamed)
        return self._shuffle(_together(inputs).mapPartitionsWithIndex(work.frames), to or self.partitions)

    def results(self, task: Callable[..., Iterable[Any]], *inputs: Step) -> Any:
        """An RDD of what `task` yields."""
        return _together(inputs).mapPartitionsWithIndex(self._work(task, inputs).values)

    def reports(self, step: Step) -> list[Any]:
        """What each task of a step that has run reported, in the order of the partitions."""
        return [note["report"] for note in self._notes_of(step)]

    def _notes_of(self, step: Step) -> list[Note]:
        return [note for key, note in sorted(self._notes.value.items()) if key[0] == step.number]

    @contextmanager
    def waiting(self, name: str) -> Iterator[None]:
        """Around a Spark action: raises a task's own error here, and adds the tasks' counts to the run's."""
        self.context.setJobDescription(f"docsim: {name}")
        try:
            with self.run.stage(name):
                yield
        except errors.DocsimError:
            raise
        except Exception as error:
            if carried := _CARRIED_ERROR.search(str(error)):
                raise getattr(errors, carried[1], errors.UsageError)(base64.b64decode(carried[2]).decode()) from None
            raise
        finally:
            self.context.setJobDescription(None)
        for key in sorted(self._notes.value.keys() - self._counted):
            self._counted.add(key)
            self._count(self._notes.value[key])

    def _count(self, note: Note) -> None:
        run, details = self.run, note["details"]
        run.counts.update(note["counts"])
        run.no_part.update(note["no_part"])
        run.details["files"] += details["files"]
        if "lacking" in details:
            run.details["lacking"] = [*run.details.get("lacking", []), *details["lacking"]]
        if "languages" in details:
            run.details["languages"] = dict(Counter(run.details.get("languages")) + Counter(details["languages"]))
        for message in note["warnings"]:
            run.warn(message)

    def _work(self, task: Callable[..., Any], inputs: Iterable[Step] | None, **kind: bool) -> "_Work":
        self._steps += 1
        numbers = None if inputs is None else [(step.number, step.is_kept) for step in inputs]
        return _Work(self._steps, self.partitions, self._notes, numbers, task, self._owns_workers, **kind)

    def _shuffle(self, frames: Any, to: int) -> Step:
        shuffled = frames.partitionBy(to, int)
        shuffled._jrdd_deserializer = self.context.serializer  # It reads the same, and a union need not convert it.
        return Step(self._steps, shuffled, False)

    def _persist(self, name: str, step: Step, revise: Callable[[list[Note]], None] | None = None) -> Step:
        from pyspark import StorageLevel

        with self.waiting(name):
            step.frames.persist(StorageLevel.DISK_ONLY)._jrdd.count()  # Python's own count would read it all back.
            if revise:
                revise(self._notes_of(step))
        return step


class _Work(NamedTuple):
    step: int
    partitions: int
    notes: Any
    inputs: list[tuple[int, bool]] | None  # None for a task that takes its partition's items as they are.
    task: Callable[..., Any]
    owns_worker: bool
    is_sent: bool = False
    is_streamed: bool = False

    def frames(self, number: int, items: Iterator[Any]) -> Iterator[Frame]:
        with self._running(number) as here:
            for to, frame in as_frames(self.task(here, *self._read(items)), self.step, number):
                here.run.counts["shuffled_bytes"] += len(frame[3]) * self.is_sent
                yield to, frame

    def values(self, number: int, frames: Iterator[Frame]) -> Iterator[Any]:
        with self._running(number) as here:
            yield from self.task(here, *self._read(frames))

    @contextmanager
    def _running(self, number: int) -> Iterator[Here]:
        if self.owns_worker:
            _tune_worker()
        try:
            yield (here := Here(number, self.partitions))
        except errors.DocsimError as error:  # In a form that survives Spark's report of it.
            message = base64.b64encode(str(error).encode(errors="replace")).decode()
            raise RuntimeError(f"{error}\n<docsim {type(error).__name__} {message}>") from None
        self.notes.add({(self.step, number): {**here.run.account(), "report": here.report}})

    def _read(self, frames: Iterator[Any]) -> list[Any]:
        if self.inputs is None:
            return [frames]
        letters: dict[int, list[tuple[int, Any]]] = {step: [] for step, _ in self.inputs}
        streams = whole_streams(frames)
        for step, source, values in streams:
            letters[step] += ((source, value) for value in values)
            if self.is_streamed and all(letters[step] for step, is_kept in self.inputs if is_kept):
                break
        inputs: list[Any] = [letters[step][0][1] if is_kept else Mail(letters[step]) for step, is_kept in self.inputs]
        if self.is_streamed:
            rest = ((source, value) for _, source, values in streams for value in values)
            inputs[-1] = chain(letters[self.inputs[-1][0]], rest)
        return inputs


@cache
def _tune_worker() -> None:
    gc.freeze()  # Spark collects garbage after each task, and would walk all of Numba's objects each time.
    keep_freed_memory()


def _together(inputs: tuple[Step, ...]) -> Any:
    """Spark joins RDDs with one partitioner partition by partition, without a shuffle."""
    frames = inputs[0].frames
    for step in inputs[1:]:
        frames = frames.union(step.frames)
    if frames.getNumPartitions() != inputs[0].frames.getNumPartitions():
        raise errors.DocsimError("This version of Spark does not keep partitions together in a union.")
    return frames


class _ByKey:
    """An accumulator in which a task that runs twice counts once."""

    def zero(self, _: object) -> dict[Any, Any]:
        return {}

    def addInPlace(self, notes: dict[Any, Any], more: dict[Any, Any]) -> dict[Any, Any]:
        notes.update(more)
        return notes
