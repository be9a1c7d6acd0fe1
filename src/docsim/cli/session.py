"""What every command does around its pipeline: progress, where the result goes, and the closing lines."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from docsim.api.job import named_sides, start_job, start_run
from docsim.cli.messages import say, warn
from docsim.cli.progress import show_progress
from docsim.corpus.job import Job, Kind
from docsim.errors import UsageError, counted
from docsim.reading.formats.delimited import CSV
from docsim.reading.remote import locate
from docsim.records import Result
from docsim.runtime import Run
from docsim.runtime.system import keep_freed_memory
from docsim.settings import CommonSettings, EngineSettings, MemorySettings, PathLike, RunSettings, with_flags
from docsim.writing.guard import Output
from docsim.writing.output import table_output, write_table

_REASONS = {
    "repeated": "repeated under the same id",
    "not_sampled": "outside the sample",
    "no_text": "without text",
    "no_terms": "with only stop words",
    "too_few_terms": "with too few terms",
}
_SHOWN_ROWS = 1000
_AMPLE_MEMORY = 4 << 30
_ONE_THREAD = CommonSettings(run=RunSettings(threads=1))


@contextmanager
def command_job(
    inputs: list[str],
    against: list[str] | None,
    method: Kind,
    common: CommonSettings,
    *outputs: Output,
    also_read: Sequence[object] = (),
    may_be_empty: bool = False,
) -> Iterator[Job[Kind]]:
    """A job whose inputs are all names of files, with progress and warnings on standard error."""
    sides = named_sides(list(map(locate, inputs)), list(map(locate, against)) if against else None)
    with start_job(sides, method, common, warn, outputs, also_read, may_be_empty) as job, show_progress(job.run):
        job.run.say, job.run.spell = say, with_flags
        if job.run.memory.workspace and job.run.memory.limit >= _AMPLE_MEMORY:
            keep_freed_memory()
        yield job


def on_engine(common: CommonSettings, engine: EngineSettings) -> CommonSettings:
    if engine.engine == "local":
        return common
    if common.memory != MemorySettings():
        raise UsageError("--memory and --work-dir are for one machine. On Spark, --partitions sizes the tasks.")
    warnings.filterwarnings("ignore", category=FutureWarning, module="pyspark")  # Of pandas, which is not used here.
    return common._replace(memory=None)


@contextmanager
def command_run(
    *outputs: Output, also_read: Sequence[object] = (), common: CommonSettings = _ONE_THREAD
) -> Iterator[Run]:
    """As `command_job`, for a command that reads no collection."""
    with start_run(common, warn, outputs, also_read) as run, show_progress(run):
        run.spell = with_flags
        yield run


class Destination:
    """Where a table goes: a file, CSV in a pipe, or a table for a person to read."""

    def __init__(self, output: str | None) -> None:
        self.path = None if output == "-" else output
        self.is_terminal = output is None and sys.stdout.isatty()
        self._first: list[dict[str, Any]] = []
        self._rows = 0

    @property
    def keep(self) -> list[str]:
        """The fields of the records that are shown beside their ids."""
        return ["title"] if self.is_terminal else []

    def output(self, columns: Sequence[str], holds_records: bool = False) -> Output:
        return Output(self.path, columns, holds_records=holds_records)

    def open(self) -> AbstractContextManager[Callable[[Result], None]]:
        if self.path is not None:
            return table_output(self.path)
        return nullcontext(self._hold if self.is_terminal else self._pipe)

    def show(self, kind: str) -> None:
        """Draw the rows that were held for a terminal, by `tables.draw_KIND`. Call it once the progress bar is gone."""
        if self._first:
            from docsim.cli import tables

            getattr(tables, f"draw_{kind}")(self._first)
        if self._rows > len(self._first):
            say(f"These are the first {len(self._first):,} of {self._rows:,} rows. For all, use -o FILE or a pipe.")

    def _hold(self, result: Result) -> None:
        for batch in result.batches:
            self._first += batch[: _SHOWN_ROWS - len(self._first)].to_pylist()
            self._rows += batch.num_rows

    def _pipe(self, result: Result) -> None:
        write_table(sys.stdout.buffer, CSV, result)
        sys.stdout.buffer.flush()


def say_summary(run: Run, outcome: str, path: PathLike | None) -> None:
    """The closing lines: what was read, what took no part and why, and what came of it."""
    counts = run.counts
    notes = [f"{counts['skipped_bad']:,} more skipped as bad"] if counts["skipped_bad"] else []
    notes += [f"{counted(counts['placeholders'], 'placeholder')} taken as missing"] if counts["placeholders"] else []
    notes += [f"{counted(counts['deleted'], 'deleted record')} left out"] if counts["deleted"] else []
    notes += [f"{counted(counts['null_records'], 'null')} passed over"] if counts["null_records"] else []
    is_index = [file["format"] for file in run.details["files"]] == ["index"]
    files = "an index" if is_index else counted(len(run.details["files"]), "file")
    read = counted(counts["read"] + counts["library_records"] + counts["test_rows"], "record")
    say(f"Read {read} from {files}{''.join('; ' + note for note in notes)}.")
    if reasons := [f"{count:,} {_REASONS[reason]}" for reason, count in run.no_part.items() if count]:
        say(f"Took no part: {', '.join(reasons)}.")
    if "embedded_texts" in counts:
        say(f"Embedded {counted(counts['embedded_texts'], 'text')}, and found {counts['cached_texts']:,} in the cache.")
    if (search := run.details.get("embedding_search")) and search["probes"] < search["cells"]:
        say(f"The search by embedding found {search['recall']:.0%} of the nearest, in a sample. Words find more.")
    say(f"{outcome} in {run.summary()['seconds']['total']:.1f} s{f', written to {locate(path)}' if path else ''}.")
