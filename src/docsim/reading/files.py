"""From what the user named (files, folders, globs, `-`) to a list of files, each with a label of its own."""

import glob
import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from docsim.errors import InputError, Warn, counted
from docsim.reading.detect import is_readable
from docsim.reading.index_marks import DATA_NAME, MANIFEST, is_index
from docsim.reading.remote import Place, Remote, locate, resolved
from docsim.settings import PathLike

STDIN = Path("-")


@dataclass(frozen=True)
class InputFile:
    """A file or an index to read. `label`, its name in ids, is the shortest end of its path that is unique."""

    path: Place
    label: str

    @property
    def size(self) -> int:
        if isinstance(self.path, Remote):
            return self._info.size
        return 0 if self.path == STDIN or self.is_index else self.path.stat().st_size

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
        return isinstance(self.path, Path) and self.path != STDIN and self.path.is_dir()

    @cached_property
    def _info(self) -> Any:
        assert isinstance(self.path, Remote)
        return self.path.info()


def find_files(names: Sequence[PathLike], outputs: Collection[Place], warn: Warn) -> list[Place]:
    """Expand folders and globs, in name order. The run's own `outputs` (resolved) are never inputs."""
    found: list[Place] = []
    for name in names:
        path = locate(name)
        if resolved(path) in outputs:
            raise InputError(f"{path} is both an input and an output. Give the output another name.")
        if isinstance(path, Remote):
            found += _remote_files(path, outputs, warn)
        elif path != STDIN and os.path.isdir(path) and not is_index(path):
            found += _readable_files(path, _walk(path), outputs, warn)
        elif path == STDIN or os.path.exists(path):
            found.append(path)
        else:
            matches = [Path(match) for match in sorted(glob.glob(os.fspath(name), recursive=True))]
            if "**" in os.fspath(name):  # The files of a matching folder are matches themselves.
                matches = [match for match in matches if not match.is_dir()]
            matches = [match for match in matches if not is_hidden(match.name) and match.resolve() not in outputs]
            if not matches:
                raise InputError(f"{os.fspath(name)[:200]}: no such file or folder.")
            found += find_files(matches, outputs, warn)
    return found


def label_files(sides: Sequence[Sequence[Place]]) -> list[list[InputFile]]:
    """Label the files of all sides together. A file that one side names again gets `(2)`, `(3)` and so on."""
    paths = chain.from_iterable(sides)
    parts = {path: Path(str(path) if isinstance(path, Remote) else os.path.abspath(path)).parts for path in paths}
    labels: dict[tuple[str, ...], str] = {}
    unlabelled, length = set(parts.values()), 1
    while unlabelled:
        endings = Counter(whole[-length:] for whole in unlabelled)
        labels.update({whole: "/".join(whole[-length:]) for whole in unlabelled if endings[whole[-length:]] == 1})
        unlabelled, length = unlabelled - labels.keys(), length + 1
    labelled: list[list[InputFile]] = []
    for side in sides:
        seen: Counter[str] = Counter()
        labelled.append([])
        for path in side:
            label = "stdin" if path == STDIN else os.fsencode(labels[parts[path]]).decode(errors="backslashreplace")
            seen[label] += 1
            labelled[-1].append(InputFile(path, label if seen[label] == 1 else f"{label}({seen[label]})"))
    return labelled


def is_hidden(name: str) -> bool:
    return name.startswith(("_", ".", "~$"))


def _readable_files(folder: Place, inside: Iterable[Place], outputs: Collection[Place], warn: Warn) -> list[Place]:
    files: list[Place] = []
    others: list[Place] = []
    for path in inside:
        if resolved(path) not in outputs and not any(_is_within(path, output) for output in outputs):
            (files if is_readable(Path(path.name)) else others).append(path)
    # Hadoop and Spark leave only their marker when a job had no records to write.
    if not files and (others or not (folder / "_SUCCESS").exists()):
        raise InputError(f"{folder}: this folder holds no file of a format that docsim reads.")
    if others:
        warn(f"{folder}: left out {counted(len(others), 'file')} of no known format, such as {others[0].name}.")
    return files


def _remote_files(place: Remote, outputs: Collection[Place], warn: Warn) -> list[Place]:
    if place.info().is_file:
        return [place]
    if inside := [file for file, info in place.listing() if info.is_file]:
        if any(DATA_NAME.fullmatch(file.name) for file in inside):
            raise InputError(f"{place} is an index, which must be on a local disk. Copy it there first.")
        shown = [file for file in inside if not any(map(is_hidden, file.key[len(place.key) :].split("/")))]
        return _readable_files(place, shown, outputs, warn)
    matches = [file for file, _ in place.matches()] if set("*[") & set(place.key) else []
    if not (matches := [file for file in matches if not is_hidden(file.name) and file not in outputs]):
        raise InputError(f"{place}: no such file or folder.")
    return [*matches]


def _is_within(path: Place, folder: Place) -> bool:
    return str(resolved(path)).startswith(f"{folder}/")


def _walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if folder.resolve() in above:  # A link back to a folder that is being walked.
        return
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: cannot list this folder ({error.strerror}).") from None
    for entry in entries:
        if not is_hidden(entry.name):
            yield from _walk(entry, above | {folder.resolve()}) if entry.is_dir() else [entry]
