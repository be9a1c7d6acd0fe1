"""A data file: named arrays end to end, and then a checksum for each page of them.

Reading checks the pages that it touches, once each. So opening costs nothing, and no damaged byte reaches a kernel.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from io import BytesIO
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from isal import isal_zlib

from docsim.index.store.manifest import FileEntry, damaged
from docsim.runtime import Array, Ragged, bounds_of, from_buffers, helper, kernel, ranges, text_buffers, unsigned
from docsim.runtime.hashing import GOLDEN, mix
from docsim.runtime.intrinsics import prefetch
from docsim.runtime.syncing import syncing
from docsim.runtime.system import release_pages

_PAGE = 4096
_PAGE_WORDS = _PAGE // 8
_ALIGNMENT = 64
_CHUNK = 2048 * _PAGE
THREE_BYTES = np.dtype("V3")  # For lists of numbers under 2**24, which are written from uint32 and read as that.


class FileWriter:
    """Writes a new data file, one array after another."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name = file, name
        self.has_narrow_bounds = False  # Whether bounds take 4 bytes where they fit, as from format 3 on.
        self._arrays: dict[str, tuple[str, int, int]] = {}

    @contextmanager
    def array(self, name: str, dtype: Any) -> Iterator[Callable[[Array], object]]:
        """Yield a function that appends values to a new array."""
        kind, start = np.dtype(dtype).newbyteorder("<"), self._file.tell()

        def append(values: Array) -> None:
            stored = narrowed(values) if kind == THREE_BYTES != values.dtype else values
            self._file.write(np.ascontiguousarray(stored, kind).data)

        yield append
        self._arrays[name] = kind.str, start, (self._file.tell() - start) // kind.itemsize
        self._file.write(bytes(-self._file.tell() % _ALIGNMENT))

    def add(self, name: str, values: Array, dtype: Any = None) -> None:
        with self.array(name, dtype or values.dtype) as append:
            append(values)

    @contextmanager
    def ragged(self, name: str, dtype: Any) -> Iterator[Callable[[Ragged], None]]:
        """Yield a function that appends lists."""
        sizes = [np.empty(0, np.int64)]
        with self.array(name, dtype) as append_items:

            def append(lists: Ragged) -> None:
                append_items(lists.values)
                sizes.append(lists.sizes)

            yield append
        self.add_bounds(name, bounds_of(np.concatenate(sizes)))

    def add_lists(self, name: str, lists: Ragged, dtype: Any) -> None:
        self.add(name, lists.values, dtype)
        self.add_bounds(name, lists.bounds)

    def add_bounds(self, name: str, bounds: Array) -> None:
        self.add(f"{name}.bounds", bounds, np.uint32 if self.has_narrow_bounds and bounds[-1] < 2**31 else np.int64)

    def add_strings(self, name: str, parts: Iterable[pa.Array]) -> None:
        with self.ragged(name, np.uint8) as append:
            for text, bounds in map(text_buffers, parts):
                append(Ragged(text[bounds[0] : bounds[-1]], bounds - bounds[0]))

    def syncing(self) -> AbstractContextManager[None]:
        """Within the block, what is written goes to disk in the background. `finish` must come after it."""
        return syncing(self._file)

    def finish(self) -> FileEntry:
        """Add the checksums, and force the file to disk."""
        data_size = self._file.tell()
        sums = np.empty(-(-data_size // _PAGE), np.uint64)
        self._file.seek(0)
        with nullcontext() if isinstance(self._file, BytesIO) else self.syncing():
            for start in range(0, data_size, _CHUNK):
                _sum_pages(np.frombuffer(self._file.read(_CHUNK), np.uint64), start // 8, sums[start // _PAGE :])
        self._file.write(sums.data)
        self._file.flush()
        if not isinstance(self._file, BytesIO):
            os.fsync(self._file.fileno())
        return FileEntry(
            name=self._name, size=self._file.tell(), checksum=_checksum(sums), data_size=data_size, arrays=self._arrays
        )


class DataFile:
    """A mapped data file. Every read is checked against its bounds and its pages' checksums."""

    def __init__(self, folder: Path, entry: FileEntry, content: memoryview | None = None) -> None:
        """Raises FileNotFoundError when the file is gone, which a newer commit may explain. `content` stands for it."""
        self.path, self.entry, self._is_mapped = folder / entry["name"], entry, content is None
        self._bytes = np.frombuffer(self._map() if content is None else content, np.uint8)
        self._bytes.flags.writeable = False
        data, sums = self._bytes[: entry["data_size"]], self._bytes[entry["data_size"] :]
        if len(data) % 8 or len(sums) != 8 * -(-len(data) // _PAGE):
            raise damaged(self.path, "the manifest gives this file a wrong layout")
        self._pages = data.view(np.uint64), sums.view(np.uint64), np.zeros(len(sums) // 8, bool)
        self._has_sound_sums = False
        self._arrays: dict[str, tuple[Array, int]] = {}
        self._wide_bounds: dict[str, Array] = {}
        self._wholes: dict[str, Array] = {}

    def length(self, name: str) -> int:
        return len(self._array(name)[0])

    def checked(self, name: str, starts: Array, stops: Array) -> Array:
        """The mapped array, of which only these ranges may be read."""
        values, offset = self._array(name)
        self._check(offset, values.itemsize, len(values), starts, stops)
        return values

    def whole(self, name: str) -> Array:
        if name not in self._wholes:
            self._wholes[name] = self.checked(name, np.zeros(1, np.int64), np.array([self.length(name)]))
        return self._wholes[name]

    def whole_lists(self, name: str) -> Ragged:
        bounds = self.whole(f"{name}.bounds")
        if name not in self._wide_bounds:
            wide = bounds.astype(np.int64, copy=False)
            wide.flags.writeable = False
            self._wide_bounds[name] = wide
        return Ragged(self.whole(name), self._wide_bounds[name])

    def take(self, name: str, positions: Array) -> Array:
        positions = positions.astype(np.int64, copy=False)
        return self.checked(name, positions, positions + 1)[positions]

    def spans(self, name: str, rows: Array) -> tuple[Array, Array]:
        """Where these lists of a ragged array start and stop."""
        rows = rows.astype(np.int64, copy=False)
        bounds = self.checked(f"{name}.bounds", rows, rows + 2)
        return bounds[rows].astype(np.int64, copy=False), bounds[rows + 1].astype(np.int64, copy=False)

    def located(self, name: str, rows: Array) -> tuple[Array, Array, Array]:
        """The mapped values of a ragged array, and where these lists start and stop. Only those may be read."""
        if not self._has_sound_sums:
            self._check_sums()
        (values, offset), bounds = self._array(name), self._array(f"{name}.bounds")
        starts, stops = rows.astype(np.int64), np.empty(len(rows), np.int64)
        if (fault := _locate(*self._pages, *bounds, offset, values.itemsize, len(values), starts, stops)) != -1:
            raise self._damage(fault)
        return values, starts, stops

    def lists(self, name: str, rows: Array) -> Ragged:
        """A copy of these lists of a ragged array."""
        lists = Ragged.gather(*self.located(name, rows))
        return Ragged(_widened(lists.values), lists.bounds) if lists.values.dtype == THREE_BYTES else lists

    def strings(self, name: str, rows: Array | None = None) -> pa.Array:
        """These strings, or all."""
        if rows is not None:
            return from_buffers(*self.lists(name, rows))
        strings = from_buffers(*self.whole_lists(name))
        try:
            strings.validate(full=True)
        except pa.ArrowException:
            raise damaged(self.path, f"{name} is not a list of strings") from None
        return strings

    def decoded(self, name: str, rows: Array) -> list[str]:
        """These strings. For a few, this is quicker than Arrow."""
        values, starts, stops = self.located(name, rows)
        text = values.data
        return [str(text[start:stop], "utf-8") for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]

    def release(self) -> None:
        """Let go of the pages that have been read, so that a pass over the file takes no memory."""
        if self._is_mapped:
            release_pages(self._bytes)

    def verify(self) -> None:
        """Check every byte, whatever was checked before."""
        self._check_sums()
        self._pages[2][:] = False
        size = self.entry["data_size"]
        for start, stop in ranges(size, 8 * _CHUNK):
            self._check(0, 1, size, np.array([start]), np.array([stop]))
            self.release()

    def _map(self) -> pa.Buffer:
        if (size := self.path.stat().st_size) != self.entry["size"]:
            raise damaged(self.path, f"this file has {size:,} bytes and should have {self.entry['size']:,}")
        with pa.memory_map(os.fsencode(self.path)) as mapped:  # The map outlives its descriptor.
            return mapped.read_buffer()

    def _array(self, name: str) -> tuple[Array, int]:
        if name not in self._arrays:
            try:
                kind, offset, length = self.entry["arrays"][name]
                self._arrays[name] = np.frombuffer(self._pages[0], kind, length, offset), offset
            except (KeyError, TypeError, ValueError):
                raise damaged(self.path, f"the array {name} is missing") from None
        return self._arrays[name]

    def _check(self, offset: int, item_size: int, length: int, starts: Array, stops: Array) -> None:
        if not self._has_sound_sums:
            self._check_sums()
        if (fault := _check_ranges(*self._pages, offset, item_size, length, starts, stops)) != -1:
            raise self._damage(fault)

    def _damage(self, fault: int) -> Exception:
        if fault == -2:
            return damaged(self.path, "it points outside one of its arrays")
        return damaged(self.path, f"the checksum of the page at byte {fault * _PAGE:,} is wrong")

    def _check_sums(self) -> None:
        if _checksum(self._pages[1]) != self.entry["checksum"]:
            raise damaged(self.path, "this file's checksum is wrong")
        self._has_sound_sums = True


def narrowed(values: Array) -> Array:
    """As THREE_BYTES, which a worker can do ahead of the writer."""
    packed = np.empty(len(values), [("low", "<u2"), ("high", "u1")])
    packed["low"], packed["high"] = values, values >> 16
    return packed.view(THREE_BYTES)


def _widened(values: Array) -> Array:
    padded = np.append(values.view(np.uint8), np.uint8(0))
    return np.ndarray(len(values), "<u4", padded, strides=3) & np.uint32(0xFFFFFF)


def _checksum(sums: Array) -> str:
    return f"{isal_zlib.crc32(sums.data):08x}"


@helper
def _page_sum(words: Array, start: int, first_word: int) -> np.uint64:
    """`mix` is one to one, so a change to any one word changes the sum. Its place in the file goes in too."""
    total = unsigned(0)
    for at in range(unsigned(start), unsigned(min(start + _PAGE_WORDS, len(words)))):
        total += mix(words[at] + (unsigned(first_word) + at) * GOLDEN)
    return total


@kernel
def _sum_pages(words: Array, first_word: int, sums: Array) -> int:
    count = (len(words) + _PAGE_WORDS - 1) // _PAGE_WORDS
    for page in range(count):
        sums[page] = _page_sum(words, page * _PAGE_WORDS, first_word)
    return count


@kernel
def _check_ranges(
    words: Array, sums: Array, is_sound: Array, offset: int, item_size: int, length: int, starts: Array, stops: Array
) -> int:
    """The first damaged page in these ranges of an array; -2 if one lies outside it; and -1 if all is well."""
    for row in range(len(starts)):
        if not 0 <= starts[row] <= stops[row] <= length:
            return -2
        first, end = offset + starts[row] * item_size, offset + stops[row] * item_size
        for page in range(first // _PAGE, (end + _PAGE - 1) // _PAGE):
            if not is_sound[page]:
                if _page_sum(words, page * _PAGE_WORDS, 0) != sums[page]:
                    return page
                is_sound[page] = True
    return -1


@kernel
def _locate(
    words: Array,
    sums: Array,
    is_sound: Array,
    bounds: Array,
    bounds_offset: int,
    offset: int,
    item_size: int,
    length: int,
    starts: Array,
    stops: Array,
) -> int:
    """`starts` comes with the numbers of lists. Returns as `_check_ranges`, for their bounds and then their values."""
    for row in range(len(starts)):
        stops[row] = starts[row] + 2
    fault = _check_ranges(words, sums, is_sound, bounds_offset, bounds.itemsize, len(bounds), starts, stops)
    if fault != -1:
        return fault
    for row in range(len(starts)):
        starts[row], stops[row] = bounds[starts[row]], bounds[starts[row] + 1]
        prefetch(words, (offset + starts[row] * item_size) >> 3)
    return _check_ranges(words, sums, is_sound, offset, item_size, length, starts, stops)
