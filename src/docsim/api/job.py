"""What the functions and the commands share: common options, and the start and end of a run."""

import os
import re
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypedDict

import orjson

from docsim.corpus.job import Job, Kind
from docsim.errors import DocsimWarning, Warn, nearest
from docsim.index.as_input import index_settings, plan_for
from docsim.reading.plan import plan_reading, without_empty_folders
from docsim.runtime import Run
from docsim.runtime.memory import Memory
from docsim.runtime.workspace import Workspace
from docsim.settings import CommonSettings, IndexSettings, PathLike
from docsim.text.analyser import Analyser
from docsim.version import __version__
from docsim.writing.atomic import atomic_file
from docsim.writing.guard import Output, guarding, summary_file


class Options(TypedDict, total=False):
    """The keyword arguments that every function on a collection takes. Each is the flag of the same name."""

    id_column: str | None
    title_column: str | None
    abstract_column: str | None
    keywords_column: str | None
    text_column: str | Sequence[str] | None
    prefix_ids: bool
    encoding: str | None
    skip_bad: bool
    language: str
    stop_words: PathLike | Collection[str] | None
    threads: int | None
    summary: PathLike | None


class LargeOptions(Options, total=False):
    """Those of the functions that keep to a memory limit."""

    memory: str | int | None
    work_dir: PathLike | None


@contextmanager
def start_job(
    sides: Mapping[str, Any],
    method: Kind,
    common: CommonSettings,
    on_warning: Warn | None,
    outputs: Sequence[Output] = (),
    also_read: Sequence[object] = (),
    may_be_empty: bool = False,
) -> Iterator[Job[Kind]]:
    """Check all that can be checked before the work. When the block ends well, the summary is written."""
    with ExitStack() as stack:
        run = stack.enter_context(_start_run(common, on_warning))
        stack.enter_context(
            guarding(run, *outputs, summary_file(common.run.summary), also_read=[common.text.stop_words, *also_read])
        )
        if may_be_empty:
            sides = {name: without_empty_folders(data, run.warn) for name, data in sides.items()}
        plan = plan_reading(sides, common.input, run)
        inherited = index_settings(plan.indexes[0]) if plan.indexes else {}
        if not isinstance(method, IndexSettings):  # What an index stores says nothing of what a batch is to give.
            inherited = {name: inherited[name] for name in inherited.keys() - {"top_links", "with_"}}
        method, text = method.over(inherited), common.text.over(inherited)
        analyser, plan = Analyser(text), plan_for(plan, method)
        if common.memory and common.memory.work_dir is not None:
            if not isinstance(getattr(method, "model", None), str | None):
                run.warn("This run cannot be resumed, since one cannot tell whether a Python object is the same model.")
            elif stamps := plan.stamps():
                run.steps.fingerprint = repr((__version__, method, analyser.describe(), common.input, stamps))
            else:
                run.warn("This run cannot be resumed, since its input is not a plain file that can be read again.")
        with _summarising(run, common, method.values() | text.values() | common.input.values()):
            yield Job(plan, analyser, method, run)


@contextmanager
def start_run(
    common: CommonSettings, on_warning: Warn | None, outputs: Sequence[Output], also_read: Sequence[object]
) -> Iterator[Run]:
    """As `start_job`, for work that takes no collection."""
    with (
        _start_run(common, on_warning) as run,
        guarding(run, *outputs, summary_file(common.run.summary), also_read=also_read),
        _summarising(run, common, {}),
    ):
        yield run


@contextmanager
def _summarising(run: Run, common: CommonSettings, settings: dict[str, Any]) -> Iterator[None]:
    with nullcontext() if common.run.summary is None else atomic_file(common.run.summary) as summary:
        yield
        if summary:
            if common.memory:
                run.details["memory"] = {"limit": run.memory.limit, "spilled": run.memory.spilled}
            report = {"version": __version__, "settings": settings | {"threads": run.workers.threads}, **run.summary()}
            summary.write(orjson.dumps(_plain(report), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


@contextmanager
def _start_run(common: CommonSettings, on_warning: Warn | None) -> Iterator[Run]:
    """A run that fails or is interrupted leaves its finished steps behind, and nothing else."""
    workspace = memory = None
    if common.memory:
        workspace = Workspace(None if common.memory.work_dir is None else Path(common.memory.work_dir))
        memory = Memory(int(common.memory.memory or 0) or None, workspace)
    run, is_done = Run(common.run.threads, on_warning, memory), False
    try:
        yield run
        is_done = True
    finally:
        run.workers.close()
        if workspace:
            workspace.close(keep_steps=run.steps.has_saved and not is_done)


def refuse_unknown(options: Mapping[str, Any], known: list[str]) -> None:
    for name in options.keys() - known:
        raise TypeError(f"Unknown option {name!r}. Did you mean {nearest(name, known)!r}?")


@contextmanager
def library_job(
    data: Any,
    against: Any,
    method: Kind,
    options: Mapping[str, Any],
    outputs: Sequence[Output] = (),
    is_large: bool = False,
    may_be_empty: bool = False,
) -> Iterator[Job[Kind]]:
    """As `start_job`, for a public function: its warnings become Python's, and point at its caller."""
    refuse_unknown(options, [*(LargeOptions if is_large else Options).__annotations__, *method.values()])
    common = CommonSettings.among(options, is_large)
    with start_job(named_sides(data, against), method, common, None, outputs, may_be_empty=may_be_empty) as job:
        yield job
    _warn_caller(job.run)


def named_sides(data: Any, against: Any) -> dict[str, Any]:
    return {"data": data} if against is None else {"data": data, "against": against}


@contextmanager
def library_run(
    *outputs: Output, also_read: Sequence[object] = (), depth: int = 0, common: CommonSettings | None = None
) -> Iterator[Run]:
    """As `library_job`, for a function that takes no collection. `depth` counts the calls in between.

    Without `common`, it is the lightest run there is: one thread, and no limit.
    """
    with ExitStack() as stack:
        run = stack.enter_context(start_run(common, None, outputs, also_read)) if common else Run(1)
        if outputs and not common:
            stack.enter_context(guarding(run, *outputs, also_read=also_read))
        yield run
    _warn_caller(run, depth)


def _warn_caller(run: Run, depth: int = 0) -> None:
    for message in run.warnings:
        warnings.warn(message, DocsimWarning, stacklevel=5 + depth)


def _plain(value: Any) -> Any:
    """`value` in JSON's types. A file name need not be valid Unicode, and JSON must be."""
    if isinstance(value, str) and "://" in value:
        value = re.sub(r"//[^/\s]*@", "//", value)  # A password.
    if isinstance(value, str | os.PathLike):
        return os.fspath(value).encode(errors="backslashreplace").decode()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, Collection):
        return [_plain(item) for item in (sorted(value) if isinstance(value, set | frozenset) else value)]
    return value
