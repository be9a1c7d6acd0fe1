"""From what the user named (files, folders, globs, `-`) to a list of files, each with a label of its own."""

import glob
import os
import re
import stat
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from docsim.errors import InputError, NoSuchFileError, counted
from docsim.reading.datasets import Found, Partition, Steps, live_files, only_shards, only_works, partition_of
from docsim.reading.detect import is_readable
from docsim.reading.index_marks import DATA_NAME, MANIFEST, is_index
from docsim.reading.remote import Place, Remote, locate
from docsim.runtime.run import Run
from docsim.settings import PathLike

STDIN = Path("-")
_MOST_NAMED = 20
_REPORT = re.compile(r' · docsim</title>\s*<meta http-equiv="Content-Security-Policy"'.encode())
_REPORT_HEAD_BYTES = 4096


class Member(NamedTuple):
    name: str
    offset: int
    size: int


@dataclass(frozen=True)
class InputFile:
    """A file or an index to read. `label`, its name in ids, is the shortest end of its path that is unique."""

    path: Place
    label: str
    partition: Partition = ()
    member: Member | None = None  # Only this part of an archive is meant.

    @property
    def name(self) -> str:
        """For messages."""
        return f"{self.path}/{self.member.name}" if self.member else "stdin" if self.path == STDIN else str(self.path)

    @cached_property
    def size(self) -> int:
        if self.member:
            return self.member.size
        if isinstance(self.path, Remote):
            return self._info.size
        return self._info.st_size if self._info and not self.is_index else 0

    @property
    def stamp(self) -> object:
        """What changes when the file does. The time of a change to its status cannot be set back."""
        if isinstance(self.path, Remote):
            return str(self.path), self._info.size, self._info.mtime_ns
        path = self.path / MANIFEST if self.is_index else self.path
        if self.path == STDIN or not path.is_file():
            return None
        status = path.stat()
        return str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns

    @property
    def is_index(self) -> bool:
        return isinstance(self.path, Path) and bool(self._info) and stat.S_ISDIR(self._info.st_mode)

    @cached_property
    def _info(self) -> Any:
        if isinstance(self.path, Remote):
            return self.path.info()
        try:
            return None if str(self.path) == "-" else os.stat(self.path)
        except OSError as error:  # Such as a link that leads nowhere.
            raise InputError(f"{self.path}: cannot open this file ({error.strerror}).") from None


def find_files(names: Sequence[PathLike], run: Run) -> list[Found]:
    """Expand folders and globs, in name order. The run's own outputs are never inputs."""
    found: list[Found] = []
    for name in names:
        place = locate(name)
        run.is_output(place, True)
        found += _remote_files(place, run) if isinstance(place, Remote) else _local_files(place, os.fspath(name), run)
    return live_files(found, run.warn)


def _local_files(path: Path, name: str, run: Run) -> list[Found]:
    if path != STDIN and os.path.isdir(path) and not is_index(path):
        return _readable_files(path, _walk(path), run)
    if path == STDIN or os.path.exists(path):
        return [Found(path)]
    matches = [Path(match) for match in sorted(glob.glob(name, recursive=True))]
    if "**" in name:  # The files of a matching folder are matches themselves.
        matches = [match for match in matches if not match.is_dir()]
    found: list[Found] = []
    for match in (match for match in matches if not is_hidden(match.name) and not run.is_output(match, False)):
        found += _local_files(match, name, run) if match.is_dir() else [Found(match, partition_of(match.parts[:-1]))]
    if not found:
        raise NoSuchFileError(f"{name[:200]}: no such file or folder.")
    return found


