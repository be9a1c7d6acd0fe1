"""Processes that read files for a run.

A helper is a new interpreter that imports nothing of the calling program. It writes its batches to the run's
workspace, and they are taken from there in the plan's order.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from queue import SimpleQueue

from docsim.errors import DocsimError, InputError, counted
from docsim.reading.fields.records import Records
from docsim.reading.plan import Part, ReadPlan
from docsim.reading.rows import Rows
from docsim.reading.source import ReadReport
from docsim.runtime import Workers
from docsim.runtime.spill import reporting_work
from docsim.runtime.workspace import Workspace

Read = Callable[[ReadPlan, Iterable[Part], ReadReport, Sequence[str], Workers | None], Iterator[Records]]
Task = tuple[Read, ReadPlan, Sequence[str]]

_PROGRAM = """
import sys
sys.path[:] = sys.argv[1:]
from docsim.process import load_libraries, tune_process
tune_process()
load_libraries()
from docsim.reading.helpers import serve
serve()
"""


@contextmanager
def _holding_interrupts() -> Iterator[None]:
    """A process that starts in the block inherits this, so Ctrl-C gives no traceback while it loads its modules."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


class Helpers:
    def __init__(self, count: int, workspace: Workspace) -> None:
        self._workspace, self._threads = workspace, ThreadPoolExecutor(count, "docsim-read")
        command, pipe = [sys.executable, "-c", _PROGRAM, *map(str, sys.path)], subprocess.PIPE
        with _holding_interrupts():
            self._all = [subprocess.Popen(command, stdin=pipe, stdout=pipe) for _ in range(count)]
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        for process in self._all:
            self._idle.put(process)

    def read(self, tasks: list[Task], report: ReadReport) -> Iterator[Records]:
        """The work begins at once, and stays a few tasks ahead. Rather than wait, the caller does a task itself."""
        submitted = ((task, self._threads.submit(self._spooled, task)) for task in tasks)
        ahead = deque(islice(submitted, 3 * len(self._all) + 1))

        def in_order() -> Iterator[Records]:
            own: dict[Future[Path], Path] = {}
            while ahead:
                if not ahead[0][1].done() and (free := next((one for one in ahead if _take(one[1])), None)):
                    with reporting_work(self._workspace.parent):
                        own[free[1]] = _spool(free[0], self._workspace.new_path())
                    continue
                _, future = ahead.popleft()
                ahead.extend(islice(submitted, 1))
                yield from _unspooled(own.pop(future) if future in own else future.result(), report)

        return in_order()

    def close(self) -> None:
        for process in self._all:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._all:
            with suppress(OSError):
                process.communicate()

    def _spooled(self, task: Task) -> Path:
        process, workspace = self._idle.get(), self._workspace
        assert process.stdin and process.stdout
        try:
            path = workspace.new_path()
            with suppress(OSError):  # Then no answer comes.
                pickle.dump((task, path), process.stdin)
                process.stdin.flush()
            answer = process.stdout.readline().decode(errors="replace").strip()
        finally:
            self._idle.put(process)
        if not answer:
            first, *more = task[1].files
            others = f" or of the next {counted(len(more), 'file')}" * bool(more)
            raise InputError(f"The reader of {first.name}{others} stopped without a word. To see why, use `threads=1`.")
        if answer != "done":
            with reporting_work(workspace.parent):
                raise OSError(None, answer)
        return path


def _take(future: Future[Path]) -> bool:
    """Withdraw a task that no helper has begun."""
    return not future.cancelled() and future.cancel()


def _spool(task: Task, path: Path) -> Path:
    with path.open("wb") as spool:
        for frame in _frames(*task):
            pickle.dump(frame, spool, pickle.HIGHEST_PROTOCOL)
    return path


def _unspooled(path: Path, report: ReadReport) -> Iterator[Records]:
    with path.open("rb") as spool:
        while spool.peek(1):
            item, news = pickle.load(spool)
            report.add(news)
            if isinstance(item, Exception):
                raise item
            if item:
                yield item
    path.unlink()


def serve() -> None:
    """A helper's whole life. It ends when the run closes its standard input, or is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "w", buffering=1, encoding="utf-8")
    os.dup2(2, 1)  # A library may print.
    with suppress(EOFError, BrokenPipeError):
        while True:
            task, path = pickle.load(sys.stdin.buffer)
            try:
                _spool(task, path)
                print("done", file=answers)
            except OSError as error:
                print(error.strerror or error, file=answers)


def _frames(read: Read, plan: ReadPlan, fields: Sequence[str]) -> Iterator[tuple[object, ReadReport]]:
    report, told = ReadReport(), 0.0

    def news() -> ReadReport:
        nonlocal told
        part = replace(report, bytes_read=report.bytes_read - told)
        told, report.counts, report.warnings, report.files, report.lacking = report.bytes_read, Counter(), [], [], []
        return part

    try:
        for records in read(plan, plan.parts, report, fields, None):
            yield replace(records, source=records.source.bare(), originals=Rows([], list, [], [])), news()
        yield None, news()
    except DocsimError as error:
        yield error, news()
