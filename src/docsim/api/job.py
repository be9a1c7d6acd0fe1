"""What the functions and the commands share: common options, and the start and end of a run."""

import os
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypedDict, TypeVar

import orjson

from docsim.errors import DocsimWarning, UsageError, nearest
from docsim.index.store.manifest import read_manifest
from docsim.reading.inputs import Inputs
from docsim.reading.remote import locate, resolved
from docsim.runtime.memory import Memory
from docsim.runtime.run import Run
from docsim.runtime.workspace import Workspace
from docsim.settings import CommonSettings, InputSettings, MemorySettings, PathLike, RunSettings, Settings, TextSettings
from docsim.text.analyser import Analyser
from docsim.version import __version__
from docsim.writing.atomic import atomic_file

Kind = TypeVar("Kind", bound=Settings)


class Options(TypedDict, total=False):
    """The keyword arguments that every function on a collection takes. Each is the flag of the same name."""

    id_column: str | None
    title_column: str | None
    abstract_column: str | None
    keywords_column: str | None
    text_column: str | None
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


@dataclass
class Job:
    inputs: Inputs
    analyser: Analyser
    run: Run
    inherited: Mapping[str, Any]  # The settings of the first index among the inputs.

    def method(self, settings: Kind) -> Kind:
        return _inherit(settings, self.inherited)


@contextmanager
def start_job(
    data: Any,
    against: Any,
    method: Settings,
    common: CommonSettings,
    on_warning: Callable[[str], None] | None,
    outputs: Iterable[PathLike | None] = (),
) -> Iterator[Job]:
    """Check all that can be checked before the work. When the block ends well, the summary is written."""
    with ExitStack() as stack:
        run = stack.enter_context(_start_run(common, on_warning))
        written = [resolved(locate(path)) for path in (*outputs, common.run.summary) if path is not None]
        for path in written:
            if written.count(path) > 1:
                raise UsageError(f"{path.name} is named for two outputs. Give each its own file.")
        inputs = Inputs(data, against, common.input, run, written)
        inherited = _index_settings(inputs.indexes[0]) if inputs.indexes else {}
        method, text = _inherit(method, inherited), _inherit(common.text, inherited)
        analyser = Analyser(text)
        if common.memory and common.memory.work_dir is not None:
            if stamps := inputs.stamps():
                run.steps.fingerprint = repr((__version__, method, analyser.describe(), common.input, stamps))
            else:
                run.warn("This run cannot be resumed, since its input is not a plain file that can be read again.")
        summary = stack.enter_context(atomic_file(common.run.summary)) if common.run.summary is not None else None
        yield Job(inputs, analyser, run, inherited)
        if summary:
            settings = {**vars(method), **vars(text), **vars(common.input), "threads": run.workers.threads}
            if common.memory:
                run.details["memory"] = {"limit": run.memory.limit, "spilled": run.memory.spilled}
            report = {"version": __version__, "settings": settings, **run.summary()}
            summary.write(orjson.dumps(_plain(report), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


@contextmanager
def _start_run(common: CommonSettings, on_warning: Callable[[str], None] | None) -> Iterator[Run]:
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


def _index_settings(folder: Path) -> dict[str, Any]:
    manifest = read_manifest(folder)
    return manifest["settings"] | {name: manifest["text"][name] for name in ("language", "stop_words")}


def _inherit(settings: Kind, inherited: Mapping[str, Any]) -> Kind:
    """Each setting that is at its default takes the index's value. A preset keeps its own."""
    defaults = {} if getattr(settings, "preset", None) else vars(type(settings)())
    unset = [name for name in inherited.keys() & defaults.keys() if getattr(settings, name) == defaults[name]]
    return replace(settings, **{name: inherited[name] for name in unset})


def settings_from(kind: type[Kind], given: Mapping[str, Any]) -> Kind:
    """The settings of this kind among a function's arguments."""
    return kind(**{field.name: given[field.name] for field in fields(kind) if field.name in given})


def common_settings(options: Mapping[str, Any], method: Settings, is_large: bool) -> CommonSettings:
    known = (LargeOptions if is_large else Options).__annotations__
    for name in options.keys() - known.keys():
        raise TypeError(f"Unknown option {name!r}. Did you mean {nearest(name, [*known, *vars(method)])!r}?")
    return CommonSettings(
        settings_from(InputSettings, options),
        settings_from(TextSettings, options),
        settings_from(RunSettings, options),
        settings_from(MemorySettings, options) if is_large else None,
    )


@contextmanager
def library_job(
    data: Any,
    against: Any,
    method: Settings,
    options: Mapping[str, Any],
    outputs: Iterable[PathLike | None] = (),
    *,
    is_large: bool = False,
) -> Iterator[Job]:
    """As `start_job`, for a public function: its warnings become Python's, and point at its caller."""
    common = common_settings(options, method, is_large)
    with start_job(data, against, method, common, None, outputs) as job:
        yield job
    _warn_caller(job.run)


@contextmanager
def library_run(depth: int = 0) -> Iterator[Run]:
    """As `library_job`, for a function that takes no collection. `depth` counts the calls in between."""
    run = Run(1)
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
