"""The one check that no output destroys an input, another output or an index. It comes before any work."""

import filecmp
import itertools
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from docsim.errors import InputError, OutputError, SameFileError, UsageError
from docsim.reading.files import InputFile
from docsim.reading.formats.delimited import CSV
from docsim.reading.index_marks import is_index
from docsim.reading.inputs import read_rows
from docsim.reading.plan import ReadPlan
from docsim.reading.remote import Place, Remote, locate, reporting_remote, resolved
from docsim.reading.source import ReadReport
from docsim.runtime.run import Run
from docsim.settings import InputSettings, PathLike
from docsim.writing.atomic import atomic_file
from docsim.writing.output import output_format

_HEAD_BYTES = 1 << 14


class Output(NamedTuple):
    """A file or folder that a run is to write, and how to know what an earlier run of the command left there."""

    path: PathLike | None
    columns: Sequence[str] = ()  # A table has all of these,
    mark: bytes | None = None  # and any other file this pattern in its beginning. A folder checks for itself.
    holds_records: bool = False  # So it looks like an input, and one cannot tell.


def summary_file(path: PathLike | None) -> Output:
    return Output(path, mark=rb'\A\{\s*"version": "[^"]*",\s*"settings": \{')


def report_file(path: PathLike | None) -> Output:
    return Output(path, mark=" · docsim</title>".encode())


@contextmanager
def guarding(run: Run, *wanted: Output, also_read: Iterable[object] = ()) -> Iterator[None]:
    """Within the block, each input that `run` finds is held against the outputs. So are the paths in `also_read`."""
    outputs: dict[Place, Output] = {}
    for place, output in ((resolved(locate(one.path)), one) for one in wanted if one.path is not None):
        if any(_is_within(place, other) or _is_within(other, place) or _are_one(place, other) for other in outputs):
            raise UsageError(f"{place.name} is named for two outputs, or lies in another. Give each its own place.")
        if isinstance(place, Path) and (index := next(filter(is_index, place.parents), None)):
            raise UsageError(
                f"{output.path} lies inside the index {index}, which is for its own files. Name another place."
            )
        outputs[place] = output
    guard = _Guard({place: output for place, output in outputs.items() if place.exists()}, run)
    run.is_output = guard.is_output
    try:
        for name in also_read:
            if isinstance(name, str | os.PathLike):
                guard.is_output(locate(name), True)
        yield
    finally:
        guard.drop_needless_copies()


class _Guard:
    def __init__(self, existing: dict[Place, Output], run: Run) -> None:
        self._existing, self._run = existing, run
        self._files = {identity: place for place in existing if (identity := _identity(place))}
        self._folders = [one for one in existing if (one.is_dir() if isinstance(one, Path) else not _identity(one))]
        self._devices = set(existing) - {*self._files.values(), *self._folders}  # Or pipes, which hold nothing.
        self._copies: dict[Place, Place] = {}

    def is_output(self, found: Place, is_named: bool) -> bool:
        """Raises for an output, unless a folder or a glob led to it and an earlier run can have left it."""
        if not self._existing:
            return False
        if self._devices and not is_named and resolved(found) in self._devices:
            return True
        place = self._files.get(str(found) if isinstance(found, Remote) else _identity(found))
        folder = next((one for one in self._folders if _is_within(resolved(found), one)), None)
        if is_named and (place or (folder and not (isinstance(folder, Path) and is_index(folder)))):
            name = self._existing[place].path if place and str(found) == "-" else found
            raise SameFileError(f"{name} is both an input and an output. Give the output another name.")
        if place is None:  # An index may be built from itself, and a folder of parts is checked as it is replaced.
            return folder is not None and not is_named
        if not _may_be_earlier(place, self._existing[place]):
            raise InputError(
                f"{found} is among the inputs, and is no earlier output of this command, so it is not overwritten. "
                "Give the output another name."
            )
        if self._existing[place].holds_records and place not in self._copies:
            self._copies[place] = copy = _copy_beside(place)
            self._run.warn(
                f"{found} is the output, so it is not read. In case it is one of your inputs, it is kept as "
                f"{copy.name}, unless the new file is the same."
            )
        return True

    def drop_needless_copies(self) -> None:
        for place, copy in self._copies.items():
            with suppress(OSError):
                if isinstance(place, Path) and isinstance(copy, Path) and filecmp.cmp(place, copy, shallow=False):
                    copy.unlink()


def _identity(place: Place) -> object:
    """What all names of one file share, hard links and standard input too. None for what is no plain file."""
    if isinstance(place, Remote):
        return str(place) if place.name and place.info().is_file else None
    try:
        status = os.fstat(sys.stdin.fileno()) if str(place) == "-" else os.stat(place)
    except (OSError, ValueError, AttributeError):
        return None
    return (status.st_dev, status.st_ino or place.resolve()) if stat.S_ISREG(status.st_mode) else None


def _are_one(place: Place, other: Place) -> bool:
    return _identity(place) is not None and _identity(place) == _identity(other)


def _is_within(place: Place, folder: Place) -> bool:
    """Or the folder itself. Both are resolved."""
    if isinstance(place, Path) and isinstance(folder, Path):
        return place.is_relative_to(folder) and not place.is_char_device()
    return f"{place}/".startswith(f"{str(folder).rstrip('/')}/")


def _may_be_earlier(place: Place, output: Output) -> bool:
    with place.open("rb") if isinstance(place, Path) else place.open() as file:
        head = file.read(_HEAD_BYTES)
    if output.mark is not None or not head.strip():
        return not head.strip() or bool(re.search(output.mark or b"", head))
    report, plan = ReadReport(), ReadPlan([(0, InputFile(place, place.name))], InputSettings(), whole=True)
    try:
        for source, batches in read_rows(plan, report, (), CSV):
            rows, format = next(batches, None), output_format(output.path or "", of_records=True)
            if not format.write:
                return source.format == format.name
            names = {name.lower() for name in rows.names} if rows else None
            return (
                all(name.encode() in head for name in output.columns) if names is None else names >= {*output.columns}
            )
    except InputError:
        pass
    return False


def _copy_beside(place: Place) -> Place:
    """Under a name that readers of the folder pass over."""
    names = (f"_{number}-{place.name}" for number in itertools.count(1))
    if isinstance(place, Remote):
        beside = (replace(place, key=place.key.removesuffix(place.name) + name) for name in names)
        remote = next(one for one in beside if not one.exists())
        with reporting_remote(remote, OutputError):
            place.system.copy_file(place.path, remote.path)
        return remote
    copy = next(one for one in map(place.with_name, names) if not os.path.lexists(one))
    with atomic_file(copy) as file, place.open("rb") as old:
        shutil.copyfileobj(old, file)
    return copy
