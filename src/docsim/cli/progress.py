"""Shows on standard error what a long run is doing."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from docsim.cli.first_run import FirstRun
from docsim.cli.messages import say
from docsim.runtime import Run
from docsim.runtime.account import Stage

_QUIET_SECONDS = 1.0
_LOG_SECONDS, _COMPILING_LOG_SECONDS = 30, 3


@contextmanager
def show_progress(run: Run) -> Iterator[None]:
    """A bar on a terminal, and a line now and then in a log. A short run shows neither."""
    finished = threading.Event()
    watcher = threading.Thread(target=_draw if sys.stderr.isatty() else _log, args=(run, finished), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()


def _current(run: Run) -> Stage | None:
    return (FirstRun.current and FirstRun.current.stage()) or run.current


def _log(run: Run, finished: threading.Event) -> None:
    started = said = time.monotonic()
    while not finished.wait(1):
        stage, now = _current(run), time.monotonic()
        if stage and now - said >= (_COMPILING_LOG_SECONDS if stage.name == "compile" else _LOG_SECONDS):
            share, said = f": {stage.done / stage.total:.0%}" if stage.total else "", now
            say(f"[{now - started:.0f} s] {stage.name}{share}{_pace(stage)}")


def _pace(stage: Stage) -> str:
    """As in ` (640 of 9,000 texts, 31 a second, 0:04:30 left)`."""
    if not (stage.unit and stage.total and stage.done):
        return ""
    rate = stage.done / (time.perf_counter() - stage.started)
    left = timedelta(seconds=round(max(stage.total - stage.done, 0) / rate))
    return f" ({stage.done:,.0f} of {stage.total:,.0f} {stage.unit}, {rate:,.{int(rate < 10)}f} a second, {left} left)"


def _draw(run: Run, finished: threading.Event) -> None:
    if finished.wait(_QUIET_SECONDS):
        return
    from rich.console import Console
    from rich.progress import Progress

    columns = Progress.get_default_columns()[:-1]  # Its own time left would contradict that of `_pace`.
    console = Console(stderr=True)
    while not finished.wait(0.1):
        # Between stages the terminal is left alone, for a model's download has a bar of its own.
        if stage := _current(run):
            with Progress(*columns, console=console, transient=True, auto_refresh=False, redirect_stdout=False) as bars:
                task = bars.add_task(stage.name.capitalize(), total=stage.total, completed=int(stage.done))
                while not finished.wait(0.1) and _current(run) is stage:
                    label = stage.name.capitalize() + _pace(stage)
                    bars.update(task, total=stage.total, completed=stage.done, description=label, refresh=True)
