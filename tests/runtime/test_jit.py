"""The cache of compiled kernels. Each `load` stands for a new process."""

import subprocess
import sys
from itertools import combinations

import numba
import numpy as np
import pytest

from docsim.runtime.compiling import pipelines
from docsim.runtime.compiling.signatures import numba_types, signature_key, signature_of
from tests.runtime.conftest import PARTS


def first(program):
    return program.first(program.Pair(7, 20))


def test_a_kernel_is_compiled_once_for_each_signature_and_others_can_call_it(load):
    for expected in (["program:first"] * 2, []):
        program = load()
        assert (first(program), program.first(program.Pair(0.5, 1))) == (8, 1.5)
        assert load.compiled == expected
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


def test_code_that_cannot_be_loaded_is_compiled_again(load):
    first(load())
    (program := load()).first.cache.write(
        signature := signature_of([program.Pair(7, 20)]),
        program.first.cache.read(signature)._replace(needed=["unheard_of"]),
    )
    assert (first(program), load.compiled) == (8, ["program:first"])


def test_loading_needs_no_numba_and_errors_reach_the_caller(load, tmp_path):
    first(load())
    program = """
import sys, program as p
print(p.first(p.Pair(7, 20)), "numba" in sys.modules)
try:
    p.first(p.Pair(1 << 70, 0))
except OverflowError:
    sys.modules["%s"] = None  # As with a Numba that has other private parts.
    print(p.twice(p.Pair(7, 20)))
"""
    command = [sys.executable, "-c", program % pipelines.__name__]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "8 False\n16\n"


def test_signatures_are_numbas_own_and_their_keys_tell_them_apart(load):
    table, frozen = np.zeros((4, 6), np.int32), np.frombuffer(b"ab", np.uint8)
    numbers = [True, 1, 1.0, None, np.uint64(1), np.float32(1), np.True_]
    arrays = [table, table.T, table[:, ::2], table[0], table[:, 0], table[:0], table > 0, frozen, frozen.copy()]
    values = [*numbers, *arrays, (1, 1), (1, 1.0), (), (table, (1, frozen)), load().Pair(1, 1)]
    assert numba_types(signature_of(values)) == tuple(map(numba.typeof, values))
    for one, other in combinations(values, 2):
        assert signature_key([one]) != signature_key([other]) or signature_of([one]) == signature_of([other])
    for wrong in ("text", table.astype(table.dtype.newbyteorder())):
        with pytest.raises(TypeError, match="A kernel takes"):
            signature_of([wrong])
