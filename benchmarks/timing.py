"""Times whole processes, and prints results as Markdown."""

import os
import statistics
import subprocess
import sys
from collections.abc import Sequence
from typing import NamedTuple

THREADS = 2


class Timing(NamedTuple):
    seconds: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:,.2f} s, {self.peak_mb:,.0f} MB"


class Usage(NamedTuple):
    """Of one run. CPU time and memory take in only those children that the command waited for."""

    seconds: float
    cpu_seconds: float
    peak_mb: float


def docsim(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "docsim", *map(str, arguments)]


def module(name: str, *arguments: object) -> list[str]:
    return [sys.executable, "-m", f"benchmarks.{name}", *map(str, arguments)]


# A child's peak memory starts from its parent's, so a small process in between starts the command and measures it.
_LAUNCHER = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""


def run_once(command: Sequence[str], **environment: str) -> Usage:
    launcher = [sys.executable, "-c", _LAUNCHER, *command]
    done = subprocess.run(launcher, env={**os.environ, **environment}, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
    return Usage(*map(float, done.stdout.split()))


def measure(command: Sequence[str], repeats: int = 1, **environment: str) -> Timing:
    """The median wall time and the highest peak resident memory of `repeats` runs."""
    runs = [run_once(command, **environment) for _ in range(repeats)]
    return Timing(statistics.median(run.seconds for run in runs), max(run.peak_mb for run in runs))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|" + "---|" * len(names))
