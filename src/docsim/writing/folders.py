"""Outputs that are a folder of part files, as Hadoop and Spark write them."""

import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from docsim.errors import OutputError, UsageError
from docsim.reading.remote import Place, Remote, reporting_remote
from docsim.writing.atomic import atomic_file, atomic_folder

SUCCESS = "_SUCCESS"
_PART = re.compile(r"part-\d+-docsim\.\w+")


@contextmanager
def parts_folder(folder: Place, is_own_part: Callable[[Place], bool], kind: str) -> Iterator[Place]:
    """Yield a folder for the parts, which take the place of `folder` when the block ends well.

    An existing one is replaced only if it holds just markers and parts of this `kind`. A remote folder cannot be
    swapped in one step, so there it is whole exactly when it has its `_SUCCESS` marker.
    """
    for entry, is_file in _entries(folder):
        if entry == folder or not (_is_marker(entry.name) or (is_file and is_own_part(entry))):
            raise UsageError(f"{folder} exists and is not {kind} (see {entry}), so it is not replaced. Name another.")
    if isinstance(folder, Path):
        with atomic_folder(folder) as temporary:
            yield temporary
            for leftover in temporary.glob(".*.tmp"):  # Of a task that was killed and run again.
                leftover.unlink()
            (temporary / SUCCESS).touch()
        return
    staging = folder / f"_temporary-{secrets.token_hex(4)}"
    try:
        yield staging
        with reporting_remote(folder, OutputError):
            old = [entry for entry, is_file in _entries(folder) if is_file and isinstance(entry, Remote)]
            for entry in sorted(old, key=lambda entry: entry.name != SUCCESS):
                folder.system.delete_file(entry.path)
            for part, _ in staging.listing():
                if not part.name.startswith("."):
                    folder.system.move(part.path, (folder / part.name).path)
        with atomic_file(folder / SUCCESS):
            pass
    finally:
        with suppress(OSError):
            folder.system.delete_dir(staging.path)


def own_parts_folder(folder: Place) -> AbstractContextManager[Place]:
    """For parts that are named by `part_name`."""
    return parts_folder(folder, lambda file: bool(_PART.fullmatch(file.name)), "a folder of docsim's parts")


def part_name(number: int, suffix: str) -> str:
    return f"part-{number:05}-docsim{suffix}"


def head_of(file: Place) -> bytes:
    with file.open("rb") if isinstance(file, Path) else file.open() as content:
        return content.read(4096)


def _entries(folder: Place) -> list[tuple[Place, bool]]:
    """What is in a folder, and whether each is a file. A file has just itself."""
    if isinstance(folder, Remote):
        inside = [(entry, info.is_file) for entry, info in folder.listing(recursive=False)]
        return [(folder, True)] if folder.info().is_file else [*inside]
    if folder.is_dir():
        return [(entry, entry.is_file()) for entry in folder.iterdir()]
    return [(folder, True)] if folder.exists() else []


def _is_marker(name: str) -> bool:
    return (
        name in (SUCCESS, "_logs") or name.startswith("_temporary") or (name.startswith(".") and name.endswith(".crc"))
    )
