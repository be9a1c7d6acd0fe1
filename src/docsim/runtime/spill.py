"""An array that lives in memory while there is room, and in a file when there is not."""

import math
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa

from docsim.errors import OutputError, reporting
from docsim.runtime.arrays import bounds_of
from docsim.runtime.jit import Array
from docsim.runtime.ragged import Ragged, copy_ranges
from docsim.runtime.workers import Workers, ranges

_READ_THROUGH = 1 << 14  # Reading a gap of this many bytes costs less than another call.
_LONGEST_READ = 1 << 22
_BYTES_PER_TASK = 1 << 24


class Spillable:
    """It is read with plain reads, never mapped, so the resident size is what the caller holds and no more."""

    def __init__(self, shape: tuple[int, ...], dtype: Any, values: Array | None = None) -> None:
        self.shape, self.dtype = shape, np.dtype(dtype)
        self.path: Path | None = None
        self._values = values
        self._row_bytes = self.dtype.itemsize * math.prod(shape[1:])

    @staticmethod
    def of(values: Array) -> "Spillable":
        """In memory for good. `Memory.hold` makes one that can spill."""
        return Spillable(values.shape, values.dtype, values)

    def __reduce__(self) -> tuple[Any, ...]:
        return Spillable.of, (self.load(),)

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def nbytes(self) -> int:
        return len(self) * self._row_bytes

    @property
    def bytes_to_load(self) -> int:
        return self.nbytes if self._values is None else 0

    def own(self, path: Path) -> "Spillable":
        """Take this file as the array's. It is deleted with the array."""
        self.path = path
        weakref.finalize(self, _delete, path)
        return self

    def spill(self, path: Path) -> None:
        if self._values is not None:
            write_array(path, self._values)
            self.own(path)._values = None  # In this order, since another thread may be reading.

    def write(self, first: int, values: Array) -> None:
        """Fill in some rows of a new array."""
        if self._values is not None:
            self._values[first : first + len(values)] = values
            return
        with self._open("r+b", -1) as file:
            file.seek(first * self._row_bytes)
            file.write(np.ascontiguousarray(values, self.dtype).reshape(-1).data)

    def load(self, start: int = 0, stop: int | None = None) -> Array:
        """These rows. Changing them may or may not change the array."""
        if (values := self._values) is not None:
            return values[start:stop]
        with self._open("rb", 0) as file:
            return self._read(file, start, len(self) if stop is None else min(stop, len(self)))

    def load_on(self, workers: Workers, start: int = 0, stop: int | None = None) -> Array:
        """As `load`, with each of the workers reading a share. It must not be called by one of them."""
        if self._values is not None:
            return self.load(start, stop)
        values = np.empty(((len(self) if stop is None else min(stop, len(self))) - start, *self.shape[1:]), self.dtype)

        def read(span: tuple[int, int]) -> None:
            with self._open("rb", 0) as file:
                self._read_into(file, start + span[0], values[slice(*span)])

        list(workers.map(read, ranges(len(values), _BYTES_PER_TASK // self._row_bytes + 1)))
        return values

    def gather(self, starts: Array, stops: Array) -> Ragged:
        """A copy of these ranges of rows."""
        starts, stops = starts.astype(np.int64), stops.astype(np.int64)
        if (values := self._values) is not None:
            return Ragged.gather(values, starts, stops)
        bounds, order = bounds_of(stops - starts), np.argsort(starts, kind="stable")
        items = np.empty((bounds[-1], *self.shape[1:]), self.dtype)
        starts, stops, places = starts[order], stops[order], bounds[order]
        reached = np.maximum.accumulate(stops)
        is_far = (starts[1:] - reached[:-1]) * self._row_bytes > _READ_THROUGH
        cuts = np.flatnonzero(is_far | (np.diff(starts * self._row_bytes // _LONGEST_READ) > 0)) + 1
        with self._open("rb", 0) as file:
            for first, last in pairwise([0, *cuts.tolist(), len(starts)] if len(starts) else []):
                low, some = int(starts[first]), slice(first, last)
                read = self._read(file, low, int(reached[last - 1]))
                copy_ranges(read, starts[some] - low, stops[some] - low, items, places[some])
        return Ragged(items, bounds)

    def _read(self, file: IO[bytes], start: int, stop: int) -> Array:
        return self._read_into(file, start, np.empty((stop - start, *self.shape[1:]), self.dtype))

    def _read_into(self, file: IO[bytes], start: int, values: Array) -> Array:
        unread = values.reshape(-1).view(np.uint8).data
        file.seek(start * self._row_bytes)
        while unread:
            if not (count := file.readinto(unread)):  # type: ignore[attr-defined]
                raise OSError("the file is shorter than it was written")
            unread = unread[count:]
        return values

    @contextmanager
    def _open(self, mode: str, buffering: int) -> Iterator[IO[bytes]]:
        assert self.path is not None
        with reporting_work(self.path.parent), self.path.open(mode, buffering) as file:
            yield file


class SpillableLists(NamedTuple):
    """A Ragged whose values may be on disk."""

    values: Spillable
    bounds: Array

    def load_on(self, workers: Workers) -> Ragged:
        return Ragged(self.values.load_on(workers), self.bounds)


def write_array(path: Path, values: Array) -> None:
    with reporting_work(path.parent), path.open("wb") as file:
        file.write(np.ascontiguousarray(values).reshape(-1).view(np.uint8).data)


def table_bytes(table: pa.Table | pa.RecordBatch) -> Array:
    """A table as an array that can be kept. `table_from` is the inverse."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write(table)
    return np.frombuffer(sink.getvalue(), np.uint8)


def table_from(content: Array) -> pa.Table:
    return pa.ipc.open_stream(pa.py_buffer(content)).read_all()


def reporting_work(folder: Path) -> AbstractContextManager[None]:
    advice = "Name one with more room as `work_dir`, or raise `memory`."
    return reporting(
        OSError, lambda error: OutputError(f"Cannot use the work folder {folder}: {error.strerror or error}. {advice}")
    )


def _delete(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
