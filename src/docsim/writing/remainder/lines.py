"""Copies the lines of the rows that stay, so that they keep every byte but for their encoding."""

import codecs
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, NamedTuple

import numpy as np

from docsim.reading.files import InputFile
from docsim.reading.lines import line_blocks
from docsim.reading.opening import open_raw
from docsim.reading.source import Source
from docsim.reading.streams import decompressed
from docsim.runtime import Array, Workers
from docsim.settings import InputSettings


class LineFile(NamedTuple):
    """A file in which a row is the lines from its own place to the next."""

    file: InputFile
    settings: InputSettings
    is_delimited: bool
    places: Array
    skipped: Array  # The places of the rows that could not be read.

    def header(self) -> bytes:
        """What stands above the rows."""
        if not self.is_delimited:
            return b""
        first = np.append(self.places[:1], self.skipped[:1])
        lines = chain.from_iterable(block.splitlines(True) for block in self._blocks(None))
        with open_raw(self.file.path) as raw:
            mark = codecs.BOM_UTF8 * (raw.read(3) == codecs.BOM_UTF8)  # Excel needs it.
        return mark + b"".join(islice(lines, int(first.min()) - 1 if len(first) else None))

    def copy_rows(self, is_kept: Array, output: IO[bytes], workers: Workers) -> None:
        starts = np.concatenate([[0], self.places, self.skipped])
        order, line = np.argsort(starts, kind="stable"), 1
        starts, stays = starts[order], np.concatenate([[False], is_kept, np.zeros(len(self.skipped), bool)])[order]
        for block in self._blocks(workers):
            bounds = self._line_bounds(block)
            rows = np.searchsorted(starts, np.arange(line, line := line + len(bounds) - 1), "right") - 1
            edges = bounds[np.flatnonzero(np.diff(stays[rows], prepend=False, append=False))]
            output.writelines(memoryview(block)[start:stop] for start, stop in edges.reshape(-1, 2).tolist())

    def _line_bounds(self, block: bytes) -> Array:
        codes = np.frombuffer(block, np.uint8)
        is_end = codes == ord("\n")
        if self.is_delimited and b"\r" in block:  # As its reader counts lines.
            is_end[:-1] |= (codes[:-1] == ord("\r")) & ~is_end[1:]
        return np.append(0, np.flatnonzero(is_end) + 1)

    def _blocks(self, workers: Workers | None) -> Iterator[bytes]:
        with open_raw(self.file.path) as raw:
            stream = decompressed(raw, is_file=True, workers=workers)
            yield from (block for _, _, block in line_blocks(stream, Source(self.file.name, None, self.settings)))
