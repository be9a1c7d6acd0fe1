"""The cache of compiled kernels. Each `load` stands for a new process."""

import subprocess
import sys

import pytest

from docsim.runtime.compiling import cache, pipelines
from tests.runtime.conftest import PARTS


def first(program):
    return program.first(program.Pair(7, 20))


def test_a_kernel_is_compiled_once_for_each_signature_and_others_can_call_it(load):
    for expected in (["program:first"] * 2, []):
        program = load()
        assert (first(program), program.first(program.Pair(0.5, 1))) == (8, 1.5)
        assert load.compiled == expected
    assert program.first.stats.cache_hits.total() == 2
    assert program.twice(program.Pair(7, 20)) == 16


@pytest.mark.parametrize(
    ("old", "new", "answer", "compiles"),
    [
        ("STEP = 1", "STEP = 2", 9, True),
        ("value + STEP", "value - STEP", 6, True),
        ("one: int\n    other", "other: int\n    one", 21, True),
        ("STEP = 1", "# A comment.\nUNUSED = 2\nSTEP = 1", 8, False),
    ],
)
def test_an_edit_in_another_file_counts_if_it_changes_the_kernel(load, old, new, answer, compiles):
    first(load())
    assert first(load(PARTS.replace(old, new))) == answer
    assert bool(load.compiled) == compiles
    assert len(load.files()) <= 1 + ("other" in old)  # The old version is gone.


def test_a_class_may_move(load):
    first(load())
    assert first(load(name="moved")) == 8


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda old: old[:-9], lambda old: old.replace(b"ELF", b"ORC") + b"."]
)
def test_a_damaged_file_is_replaced(load, damage):
    first(load())
    [file] = load.files()
    file.write_bytes(damage(file.read_bytes()))
    for expected in (["program:first"], []):
        assert (first(load()), load.compiled) == (8, expected)


@pytest.mark.parametrize(("step", "error"), [("packed", OSError), ("unpacked", AttributeError)])
def test_a_cache_that_fails_costs_only_time(load, monkeypatch, step, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(cache, step, fail)
    assert first(load()) == first(load()) == 8
    assert {file.suffix for file in load.files()} <= {".kernel"}


def test_loading_needs_no_compiler_and_without_the_private_parts_numba_does_it_all(load, tmp_path):
    first(load())
    call = "import program as p; print(p.first(p.Pair(7, 20)), 'numba.np.arraymath' in sys.modules)"
    without = f"sys.modules['{pipelines.__name__}'] = None"
    for setup, expected in (("pass", "8 False\n"), (without, "8 True\n")):
        command = [sys.executable, "-c", f"import sys; {setup}; {call}"]
        assert subprocess.check_output(command, cwd=tmp_path, text=True) == expected
