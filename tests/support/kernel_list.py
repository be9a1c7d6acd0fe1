"""Keeps the list that `docsim compile` works from equal to what the tests compile.

After changing a kernel's arguments, run its tests and then `python -m tests.support.kernel_list`. That adds what the
cache has gained, and drops what no longer compiles. With `--anew` it keeps only what the cache has, so empty that and
run all tests first. CI runs `--check` after `docsim compile` and the tests: then nothing else may have been compiled.
"""

import json
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import docsim
from docsim.runtime.compiling.folders import PACKAGE
from docsim.runtime.compiling.kernel import Kernel
from docsim.runtime.compiling.listed import LIST, all_listed

ROOT = Path(__file__).parents[2]
# A first run of one of these has the other cores compile what it called here. A flag adds to the plain command.
FIRST_RUNS = {
    "links": "papers.jsonl",
    "links --explain": "papers.jsonl",
    "links --similarity=context": "papers.jsonl",
    "duplicates": "papers.jsonl",
    "novelty": "papers.jsonl",
    "phrases": "papers.jsonl",
    "unique": "papers.jsonl -o unique.jsonl",
    "reuse": "papers.jsonl",
    "compare": "text.txt text.txt",
    "index build": "papers.jsonl -o index",
    "related": "index text.txt",
    "check": "index text.txt",
}
_TRACED = """
import sys
from docsim.cli.main import app
from tests.support.kernel_list import loaded
app(sys.argv[1:], standalone_mode=False)
open("loaded", "w").write("\\n".join(loaded()))
"""


def kernels():
    """Every kernel of the package, by name."""
    files = (file for file in PACKAGE.rglob("*.py") if re.search(r"\bkernel\b", file.read_text("utf-8")))
    names = (".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts) for file in files)
    return _kernels_in(import_module(name.removesuffix(".__init__")) for name in names)


def _kernels_in(modules):
    values = (value for module in modules for value in vars(module).values())
    return {value.name: value for value in values if isinstance(value, Kernel)}


def _key(name, types):
    return json.dumps([name, types])


def loaded():
    found = _kernels_in(module for name, module in list(sys.modules.items()) if name.startswith(docsim.__name__))
    return {_key(name, types) for name, kernel in found.items() for types in kernel.signatures}


def cached():
    return {_key(name, types) for name, kernel in kernels().items() for types in kernel.cache.signatures()}


def _compiles(key):
    name, types = json.loads(key)
    with suppress(Exception):
        return pkgutil.resolve_name(name).fill(types)
    return False


def _first_runs():
    with tempfile.TemporaryDirectory() as folder:
        papers = Path(shutil.copy(ROOT / "examples" / "papers.jsonl", folder))
        first = json.loads(papers.read_text().splitlines()[0])
        papers.write_text(papers.read_text() + json.dumps(first | {"id": "near", "title": "A near copy"}) + "\n")
        Path(folder, "text.txt").write_text(first["abstract"])
        program = f"import sys; sys.path[:0] = {[str(PACKAGE.parent), str(ROOT)]!r}\n{_TRACED}"
        calls = {}
        for command, rest in FIRST_RUNS.items():
            arguments = [sys.executable, "-c", program, *shlex.split(f"{command} {rest}")]
            subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
            calls[command] = set(Path(folder, "loaded").read_text().splitlines())
            if (plain := command.split(" --")[0]) != command:
                calls[command] -= calls[plain]
    return calls


def main():
    listed = {_key(one.name, one.signature) for one in all_listed()}
    if "--check" in sys.argv:
        if differences := sorted(cached() ^ listed):
            lines = [f"{'Did not compile' if key in listed else 'Not listed'}: {key}" for key in differences]
            sys.exit("\n".join([*lines, __doc__]))
        return
    calls = _first_runs()
    keys = cached() | (set() if "--anew" in sys.argv else set(filter(_compiles, listed)))
    with (ROOT / "src" / LIST.relative_to(PACKAGE.parent)).open("w") as file:
        for key in sorted(keys):
            name, types = json.loads(key)
            print(json.dumps([name, [command for command in calls if key in calls[command]], types]), file=file)
    uncalled = kernels().keys() - {json.loads(key)[0] for key in keys}
    print(f"Listed {len(keys)}. No test has called: {', '.join(sorted(uncalled)) or 'none'}.")


if __name__ == "__main__":
    main()
