"""Settings that a program may make for its own process, and a library may not."""

import gc
import io
import os
import sys
from importlib import import_module


def tune_process() -> None:
    gc.set_threshold(200_000, 50, 100)  # The imports and the readers make many objects, and few cycles.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # So that NumPy can reuse what Arrow frees.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin, and nothing here multiplies matrices.
    if isinstance(sys.stdout, io.TextIOWrapper):  # As on standard error: Windows-1252 lacks most characters.
        sys.stdout.reconfigure(errors="backslashreplace")


def load_libraries() -> None:
    """Arrow looks for pandas, and Numba for SciPy, once each. Loading those takes half a second that most runs waste.

    So the two look now, and find nothing. Afterwards anything may import either, and Arrow does when it needs to.
    """
    sys.meta_path.insert(0, hiding := _Hiding())
    try:
        import_module("pyarrow").array([])
        import_module("numba.np.arraymath")
    finally:
        sys.meta_path.remove(hiding)


class _Hiding:
    def find_spec(self, name: str, *_: object) -> None:
        if name in ("pandas", "scipy"):
            raise ModuleNotFoundError(f"{name} is not loaded yet", name=name)
