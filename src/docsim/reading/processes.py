"""Shares a plan's files out among processes, when reading holds the run up and cores stand idle.

Most readers spend their time in Python, so threads would not help. A helper is a new interpreter that imports nothing
of the calling program. It writes its batches to the run's workspace, and they are taken from there in the plan's order.
"""

import os
import pickle
import signal
import subprocess
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from queue import SimpleQueue

from docsim.errors import DocsimError, InputError, counted
from docsim.reading.fields.records import Records
from docsim.reading.files import InputFile
from docsim.reading.plan import Part, ReadPlan
from docsim.reading.rows import Rows
from docsim.reading.source import ReadReport
from docsim.reading.tar_parts import tar_parts
from docsim.runtime import Run, Workers
from docsim.runtime.memory import default_limit
from docsim.runtime.spill import reporting_work
from docsim.runtime.workspace import Workspace

Read = Callable[[ReadPlan, Iterable[Part], ReadReport, Sequence[str], Workers | None], Iterator[Records]]

_TRIAL_SECONDS = 0.3  # Of reading, before the pace is judged.
_WORTH_SECONDS = 3.0  # Of reading still to come. A helper takes about one to start.
_SHARE_SECONDS = 0.25
_HELPER_BYTES = 350 << 20
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from docsim.reading.processes import serve; serve()"


def read_shared(read: Read, plan: ReadPlan, report: ReadReport, fields: Sequence[str], run: Run) -> Iterator[Records]:
    """What `read` yields and reports for the plan. It begins here, and helpers take over the later files."""
    if run.workers.threads < 2 or plan.whole or plan.indexes or not sys.executable or not _are_files(plan):
        yield from read(plan, plan.parts, report, fields, run.workers)
        return
    later = deque(
        (side, part) for (side, _), file in zip(plan.parts, plan.files, strict=True) for part in tar_parts(file)
    )
    pace, left = _Pace(), sum(part.size for _, part in later)
    most = min(
        run.workers.threads, (run.memory.limit if run.memory.workspace else default_limit()) // (3 * _HELPER_BYTES)
    )
    with ExitStack() as stack:
        helped: Iterator[Records] = iter(())

        def consider_help() -> None:
            nonlocal helped
            if later and most > 1 and pace.wants_help(report.bytes_read, left, run.workers.threads):
                shares = _shares(later, _SHARE_SECONDS * report.bytes_read / pace.reading)
                count = min(most, len(shares))
                if not (workspace := run.memory.workspace):
                    stack.callback((workspace := Workspace()).close)
                stack.enter_context(run.memory.setting_aside(count * _HELPER_BYTES))
                stack.callback((helpers := _Helpers(count, workspace)).close)
                helped = helpers.read([(read, replace(plan, parts=share), fields) for share in shares], report)
                later.clear()

        def own_parts() -> Iterator[Part]:
            nonlocal left
            while later:
                part = later.popleft()
                left -= part[1].size
                consider_help()
                yield part

        for records in pace.timed(read(plan, own_parts(), report, fields, run.workers)):
            consider_help()
            yield records
        yield from helped


def _are_files(plan: ReadPlan) -> bool:
    """And no pipes, which have no size."""
    return all(isinstance(part, InputFile) and (part.size or part.stamp) for _, part in plan.parts)


@dataclass
class _Pace:
    start: float = field(default_factory=time.perf_counter)
    start_cpu: float = field(default_factory=time.process_time)
    away: float = 0  # The seconds in which the run did other things with the batches.

    @property
    def reading(self) -> float:
        return time.perf_counter() - self.start - self.away

    def timed(self, batches: Iterator[Records]) -> Iterator[Records]:
        for records in batches:
            left = time.perf_counter()
            yield records
            self.away += time.perf_counter() - left

    def wants_help(self, done: float, left: int, threads: int) -> bool:
        if (reading := self.reading) < max(_TRIAL_SECONDS, self.away) or not done:
            return False
        busy_cores = (time.process_time() - self.start_cpu) / (reading + self.away)
        return reading * left > _WORTH_SECONDS * done and busy_cores < threads - 0.5


def _shares(parts: Iterable[tuple[int, InputFile]], size: float) -> list[list[Part]]:
    shares: list[list[Part]] = []
    filled = size
    for part in parts:
        if filled >= size:
            shares.append([])
            filled = 0
        shares[-1].append(part)
        filled += part[1].size
    return shares


@contextmanager
def _holding_interrupts() -> Iterator[None]:
    """A process that starts in the block inherits this, so Ctrl-C gives no traceback while it loads its modules."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


class _Helpers:
    def __init__(self, count: int, workspace: Workspace) -> None:
        self._workspace, self._threads = workspace, ThreadPoolExecutor(count, "docsim-read")
        command, pipe = [sys.executable, "-c", _PROGRAM, *map(str, sys.path)], subprocess.PIPE
        with _holding_interrupts():
            self._all = [subprocess.Popen(command, stdin=pipe, stdout=pipe) for _ in range(count)]
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        for process in self._all:
            self._idle.put(process)

    def read(self, tasks: list[tuple[Read, ReadPlan, Sequence[str]]], report: ReadReport) -> Iterator[Records]:
        """The work begins at once, and stays a few tasks ahead of the caller."""
        futures = (self._threads.submit(self._spooled, task) for task in tasks)
        ahead = deque(islice(futures, 2 * len(self._all)))

        def in_order() -> Iterator[Records]:
            while ahead:
                path = ahead.popleft().result()
                ahead.extend(islice(futures, 1))
                yield from _unspooled(path, report)

        return in_order()

    def close(self) -> None:
        for process in self._all:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._all:
            with suppress(OSError):
                process.communicate()

    def _spooled(self, task: tuple[Read, ReadPlan, Sequence[str]]) -> Path:
        process, workspace = self._idle.get(), self._workspace
        assert process.stdin and process.stdout
        try:
            path = workspace.new_path()
            with suppress(OSError):  # Then no answer comes.
                pickle.dump((*task, path), process.stdin)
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
            *task, path = pickle.load(sys.stdin.buffer)
            try:
                with path.open("wb") as spool:
                    for frame in _frames(*task):
                        pickle.dump(frame, spool, pickle.HIGHEST_PROTOCOL)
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
