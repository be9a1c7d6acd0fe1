"""Keeps compiled kernels on disk.

Each is one file, named for all that it depends on and renamed into place, so any number of processes may write at
once. Numba's cache numbers its files in a shared index, where two writers can give one signature the code of another.
"""

import json
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from docsim.runtime.compiling.fingerprint import fingerprint, short_digest
from docsim.runtime.compiling.folders import folders_to_read, writable_folder
from docsim.runtime.compiling.machine_code import MachineCode, llvm
from docsim.runtime.compiling.signatures import Signature
from docsim.version import __version__

_PATIENCE_SECONDS = 60  # With another process that is compiling the same. It may have been suspended.
_NUMBA_OPTIONS = "CPU_NAME CPU_FEATURES ENABLE_AVX OPT LOOP_VECTORIZE SLP_VECTORIZE BOUNDSCHECK".split()


class KernelCache:
    """The files of one kernel. Each has a checksum, a line of JSON, and the object file."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self._function = function
        python = sys.implementation.cache_tag + getattr(sys, "abiflags", "")
        self._stem = f"{name.removeprefix('docsim.').translate(str.maketrans(':<>', '.__'))}-{python}"

    def read(self, signature: Signature) -> MachineCode | None:
        name = self._file_name(signature)
        return next((entry[1] for folder in folders_to_read() if (entry := _entry(folder / name))), None)

    def write(self, signature: Signature, code: MachineCode) -> None:
        """It replaces the kernel's older versions. On a full disk it does nothing."""
        if (folder := writable_folder()) is None:
            return
        content = json.dumps([signature, *code[:-1]]).encode() + b"\n" + code.object_file
        partial = folder / f"{os.urandom(16).hex()}.partial"
        with suppress(OSError), ExitStack() as stack:
            stack.callback(partial.unlink, missing_ok=True)
            partial.write_bytes(_checksum(content) + content)
            os.replace(partial, folder / self._file_name(signature))
            for other in folder.glob(f"{self._stem}-*.kernel"):
                if not other.name.startswith(self._version):
                    other.unlink()

    def has(self, signature: Signature) -> bool:
        return self.place(signature) is not None

    def place(self, signature: Signature) -> Path | None:
        name = self._file_name(signature)
        return next((folder for folder in folders_to_read() if _entry(folder / name)), None)

    def signatures(self) -> list[Signature]:
        """All that it has for this version and this machine."""
        files = (file for folder in folders_to_read() for file in folder.glob(f"{self._version}-*.kernel"))
        return [entry[0] for file in files if (entry := _entry(file)) and self.has(entry[0])]

    def is_claimed(self, signature: Signature) -> bool:
        with self.claim(signature, 0) as is_ours:
            return not is_ours

    @contextmanager
    def claim(self, signature: Signature, seconds: float = _PATIENCE_SECONDS) -> Iterator[bool]:
        """Wait for any process that is compiling this, and keep others waiting. Gives False if the time ran out.

        A claim only saves work: none is needed to write.
        """
        from filelock import FileLock, Timeout

        with ExitStack() as stack:
            is_ours = True
            if folder := writable_folder():
                path = folder / f"{self._file_name(signature)}.lock"
                try:
                    stack.enter_context(FileLock(path).acquire(seconds, poll_interval=0.01))
                    stack.callback(_remove, path)
                except Timeout:
                    is_ours = False
                except (OSError, NotImplementedError):  # A file system without locks.
                    pass
            yield is_ours

    def _file_name(self, signature: Signature) -> str:
        return f"{self._version}-{short_digest((signature, _target()))}.kernel"

    @cached_property
    def _version(self) -> str:
        return f"{self._stem}-{short_digest((__version__, fingerprint(self._function)))}"


@cache
def _target() -> str:
    """The compiler, its options and the processor. Numba takes from this machine whatever its options leave open."""
    from importlib import metadata

    options = {name: os.environ.get(f"NUMBA_{name}") for name in _NUMBA_OPTIONS}
    name, features = options["CPU_NAME"] or llvm.get_host_cpu_name(), options["CPU_FEATURES"]
    if features is None and name != "generic":
        with suppress(RuntimeError):  # LLVM cannot tell.
            features = llvm.get_host_cpu_features().flatten()
    versions = metadata.version("numba"), llvm.llvm_version_info
    return short_digest((versions, options, llvm.get_process_triple(), name, features))


def _entry(path: Path) -> tuple[Signature, MachineCode] | None:
    """None for a file that is missing or damaged."""
    with suppress(OSError, ValueError):
        whole = path.read_bytes()
        if whole[:4] == _checksum(whole[4:]):
            header, _, object_file = whole[4:].partition(b"\n")
            signature, entry, environment, needed = json.loads(header)
            return signature, MachineCode(entry, environment, needed, object_file)
    return None


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)


def _remove(path: Path) -> None:
    with suppress(OSError):  # Windows keeps a file that is open.
        path.unlink()
