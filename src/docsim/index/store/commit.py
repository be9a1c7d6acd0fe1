"""Changes an index so that, whenever the writer dies, it is exactly the old or the new state."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import filelock

from docsim.errors import DocsimError, InputError, NewerFormatError, OutputError, UsageError
from docsim.index.store.data_file import FileWriter
from docsim.index.store.manifest import LOCK, Manifest, encode_manifest, files_of, read_manifest
from docsim.reading.index_marks import DATA_NAME, MANIFEST, is_index


class Commit:
    """One change, under the index's lock. Readers see none of it before `publish`."""

    def __init__(self, folder: Path, open_files: ExitStack) -> None:
        self.folder, self._open_files = folder, open_files
        self.made: list[str] = []
        self.is_published = self.is_durable = False

    def new_file(self, kind: str) -> FileWriter:
        """Its name is never used again, so a file that a reader has mapped is never rewritten."""
        name = self._new_name(kind)
        return FileWriter(self._open_files.enter_context((self.folder / name).open("x+b")), name)

    def publish(self, manifest: Manifest) -> None:
        """The files that it names must be finished."""
        _sync_folder(self.folder)
        temporary = self.folder / self._new_name("manifest")
        with temporary.open("xb") as file:
            file.write(encode_manifest(manifest))
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, self.folder / MANIFEST)
        self.is_published = True
        _sync_folder(self.folder)
        self.is_durable = True

    def _new_name(self, kind: str) -> str:
        self.made.append(f"{kind}-{secrets.token_hex(8)}.docsim")
        return self.made[-1]


@contextmanager
def begin_commit(folder: Path, *, create: bool = False) -> Iterator[Commit]:
    """Lock an index for a change. With `create`, the folder may also be missing or empty, or a damaged index."""
    if re.match(r"\w\w+:/", str(folder)):
        raise UsageError("An index must be on a local disk. Build it there, and copy the folder afterwards.")
    is_new = create and _claim(folder)
    if not create:
        read_manifest(folder)
    commit = None
    try:
        if is_new:
            folder.mkdir(parents=True, exist_ok=True)
            _sync_folder(folder.absolute().parent)
        with filelock.FileLock(folder / LOCK, blocking=False):
            _delete_unreferenced(folder)  # What a killed writer left may be what fills the disk.
            try:
                with ExitStack() as open_files:
                    commit = Commit(folder, open_files)
                    yield commit
            finally:
                # Until the new manifest is safe on disk, a power cut could bring back the old one with its files.
                _delete_unreferenced(folder, among=commit.made if commit and not commit.is_durable else None)
                if is_new and not (folder / MANIFEST).exists():
                    with suppress(OSError):
                        (folder / LOCK).unlink(missing_ok=True)
                        folder.rmdir()
    except filelock.Timeout:
        raise OutputError(f"{folder}: another writer is changing this index. Try again when it has finished.") from None
    except DocsimError:
        raise
    except OSError as error:
        outcome = "The change is made, but may not outlast a power cut" if commit and commit.is_published else None
        raise OutputError(
            f"Cannot write to the index {folder}: {error.strerror or error}. {outcome or 'Nothing was changed'}."
        ) from error


def _claim(folder: Path) -> bool:
    """Raise unless an index may be built here. Returns whether the folder is still to be made."""
    if not folder.exists():
        return True
    if is_index(folder):
        try:
            read_manifest(folder)
        except NewerFormatError:
            raise
        except InputError:  # A damaged index can be built again.
            pass
    elif not folder.is_dir() or set(os.listdir(folder)) - {LOCK}:
        raise UsageError(f"{folder} exists and is not an index, so it is not overwritten. Name a new or empty folder.")
    return False


def _delete_unreferenced(folder: Path, among: list[str] | None = None) -> None:
    """The manifest on disk decides. While it cannot be read, nothing goes but the files of a failed first build."""
    with suppress(OSError, InputError):
        kept = {entry["name"] for entry in files_of(read_manifest(folder))} if (folder / MANIFEST).exists() else None
        for name in (among or []) if among is not None or kept is None else os.listdir(folder):
            if DATA_NAME.fullmatch(name) and name not in (kept or ()):
                with suppress(OSError):  # Some systems keep a file that is mapped. The next writer tries again.
                    os.unlink(folder / name)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
