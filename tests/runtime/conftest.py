import importlib
import sys
from contextlib import nullcontext

import pytest

from docsim.runtime.compiling import kernel

PARTS = """
from typing import NamedTuple
from docsim.runtime import helper
STEP = 1
class Pair(NamedTuple):
    one: int
    other: int
@helper
def stepped(value): return value + STEP
"""
PROGRAM = """
from docsim.runtime import kernel
from parts import Pair, stepped
@kernel
def first(pair): return stepped(pair.one)
@kernel
def twice(pair): return 2 * first(pair)
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports the program anew. `load.compiled` lists the kernels that were not in the cache since then."""

    def load(parts=PARTS, name="parts"):
        (tmp_path / f"{name}.py").write_text(parts)
        (tmp_path / "program.py").write_text(PROGRAM.replace("parts", name))
        forget()
        importlib.invalidate_caches()
        load.compiled = []
        return importlib.import_module("program")

    def forget():
        for module in ("program", "parts", "moved"):
            sys.modules.pop(module, None)

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    load.files = lambda: sorted((tmp_path / "kernels").rglob("*.*"))
    with kernel.watching(lambda own, _: nullcontext(load.compiled.append(own.name))):
        yield load
    forget()
