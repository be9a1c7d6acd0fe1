"""Settings that a program may make for its own process, and a library may not."""

import atexit
import gc
import io
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module


def tune_process() -> None:
    gc.set_threshold(200_000, 50, 100)  # The imports and the readers make many objects, and few cycles.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # So that NumPy can reuse what Arrow frees.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, and nothing here multiplies matrices.
    if isinstance(sys.stdout, io.TextIOWrapper):  # As on standard error: Windows-1252 lacks most characters.
        sys.stdout.reconfigure(errors="backslashreplace")


@contextmanager
def quick_exit() -> Iterator[None]:
    """If the block exits the program, the process ends without freeing its objects one by one.

    Threads are still joined, and what the block registered with `atexit` still runs, since this comes last.
    """
    codes: list[int] = []

    @atexit.register
    def end() -> None:
        with suppress(OSError, ValueError, AttributeError):  # Python reports a stream that cannot be flushed.
            sys.stdout.flush()
            sys.stderr.flush()
            if codes:
                os._exit(codes[0])

    try:
        yield
    except SystemExit as ending:
        if isinstance(ending.code, int):
            codes.append(ending.code)
        raise
    finally:
        gc.freeze()  # Spares any other exit a walk over Numba's objects.


def load_libraries() -> None:
    """Arrow looks for pandas once, and loading that takes a quarter of a second that most runs waste.

    So it looks now, and finds nothing. Afterwards anything may import pandas, and Arrow does when it needs to.
    """
    with _hiding():
        import_module("pyarrow").array([])


def load_compiler() -> None:
    """The same for Numba, which looks for SciPy."""
    with _hiding(), suppress(ImportError):
        import_module("numba.np.arraymath")


@contextmanager
def _hiding() -> Iterator[None]:
    sys.meta_path.insert(0, hiding := _Hiding())
    try:
        yield
    finally:
        sys.meta_path.remove(hiding)


class _Hiding:
    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def find_spec(self, name: str, *_: object) -> None:
        if name in ("pandas", "scipy") and threading.get_ident() == self._thread:
            raise ModuleNotFoundError(f"{name} is not loaded yet", name=name)
