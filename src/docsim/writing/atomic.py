"""Outputs that appear whole or not at all."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from docsim.errors import OutputError, UsageError, reporting
from docsim.reading.remote import Remote, locate, reporting_remote
from docsim.runtime.leftovers import clear_leftovers, in_use, scratch_folder
from docsim.runtime.syncing import syncing
from docsim.settings import PathLike


@contextmanager
def atomic_file(path: PathLike) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` when the block ends well. After a failure, `path` is as it was."""
    if isinstance(path := locate(path), Remote):
        with _uploading(path) as file:
            yield file
        return
    if Path(path).is_dir():
        raise UsageError(f"{path} is a folder. Name a file to write.")
    if Path(path).exists() and not Path(path).is_file():  # A device or a pipe cannot be replaced, only written to.
        with _reporting(path), Path(path).open("wb") as device:
            yield device
        return
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise UsageError(f"Cannot write {path}: the folder {Path(path).parent} does not exist.")
    temporary = _beside(target)
    try:
        with _reporting(path), temporary.open("xb") as file, in_use(temporary):
            with syncing(file):
                yield file
            file.flush()
            os.fsync(file.fileno())
            file.close()
            with suppress(FileNotFoundError):
                shutil.copymode(target, temporary)
            temporary.replace(target)
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def atomic_folder(path: PathLike) -> Iterator[Path]:
    """A folder that takes the place of `path` when the block ends well. The caller vouches that `path` may go."""
    target = Path(path).resolve()
    temporary, old = _beside(target), target.with_name(f".{target.name[:200]}.replaced")
    if old.is_dir():  # A run was killed in the middle of the exchange below.
        shutil.rmtree(old) if target.exists() else old.rename(target)
    try:
        with _reporting(path):
            temporary.mkdir(parents=True)
            with in_use(temporary):
                yield temporary
                if target.exists():
                    target.rename(old)
                temporary.rename(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        for folder in (temporary, old):
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _uploading(target: Remote) -> Iterator[IO[bytes]]:
    """The file is made locally, and sent once it is complete."""
    with reporting_remote(target, OutputError):
        if target.scheme != "hdfs" and not replace(target, key="").exists():  # Found now, and not after the work.
            raise UsageError(f"Cannot write {target}: there is no such bucket.")
        with scratch_folder() as folder:
            with (local := Path(folder, secrets.token_hex(8))).open("wb") as file:
                yield file
            target.upload(local)


def _beside(target: Path) -> Path:
    """A name that a reader of the folder passes over. What killed runs left under such names goes first."""
    clear_leftovers(target.parent, rf"\.{re.escape(target.name[:50])}\.[0-9a-f]{{8}}\.tmp")
    return target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.tmp")


def _reporting(path: PathLike) -> AbstractContextManager[None]:
    outcome = "Nothing was changed there"
    return reporting(OSError, lambda error: OutputError(f"Cannot write {path}: {error.strerror or error}. {outcome}."))
