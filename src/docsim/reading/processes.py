"""Shares a plan's files out among processes, when reading holds the run up and cores stand idle.

Most readers spend their time in Python, so threads would not help.
"""

import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from docsim.reading.fields.records import Records
from docsim.reading.files import InputFile
from docsim.reading.helpers import Helpers, Read
from docsim.reading.plan import Part, ReadPlan
from docsim.reading.source import ReadReport
from docsim.reading.tar_parts import tar_parts
from docsim.runtime import Run
from docsim.runtime.memory import default_limit
from docsim.runtime.workspace import Workspace

_TRIAL_SECONDS = 0.3  # Of reading, before the pace is judged.
_WORTH_SECONDS = 2.0  # Of reading still to come. A helper takes about one to start.
_SHARE_SECONDS = 0.25
_HELPER_BYTES = 350 << 20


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
        run.workers.threads - 1, (run.memory.limit if run.memory.workspace else default_limit()) // (3 * _HELPER_BYTES)
    )
    with ExitStack() as stack:
        helped: Iterator[Records] = iter(())

        def consider_help() -> None:
            nonlocal helped
            if later and most and pace.wants_help(report.bytes_read, left, run.workers.threads):
                shares = _shares(later, _SHARE_SECONDS * report.bytes_read / pace.reading)
                count = min(most, len(shares))
                if not (workspace := run.memory.workspace):
                    stack.callback((workspace := Workspace()).close)
                stack.enter_context(run.memory.setting_aside(count * _HELPER_BYTES))
                stack.callback((helpers := Helpers(count, workspace)).close)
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
            del records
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
            del records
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
