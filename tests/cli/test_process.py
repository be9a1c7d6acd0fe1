import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import pytest
import typer
from typer.testing import CliRunner

from docsim.cli.options import Command
from tests.conftest import EXAMPLE


def test_the_command_leaves_pandas_and_scipy_unloaded_but_within_reach(tmp_path):
    (tmp_path / "scipy.py").write_text("__version__ = '1.15.0'")
    program = """
import sys
from docsim.process import load_libraries, tune_process
tune_process()
load_libraries()
import pyarrow
pyarrow.array([1])
print({"pandas", "scipy"} & set(sys.modules))
import scipy
print(pyarrow.table({"a": [1, 2]}).to_pandas()["a"].sum(), scipy.__version__)
"""
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", program], text=True, env=environment) == "set()\n3 1.15.0\n"


def test_a_quick_exit_keeps_the_code_the_output_and_the_handlers():
    program = """
import atexit, sys
from docsim.process import quick_exit
with quick_exit():
    atexit.register(print, "handled", end="")
    sys.exit(3)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (3, "handled")


def test_links_loads_only_what_it_uses():
    program = """
import sys
from docsim.cli.main import main
heavy = {"numba", "pydantic", "pandas", "scipy", "docsim.index.snapshot", "docsim.overlap", "docsim.html"}
try:
    main()
finally:
    print(heavy & set(sys.modules))
"""
    command = [sys.executable, "-c", program, "links", EXAMPLE, "--top-links", "2", "--min-score=0.1", "--explain"]
    subprocess.run(command, capture_output=True)  # So that the next does not compile.
    assert subprocess.check_output(command, text=True).endswith("\nset()\n")


@pytest.mark.parametrize(
    "value", ["2", "-2", "0.50", "1e1", " 3 ", "1_0", "٣", "", "x", "9" * 30, "\udcff", ".", "a/b"]
)
def test_plain_values_are_converted_as_typer_would(value):
    def probe(
        names: Annotated[list[str] | None, typer.Option()] = None,
        whole: int = 1,
        small: Annotated[int | None, typer.Option(max=1)] = None,
        share: float | None = None,
        name: str = "default",
        folder: Path | None = None,
    ):
        print(ascii(locals()))

    def outcome(kind, flag):
        (app := typer.Typer(add_completion=False, rich_markup_mode=None)).command(cls=kind)(probe)
        result = CliRunner().invoke(app, [f"--{flag}={value}"])
        return result.exit_code, result.stdout

    for flag in ("names", "whole", "small", "share", "name", "folder"):
        assert outcome(Command, flag) == outcome(None, flag)
