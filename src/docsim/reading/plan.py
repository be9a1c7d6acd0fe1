"""What a run is to read. Planning finds the files, and reads none."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from docsim.errors import UsageError, Warn
from docsim.reading.fields.records import Records
from docsim.reading.files import InputFile, find_files, label_files
from docsim.reading.python_data import as_it_is_now, is_table
from docsim.reading.remote import is_remote
from docsim.reading.source import Source
from docsim.runtime.run import Run
from docsim.settings import InputSettings

_PEEKED_ITEMS = 1000

IndexReader = Callable[[Path, Source], Iterator[Records]]


class InMemory(NamedTuple):
    name: str
    data: Any


Part = tuple[int, InputFile | InMemory]  # With its side: 0 for the input, and 1 for the other.


@dataclass(frozen=True)
class ReadPlan:
    """Plain data: a plan for some of the files can be read in any process."""

    parts: list[Part]
    settings: InputSettings
    two_sided: bool = False
    whole: bool = False  # Every column is wanted, in use or not, so that records can be written back.
    read_index: IndexReader | None = None  # Without it, an index is refused.

    @property
    def files(self) -> list[InputFile]:
        return [part for _, part in self.parts if isinstance(part, InputFile)]

    @property
    def indexes(self) -> list[Path]:
        return [Path(file.path) for file in self.files if file.is_index]

    def stamps(self) -> list[object] | None:
        """What changes when an input does. None if one cannot be read a second time."""
        stamps = [(side, part.label, part.stamp) if isinstance(part, InputFile) else () for side, part in self.parts]
        return [*stamps, self.two_sided] if all(stamp and stamp[2] for stamp in stamps) else None


def plan_reading(sides: Mapping[str, Any], settings: InputSettings, run: Run) -> ReadPlan:
    """`sides` has what the user gave for one side or two, by the name of its argument."""
    given = [_interpret(name, value) for name, value in sides.items()]
    paths = [find_files(side, run) if isinstance(side, list) else [] for side in given]
    if sum(str(path) == "-" for side in paths for path, _ in side) > 1:
        raise UsageError("Standard input (-) can be read only once.")
    parts: list[Part] = [
        (number, part)
        for number, (side, files) in enumerate(zip(given, label_files(paths), strict=True))
        for part in (files if isinstance(side, list) else [side])
    ]
    return ReadPlan(parts, settings, len(sides) > 1)


def without_empty_folders(data: Any, warn: Warn) -> Any:
    """For a change to an index. On a quiet day, a harvest is an empty folder."""

    def is_empty(item: object) -> bool:
        if not (isinstance(item, str | os.PathLike) and os.path.isdir(item) and not os.listdir(item)):
            return False
        warn(f"{item} is an empty folder.")
        return True

    if isinstance(data, list) and all(isinstance(item, os.PathLike) for item in data):
        return [item for item in data if not is_empty(item)]
    return [] if is_empty(data) else data


def _interpret(name: str, data: Any) -> list[Any] | InMemory:
    """A list of paths, or data in memory."""
    if isinstance(data, str | os.PathLike):
        return [data]
    if is_table(data):
        return InMemory(name, data)
    if isinstance(data, pa.Array | pa.ChunkedArray):
        data = data.to_pylist()
    if isinstance(data, Mapping | bytes) or not isinstance(data, Iterable):
        raise UsageError(
            f"{name} must be a path, a table, or an iterable of Paths, texts or dicts, not {type(data).__name__}."
        )
    rest = iter(data) if isinstance(data, list | tuple) else map(as_it_is_now, data)
    first = list(islice(rest, _PEEKED_ITEMS))
    if first and isinstance(first[0], os.PathLike):
        paths = [*first, *rest]
        if not all(isinstance(path, os.PathLike) for path in paths):
            raise UsageError(f"{name} mixes Paths with other items. Give files alone, or texts and dicts alone.")
        return paths
    if first and all(isinstance(item, str) and (os.path.isfile(item) or is_remote(item)) for item in first):
        raise UsageError(
            f"{name} is a list of strings, which are taken as texts, but each names a file. "
            "To read the files, pass pathlib.Path objects: [Path(name) for name in names]."
        )
    return InMemory(name, chain(first, rest))
