"""`docsim openaire`: the parameters of OpenAIRE's workflow, turned into a run of `links`."""

import os
import re
from dataclasses import fields, replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from docsim.cli.links import links_outcome
from docsim.cli.messages import say, warn
from docsim.errors import InputError, UsageError, counted, nearest
from docsim.settings import (
    EngineSettings,
    LargeSettings,
    LinkSettings,
    MemorySettings,
    flag,
    parse_size,
    show_size,
    with_flags,
)

if TYPE_CHECKING:
    from docsim.reading.remote import Place

_INPUT, _OUTPUT, _PARALLEL, _JAVA = "input_document", "output_documents_similarity", "parallel", "mapredChildJavaOpts"
_DEFAULT_PARALLEL = 80
# The original's defaults are those of the preset.
_SETTINGS = {
    "tfidfTopnTermPerDocument": "top_terms",
    "similarityTopnDocumentPerDocument": "top_links",
    "removal_rate": "max_df",
    "removal_least_used": "min_df",
    "threshold_num_of_vector_elems_length": "min_terms",
    "sample": "sample",
}
_KNOWN = [_INPUT, _OUTPUT, *_SETTINGS, _PARALLEL, _JAVA]
_REFERENCE = re.compile(r"\$\{([^${}]+)\}")


def openaire(
    parameters: Annotated[
        list[str] | None, typer.Argument(metavar="NAME=VALUE...", help=f"The names are: {', '.join(_KNOWN)}.")
    ] = None,
    properties: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A Java properties file. NAME=VALUE arguments override it.")
    ] = None,
    *,
    common: LargeSettings,
    engine: EngineSettings,
) -> None:
    """Replace OpenAIRE's workflow: a DocumentMetadata datastore in, a DocumentSimilarity datastore out.

    \b
    Example: docsim openaire input_document=metadata output_documents_similarity=links removal_least_used=5
    """
    from docsim.cli.session import command_job, on_engine, say_summary
    from docsim.linking.pipeline import find_links
    from docsim.reading.remote import locate, resolved
    from docsim.runtime.workers import available_cores
    from docsim.writing.datastore import similarity_datastore, write_similarity_part, write_similarity_parts

    given = {**(_read_properties(properties) if properties else {}), **_split(parameters or [])}
    unknown = [name for name in given if name not in _KNOWN]
    notes = [f"unknown parameter {name!r} is ignored. Did you mean {nearest(name, _KNOWN)!r}?" for name in unknown]
    for note in notes:
        warn(note)
    source, output = locate(_path(given, _INPUT)), locate(_path(given, _OUTPUT))
    if f"{resolved(source)}/".startswith(f"{resolved(output)}/"):
        raise UsageError(f"{_OUTPUT} must not be, or hold, {_INPUT}.")
    method, heap = _method(given), _heap(given)
    parallel = _number(given, _PARALLEL, int) if _PARALLEL in given else _DEFAULT_PARALLEL
    if parallel < 1:
        raise UsageError(f"{_PARALLEL} must be 1 or more, not {parallel}.")
    workers = min(parallel, common.run.threads or available_cores())
    common = common._replace(run=replace(common.run, threads=workers))
    if engine.engine == "spark":
        engine = replace(engine, partitions=engine.partitions or (parallel if _PARALLEL in given else None))
    elif heap and common.memory and common.memory.memory is None:
        common = common._replace(memory=_within_machine(common.memory, heap, workers))

    with (
        command_job(_parts(source), None, method, on_engine(common, engine)) as job,
        similarity_datastore(output) as folder,
    ):
        job.run.warnings, job.run.spell = job.run.warnings + notes, _in_original_names
        if engine.engine == "spark":
            from docsim.spark.jobs import write_parts

            write_parts(job, engine, partial(write_similarity_part, folder), heap)
        else:
            write_similarity_parts(folder, find_links(job).batches)
    say_summary(job.run, links_outcome(job.run.counts), output)


def _parts(source: "Place") -> list[str]:
    """Whatever else lies in the folder, such as a README, is not part of the datastore."""
    if isinstance(source, Path):
        inside: list[Place] = [*sorted(source.glob("*"))]
    else:
        inside = [] if source.info().is_file else [file for file, _ in source.listing(recursive=False)]
    return [os.fspath(part) for part in inside if fnmatchcase(part.name, "[!_.]*.avro")] or [os.fspath(source)]


def _heap(given: dict[str, str]) -> int | None:
    """The last -Xmx counts, as in Java."""
    sizes = re.findall(r"-Xmx(\S*)", _value(given, _JAVA)) if _JAVA in given else []
    if _JAVA in given and not sizes:
        say(f"{_JAVA} has no effect here: only its -Xmx is used.")
    return parse_size(sizes[-1], f"-Xmx in {_JAVA}") if sizes else None


def _within_machine(memory: MemorySettings, heap: int, workers: int) -> MemorySettings:
    from docsim.runtime.memory import default_limit

    limit = min(heap * workers, default_limit())
    capped = ", capped by this machine" * (limit < heap * workers)
    say(f"{_JAVA} limits memory to {show_size(limit)}: its -Xmx for each of {counted(workers, 'worker')}{capped}.")
    return replace(memory, memory=limit)


def _split(parameters: list[str]) -> dict[str, str]:
    for parameter in parameters:
        if "=" not in parameter:
            raise UsageError(f"Expected NAME=VALUE, not {parameter!r}.")
    return dict(parameter.split("=", 1) for parameter in parameters)


def _read_properties(path: Path) -> dict[str, str]:
    import javaproperties

    try:
        content = path.read_bytes()
        try:
            return javaproperties.loads(content.decode("utf-8-sig"))
        except UnicodeDecodeError:  # Java's older default.
            return javaproperties.loads(content.decode("latin-1"))
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot read the properties ({getattr(error, 'strerror', error)}).") from None


def _value(given: dict[str, str], name: str, within: tuple[str, ...] = ()) -> str:
    """A parameter with each `${other}` filled in, as Oozie does."""
    if name not in given or name in within:
        raise UsageError(
            f"{within[-1]} refers to ${{{name}}}, which {'refers back' if name in given else 'is not set'}."
        )
    return _REFERENCE.sub(lambda other: _value(given, other[1], (*within, name)), given[name]).strip()


def _path(given: dict[str, str], name: str) -> str:
    if name not in given or not (path := _value(given, name)):
        raise UsageError(f"{name} is required. Give it as {name}=FOLDER.")
    return re.sub("^file:(//)?", "", path)


def _number(given: dict[str, str], name: str, kind: type) -> Any:
    value = _value(given, name)
    try:
        return kind(value)
    except ValueError:
        raise UsageError(f"{name} must be {'a whole number' if kind is int else 'a number'}, not {value!r}.") from None


def _method(given: dict[str, str]) -> LinkSettings:
    kinds = {field.name: field.metadata["kind"] for field in fields(LinkSettings)}
    values = {setting: _number(given, name, kinds[setting]) for name, setting in _SETTINGS.items() if name in given}
    # The original turns a cut off with a value beyond its range, such as 1.1 or -1.
    for setting, clamp, bound in (("max_df", min, 1.0), ("min_df", max, 0), ("min_terms", max, 0)):
        if setting in values:
            values[setting] = clamp(values[setting], bound)
    try:
        return LinkSettings(preset="openaire", **values)
    except UsageError as error:
        raise UsageError(_in_original_names(str(error))) from None


def _in_original_names(message: str) -> str:
    message = with_flags(message)
    for name, setting in _SETTINGS.items():
        message = message.replace(flag(setting), name)
    return message
