"""Compiles listed kernels before they are called. Numba compiles one at a time, so each core needs a process.

All go through the same list and pass over what another is working on. They share nothing but the cache, so a helper
that fails or is killed only leaves its work to the others.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO

from docsim.runtime.compiling.fingerprint import code_size
from docsim.runtime.compiling.folders import writable_folder
from docsim.runtime.compiling.listed import Listed
from docsim.runtime.system import available_bytes
from docsim.runtime.workers import available_cores

_PROCESS_BYTES = 500 << 20
_KERNELS_PER_PROCESS = 5  # With fewer, the work is done by the time that it has started.
_PROGRAM = """
import sys
sys.path[:] = sys.argv[1:]
from docsim.process import load_compiler, load_libraries, tune_process
tune_process()
load_libraries()
load_compiler()
from docsim.runtime.compiling.ahead import serve
serve()
"""


class Compilers:
    """Helper processes, as many as can be of use beside this one. They end at `close`, or when this process does."""

    def __init__(self, listed: Sequence[Listed], threads: int | None) -> None:
        self.done: set[int] = set()  # Positions in `listed`.
        self._processes: list[subprocess.Popen[bytes]] = []
        self._threads: list[threading.Thread] = []
        cores = min(threads or available_cores(), available_cores())
        count = min(cores, available_bytes() // _PROCESS_BYTES, len(listed) // _KERNELS_PER_PROCESS + 1) - 1
        command, pipe = [sys.executable, "-c", _PROGRAM, *map(str, sys.path)], subprocess.PIPE
        with suppress(OSError, RuntimeError):  # No more processes, or no more threads.
            for _ in range(count if sys.executable and writable_folder() else 0):
                process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
                self._processes.append(process)
                (thread := threading.Thread(target=self._follow, args=(process, listed), daemon=True)).start()
                self._threads.append(thread)

    def close(self) -> None:
        for process in self._processes:
            process.kill()
        for thread in self._threads:
            thread.join()
        for process in self._processes:
            with suppress(OSError):
                process.communicate()

    def _follow(self, process: "subprocess.Popen[bytes]", listed: Sequence[Listed]) -> None:
        assert process.stdin and process.stdout
        with suppress(OSError, ValueError):
            process.stdin.write(json.dumps(listed).encode() + b"\n")
            process.stdin.flush()
            for line in process.stdout:
                self.done.add(int(line))


def compile_unclaimed(listed: Sequence[Listed]) -> Iterator[int]:
    """Compile those that no other process is compiling, and yield the position of each that is then in the cache.

    The largest come first, so that nobody waits long for the last. An error is left for the caller of the kernel.
    """
    for position in sorted(range(len(listed)), key=lambda position: -_size(listed[position])):
        with suppress(Exception):
            kernel, signature = listed[position].kernel(), listed[position].signature
            if kernel.cache.has(signature) or (not kernel.cache.is_claimed(signature) and kernel.fill(signature)):
                yield position


def _size(one: Listed) -> int:
    with suppress(Exception):
        return code_size(one.kernel())
    return 0


def serve() -> None:
    """A helper's whole life."""
    listed = [Listed(*one) for one in json.loads(sys.stdin.buffer.readline())]
    threading.Thread(target=_end_with, args=(sys.stdin.buffer,), daemon=True).start()
    for position in compile_unclaimed(listed):
        print(position, flush=True)
    os._exit(0)


def _end_with(pipe: IO[bytes]) -> None:
    """The system closes it when the run ends, however that happens."""
    pipe.read()
    os._exit(0)
