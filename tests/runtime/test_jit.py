import subprocess
import sys


def test_a_cache_that_names_a_class_which_has_moved_is_compiled_anew(tmp_path):
    (tmp_path / "program.py").write_text(
        "import importlib, sys\n"
        "from docsim.runtime import kernel\n"
        "@kernel\n"
        "def first(pair): return pair.one\n"
        "print(first(importlib.import_module(sys.argv[1]).Pair(7, 8)))\n"
    )
    place = tmp_path / "before.py"
    place.write_text("from typing import NamedTuple\nclass Pair(NamedTuple):\n    one: int\n    other: int\n")
    for name in ("before", "after"):
        place = place.rename(tmp_path / f"{name}.py")
        assert subprocess.check_output([sys.executable, tmp_path / "program.py", name], text=True) == "7\n"