def label_files(sides: Sequence[Sequence[Found]]) -> list[list[InputFile]]:
    """Label the files of all sides together. A file that one side names again gets `(2)`, `(3)` and so on."""
    wholes = [[_parts_of(path) for path, _ in side] for side in sides]
    labels: dict[tuple[str, ...], str] = {}
    unlabelled, length = set(chain.from_iterable(wholes)), 1
    while unlabelled:
        endings = Counter(whole[-length:] for whole in unlabelled)
        labels.update({whole: "/".join(whole[-length:]) for whole in unlabelled if endings[whole[-length:]] == 1})
        unlabelled, length = unlabelled - labels.keys(), length + 1
    labelled: list[list[InputFile]] = []
    for side, own in zip(sides, wholes, strict=True):
        seen: Counter[str] = Counter()
        labelled.append([])
        for (path, partition), whole in zip(side, own, strict=True):
            label = "stdin" if str(path) == "-" else os.fsencode(labels[whole]).decode(errors="backslashreplace")
            seen[label] += 1
            labelled[-1].append(InputFile(path, label if seen[label] == 1 else f"{label}({seen[label]})", partition))
    return labelled


def _parts_of(place: Place) -> tuple[str, ...]:
    return Path(str(place)).parts if isinstance(place, Remote) else tuple(os.path.abspath(place).split(os.sep))


def is_hidden(name: str) -> bool:
    return name.startswith(("_", ".", "~$"))


def _readable_files(folder: Place, inside: Iterable[tuple[Place, Steps]], run: Run) -> list[Found]:
    files: list[Found] = []
    others: list[str] = []
    for path, steps in only_works(
        only_shards([one for one in inside if not run.is_output(one[0], False)]), folder, run.warn
    ):
        if _is_own_report(path):
            run.warn(f"{path} is one of docsim's reports, and is left out.")
        elif is_readable(path.name):
            files.append(Found(path, partition_of(steps[:-1])))
        else:
            others.append("/".join(steps))
    # Hadoop and Spark leave only their marker when a job had no records to write.
    if not files and (others or not (folder / "_SUCCESS").exists()):
        raise InputError(f"{folder}: this folder holds no file of a format that docsim reads.")
    if others:
        run.warn(of_no_format(folder, others))
    return files


def _is_own_report(path: Place) -> bool:
    """A report quotes the documents beside it, and so would share text with them all."""
    if not (isinstance(path, Path) and path.suffix.lower() in (".html", ".htm") and path.is_file()):
        return False
    with suppress(OSError), path.open("rb") as file:  # The reader names a file that cannot be opened.
        return bool(_REPORT.search(file.read(_REPORT_HEAD_BYTES)))
    return False


def of_no_format(place: object, names: list[str]) -> str:
    """The warning for what a folder or an archive holds beside its input."""
    listed = ", ".join(names[:_MOST_NAMED]) + f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
    return f"{place}: left out {counted(len(names), 'file')} of no known format: {listed}."


def _remote_files(place: Remote, run: Run) -> list[Found]:
    if place.info().is_file:
        return [Found(place)]
    if inside := [file for file, info in place.listing() if info.is_file]:
        if any(DATA_NAME.fullmatch(file.name) for file in inside):
            raise InputError(f"{place} is an index, which must be on a local disk. Copy it there first.")
        below = [(file, tuple(file.key[len(place.key) :].strip("/").split("/"))) for file in inside]
        return _readable_files(place, (one for one in below if not any(map(is_hidden, one[1]))), run)
    matches = [file for file, _ in place.matches()] if set("*[") & set(place.key) else []
    if not (matches := [file for file in matches if not is_hidden(file.name) and not run.is_output(file, False)]):
        raise InputError(f"{place}: no such file or folder.")
    return [Found(file, partition_of(file.key.split("/")[:-1])) for file in matches]


def _walk(folder: Path, steps: Steps = (), above: frozenset[Path] = frozenset()) -> Iterator[tuple[Path, Steps]]:
    if (real := folder.resolve()) in above:  # A link back to a folder that is being walked.
        return
    try:
        with os.scandir(folder) as entries:
            names = sorted((entry.name, entry.is_dir()) for entry in entries if not is_hidden(entry.name))
    except OSError as error:
        raise InputError(f"{folder}: cannot list this folder ({error.strerror}).") from None
    for name, is_folder in names:
        path, below = folder / name, (*steps, name)
        yield from _walk(path, below, above | {real}) if is_folder else [(path, below)]
