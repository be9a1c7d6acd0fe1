"""Files on S3, Google Cloud Storage and HDFS, through PyArrow's file systems."""

import fnmatch
import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from docsim.errors import DocsimError, InputError, OutputError, UsageError
from docsim.reading.file_systems import Root, file_system, read_from
from docsim.reading.file_urls import path_of_url
from docsim.settings import PathLike

_SCHEMES = {"s3": "s3", "s3a": "s3", "s3n": "s3", "gs": "gs", "hdfs": "hdfs"}
_READ_BYTES = 1 << 22  # Each read is a request.
_MOST_MOVED = 5 * 10**9
_URL = re.compile(r"([a-z][a-z0-9+]+):(/+)([^/]*)([^?]*)(?:\?(.*))?", re.DOTALL)


@dataclass(frozen=True)
class Remote:
    """A file or folder. As a string it shows neither a password nor options; as a path it is the whole URL."""

    scheme: str
    authority: str = field(repr=False)
    key: str  # Without a slash at either end.
    options: str = field(repr=False)

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authority.rpartition('@')[2]}/{self.key}"

    def __fspath__(self) -> str:
        return f"{self.scheme}://{self.authority}/{self.key}{'?' * bool(self.options)}{self.options}"

    def __truediv__(self, name: str) -> "Remote":
        return replace(self, key=f"{self.key}/{name}".lstrip("/"))

    @property
    def name(self) -> str:
        return PurePosixPath(self.key).name

    @property
    def root(self) -> Root:
        return Root.of(self.scheme, self.authority, self.options)

    @property
    def system(self) -> Any:
        return file_system(self.root)

    @property
    def path(self) -> str:
        """As `system` names it."""
        return f"{self.root.path}/{self.key}".rstrip("/") or "/"

    def info(self) -> Any:
        return self._read(lambda system: system.get_file_info(self.path))

    def exists(self) -> bool:
        return self.info().type.name != "NotFound"

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Raw(self._read(lambda system: system.open_input_file(self.path))), _READ_BYTES)

    def listing(self, recursive: bool = True) -> list[tuple["Remote", Any]]:
        """What is in this folder, in name order, with PyArrow's information on each."""
        from pyarrow import fs

        selector = fs.FileSelector(self.path, allow_not_found=True, recursive=recursive)
        found = self._read(lambda system: system.get_file_info(selector))
        inside = [(self / info.path[len(self.path) :].strip("/"), info) for info in found]
        return sorted(inside, key=lambda entry: entry[0].key.split("/"))

    def matches(self) -> list[tuple["Remote", Any]]:
        """The files that this matches as a pattern, in which `*` also stands for slashes."""
        folder = replace(self, key=re.split(r"[*\[]", self.key)[0].rpartition("/")[0])
        return [
            (file, info) for file, info in folder.listing() if info.is_file and fnmatch.fnmatchcase(file.key, self.key)
        ]

    def upload(self, local: Path) -> None:
        """Under a hidden name first: PyArrow cannot give up an upload, and publishes whatever part it has sent.

        S3 cannot move a larger object, so that one goes straight to its name.
        """
        folder, is_direct = self.path.rpartition("/")[0], self.scheme == "s3" and local.stat().st_size > _MOST_MOVED
        target = self.path if is_direct else f"{folder}/.{local.name}.tmp"
        before = self.info().mtime_ns if is_direct else None
        if self.scheme == "hdfs":
            self.system.create_dir(folder or "/")
        try:
            with local.open("rb") as source, self.system.open_output_stream(target, compression=None) as stream:
                while chunk := source.read(_READ_BYTES):
                    stream.write(chunk)
                    if source.tell() % (8 * _READ_BYTES) == 0:
                        stream.flush()  # Or the parts would pile up in memory behind a slow line.
            if not is_direct:
                self.system.move(target, self.path)
        except BaseException:
            with suppress(OSError):
                if not is_direct or self.info().mtime_ns != before:
                    self.system.delete_file(target)
            raise

    def _read(self, read: Callable[[Any], Any]) -> Any:
        with reporting_remote(self, InputError):
            return read_from(self.root, read)


class _Raw(io.RawIOBase):
    def __init__(self, file: Any) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._file.readinto(buffer)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)


Place = Path | Remote


def locate(name: PathLike) -> Place:
    """A URL of a known scheme is remote, also when `Path` has made one slash of its two."""
    if (local := path_of_url(text := _spelled(name))) is not None:
        return Path(local)
    url = _URL.fullmatch(text)
    if not url or (url[2] == "/" and url[1] not in _SCHEMES):
        return Path(name)
    if url[1] not in _SCHEMES:
        raise UsageError(f"{url[1]}:// is not supported. Give a local path, or a URL of s3://, gs:// or hdfs://.")
    # Hadoop reads hdfs:/x as hdfs:///x. It allows no colon in a name, so a part that has one is a host and its port.
    # In a `Path` the two cannot be told apart, and the first part is the host.
    has_no_host = len(url[2]) > 2 or (
        url[1] == "hdfs" and url[2] == "/" and ":" not in url[3] and isinstance(name, str)
    )
    authority, key = ("default", url[3] + url[4]) if has_no_host else (url[3], url[4])
    return Remote(_SCHEMES[url[1]], authority, key.strip("/"), url[5] or "")


def is_remote(name: PathLike) -> bool:
    url = _URL.fullmatch(_spelled(name))
    return bool(url and url[1] in _SCHEMES)


def _spelled(name: PathLike) -> str:
    """On Windows, `Path` has turned a URL's slashes round."""
    return name.as_posix() if isinstance(name, PurePath) else os.fspath(name)


def resolved(place: Place) -> Place:
    return place.resolve() if isinstance(place, Path) else place


@contextmanager
def reporting_remote(place: Remote, kind: type[DocsimError]) -> Iterator[None]:
    try:
        yield
    except DocsimError:
        raise
    except (OSError, pa.ArrowException) as error:
        cause = re.sub(r"//[^/\s]*@", "//", str(error)).strip().rstrip(".")[:400]
        raise kind(f"Cannot {'write' if kind is OutputError else 'read'} {place}: {cause}.") from None
