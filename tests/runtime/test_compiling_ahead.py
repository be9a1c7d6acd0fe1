"""`docsim compile`, the helpers of a first run, and folders that cannot be written. CI does the first at full size."""

import ctypes
import os
import subprocess
import sys
from contextlib import ExitStack, nullcontext

import pytest

import docsim
from docsim.cli.first_run import FirstRun
from docsim.runtime.compiling import ahead, kernel, listed
from docsim.runtime.compiling.signatures import numba_types
from tests.conftest import run_cli
from tests.support.kernel_list import kernels

TWO = [
    listed.Listed("program:first", ["toy"], [{"parts:Pair": {"one": kind, "other": kind}}])
    for kind in ("int64", "float64")
]


@pytest.fixture
def program(load, monkeypatch):
    monkeypatch.setattr("docsim.api.compile.all_listed", lambda: TWO)
    monkeypatch.setattr(listed, "all_listed", lambda: TWO)
    return load()


@pytest.fixture
def cores(monkeypatch):
    monkeypatch.setattr(ahead, "available_cores", lambda: 2)
    monkeypatch.setattr(ahead, "available_bytes", lambda: 1 << 40)
    monkeypatch.setattr(ahead, "_KERNELS_PER_PROCESS", 2)


@pytest.fixture
def nowhere(load, tmp_path, monkeypatch):
    """Not even root can make a folder within a file."""
    (tmp_path / "file").touch()
    for name in ("NUMBA_CACHE_DIR", "DOCSIM_CACHE_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "file" / name))


def call_both(program):
    return program.first(program.Pair(1, 2)), program.first(program.Pair(0.5, 2.0))


def test_every_kernel_is_listed_with_types_that_read_back():
    everything = listed.all_listed()
    assert {one.name for one in everything} == kernels().keys(), "see tests/support/kernel_list.py"
    for one in everything:
        assert len(numba_types(one.signature)) == one.kernel().__wrapped__.__code__.co_argcount, one.name


def test_a_flag_adds_to_what_a_command_expects():
    plain, explained = (listed.listed_for("links", flags) for flags in (["--threads"], ["--explain", "--threads"]))
    assert 0 < len(plain) < len(explained) < len(listed.all_listed())
    assert not listed.listed_for("index", [])


def test_after_compile_nothing_compiles(program, load, tmp_path):
    program.first(program.Pair(1, 2))
    load.files()[0].unlink()  # So this one is in memory only.
    assert docsim.compile(threads=1) == {"kernels": 2, "compiled": 2, "folder": str(tmp_path / "kernels" / "docsim")}
    assert "Compiled 0 of 2 kernels" in run_cli("compile").output
    assert (call_both(load()), load.compiled) == ((2, 1.5), [])


def test_a_helper_fills_the_cache_and_passes_over_what_is_taken_or_wrong(program, load, cores):
    with program.first.cache.claim(TWO[0].signature):
        helpers = ahead.Compilers([*TWO, listed.Listed("program:gone", [], [])], None)
        [process], [follower] = helpers._processes, helpers._threads
        follower.join(120)
        helpers.close()
    assert (helpers.done, process.returncode) == ({1}, 0)
    assert (call_both(load()), load.compiled) == ((2, 1.5), ["program:first"])


def test_a_helper_ends_when_its_run_has_gone(load, cores, tmp_path):
    (tmp_path / "endless.py").write_text("import time\nprint(7, flush=True)\ntime.sleep(600)")
    helpers = ahead.Compilers([listed.Listed("endless:kernel", [], [])] * 2, None)
    [process] = helpers._processes
    while not helpers.done and process.poll() is None:
        helpers._threads[0].join(0.05)
    process.stdin.close()  # As the system does when the run is killed.
    assert (helpers.done, process.wait(60)) == ({7}, 0)


@pytest.mark.parametrize(("given", "count"), [({}, 1), ({"threads": 1}, 0), ({"memory": "1GB"}, 0)])
def test_a_first_run_tells_its_progress_and_leaves_no_process(program, cores, capsys, given, count):
    run, shown = FirstRun("toy", given), []

    def look(*_):
        shown.append((run.stage().done, run.stage().total))
        return nullcontext()

    with run.watching(), kernel.watching(look):
        assert call_both(program) == (2, 1.5)
        assert run.stage() is None
    assert shown[0] == (0, 2) and (count or shown[1] == (1, 2))
    assert [one.poll() is None for one in getattr(run._helpers, "_processes", [])] == [False] * count
    assert capsys.readouterr().err.count("The code is kept") == 1


def test_rather_than_wait_for_a_kernel_a_first_run_compiles_another(program, load, monkeypatch):
    monkeypatch.setattr(ahead, "available_cores", lambda: 1)
    with ExitStack() as elsewhere, FirstRun("toy", {}).watching():
        elsewhere.enter_context(program.first.cache.claim(TWO[0].signature))
        with kernel.watching(lambda *_: nullcontext(elsewhere.close())):
            assert program.first(program.Pair(1, 2)) == 2
    assert (call_both(load()), load.compiled) == ((2, 1.5), [])


def test_where_nothing_can_be_written_all_say_so(program, nowhere, cores, capsys, monkeypatch):
    with (run := FirstRun("toy", {})).watching():
        assert program.first(program.Pair(1, 2)) == 2
    said = capsys.readouterr().err
    assert "every run" in said and "Set DOCSIM_CACHE_DIR" in said and not run._helpers._processes
    with monkeypatch.context() as patch, pytest.warns(docsim.DocsimWarning, match="every run.*Set DOCSIM_CACHE_DIR"):
        patch.setattr(kernel, "_watchers", [])  # As in a program of one's own.
        assert call_both(program) == (2, 1.5)
    with pytest.raises(docsim.OutputError, match="Set DOCSIM_CACHE_DIR"):
        docsim.compile()


def test_a_full_disk_is_told(program, capsys, monkeypatch):
    def refuse(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("pathlib.Path.write_bytes", refuse)
    with FirstRun("toy", {"threads": 1}).watching():
        assert call_both(program) == (2, 1.5)
    assert capsys.readouterr().err.count("the next run compiles again") == 1
    with pytest.raises(docsim.OutputError, match="disk full"):
        docsim.compile(threads=1)


def _obey_permissions():
    """Root writes anywhere by CAP_DAC_OVERRIDE, which the program that is started next then lacks."""
    drop_capability, dac_override = 24, 1
    assert os.geteuid() or ctypes.CDLL(None).prctl(drop_capability, dac_override, 0, 0, 0) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="it takes a privilege from root in Linux's way")
def test_a_read_only_cache_is_used_and_the_users_takes_the_rest(program, load, tmp_path, own_cache):
    program.first(program.Pair(1, 2))
    [shared] = load.files()
    shared.parent.chmod(0o555)
    calls = "import sys; from program import *; first(Pair(1, 2)); first(Pair(0.5, 2.0))"
    calls += "; print('numba' in sys.modules)"
    for compiles in (b"True\n", b"False\n"):
        assert (
            subprocess.check_output([sys.executable, "-c", calls], cwd=tmp_path, preexec_fn=_obey_permissions)
            == compiles
        )
    assert load.files() == [shared] and len(list(own_cache.rglob("*.kernel"))) == 1


def test_compile_names_a_kernel_that_fails_and_does_the_others(program, monkeypatch):
    wrong = listed.Listed("program:twice", [], ["int64"])
    monkeypatch.setattr("docsim.api.compile.all_listed", lambda: [wrong, TWO[0]])
    with pytest.warns(docsim.DocsimWarning, match="program:twice is left"):
        assert docsim.compile(threads=1)["kernels"] == 1
