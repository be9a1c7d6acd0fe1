"""`docsim openaire`: the parameters of OpenAIRE's workflow, turned into a run of `links`."""

import os
import re
from contextlib import nullcontext
from dataclasses import fields, replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import permutations
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Annotated, Any

import typer

from docsim.cli.links import links_outcome
from docsim.cli.messages import say, warn
from docsim.cli.properties import read_properties, referred_to, split_parameters, value_of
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
_REPORTS, _REPORT = "output_report_root_path", "output_report_relative_path"
_DEFAULT_PARALLEL, _DEFAULT_REPORT = 80, "document_similarity"
_UNDEFINED = "$UNDEFINED$"  # OpenAIRE's word for no value.
# The original's defaults are those of the preset.
_SETTINGS = {
    "tfidfTopnTermPerDocument": "top_terms",
    "similarityTopnDocumentPerDocument": "top_links",
    "removal_rate": "max_df",
    "removal_least_used": "min_df",
    "threshold_num_of_vector_elems_length": "min_terms",
    "sample": "sample",
}
_KNOWN = [_INPUT, _OUTPUT, *_SETTINGS, _PARALLEL, _JAVA, _REPORTS, _REPORT]
# What steers Oozie, the cluster, or the original's way to its result. Hadoop's own names all have dots.
_OF_HADOOP = re.compile(
    r""".+\..+ | (oozie|spark|sandbox|subproject|hive|pig|yarn|hadoop|zookeeper)\w* | \w*[qQ]ueue(Name)?
    | nameNode | jobTracker | resourceManager | masterNode | workingDir | workflowPath | mainDirectory | projectVersion
    | project | pool | (ds_)?(scheduler | tmpCompressionCodec | tfidfMinValue) | commonJarsPath | serialize_to_proto
    | remove_sideproducts | load_filterTerms_\w+ | active_documentssimilarity | metric_pusher_\w+""",
    re.VERBOSE,
)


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
    from docsim.runtime.workers import available_cores
    from docsim.writing.count_report import report_datastore, write_report
    from docsim.writing.datastore import similarity_datastore, write_similarity_part, write_similarity_parts
    from docsim.writing.guard import Output

    given = _with_aliases(read_properties(properties) if properties else {})
    given |= _with_aliases(split_parameters(parameters or []))
    unknown = _unknown(given)
    notes = [f"unknown parameter {name!r} is ignored. Did you mean {nearest(name, _KNOWN)!r}?" for name in unknown]
    for note in notes:
        warn(note)
    source, output, report = _places(given)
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
        command_job(
            _parts(source),
            None,
            method,
            on_engine(common, engine),
            Output(output),
            Output(report),
            also_read=[properties],
        ) as job,
        report_datastore(report) if report else nullcontext() as report_folder,  # It appears only after the links.
        similarity_datastore(output) as folder,
    ):
        job.run.warnings, job.run.spell = job.run.warnings + notes, _in_original_names
        if engine.engine == "spark":
            from docsim.spark.jobs import write_parts

            write_parts(job, engine, partial(write_similarity_part, folder), heap)
        else:
            write_similarity_parts(folder, find_links(job).batches)
        if report_folder:
            write_report(report_folder, job.run.counts["links"])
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
    sizes = re.findall(r"-Xmx(\S*)", value_of(given, _JAVA)) if _JAVA in given else []
    if _JAVA in given and not sizes:
        say(f"{_JAVA} has no effect here: only its -Xmx is used.")
    return parse_size(sizes[-1], f"-Xmx in {_JAVA}") if sizes else None


def _within_machine(memory: MemorySettings, heap: int, workers: int) -> MemorySettings:
    from docsim.runtime.memory import default_limit

    limit = min(heap * workers, default_limit())
    capped = ", capped by this machine" * (limit < heap * workers)
    say(f"{_JAVA} limits memory to {show_size(limit)}: its -Xmx for each of {counted(workers, 'worker')}{capped}.")
    return replace(memory, memory=limit)


def _with_aliases(given: dict[str, str]) -> dict[str, str]:
    """The workflow that calls this one has the same parameters, with `ds_` before them."""
    return {name: given[f"ds_{name}"] for name in _KNOWN if f"ds_{name}" in given} | given


def _unknown(given: dict[str, str]) -> list[str]:
    used = {*_KNOWN, *referred_to(given)}
    return [name for name in given if not {name, name.removeprefix("ds_")} & used and not _OF_HADOOP.fullmatch(name)]


def _places(given: dict[str, str]) -> tuple["Place", "Place", "Place | None"]:
    """The input, the output and the report. A folder that is replaced holds neither of the others."""
    from docsim.reading.remote import locate, resolved

    places = {name: locate(_required(given, name)) for name in (_INPUT, _OUTPUT)}
    if root := _optional(given, _REPORTS):
        places[_REPORTS] = locate(root) / (_optional(given, _REPORT).strip("/") or _DEFAULT_REPORT)
    parts = {name: PurePath(str(resolved(place))) for name, place in places.items()}
    for outer, inner in permutations(parts, 2):
        if outer != _INPUT and parts[inner].is_relative_to(parts[outer]):
            raise UsageError(f"{outer} must not be, or hold, {inner}.")
    source = places[_INPUT]
    if (
        "nameNode" in given
        and isinstance(source, Path)
        and not source.exists()
        and not any(map(str(source).count, "*?["))
    ):
        raise InputError(f"{source}: no such folder on this machine. For HDFS, begin each path with ${{nameNode}}.")
    return source, places[_OUTPUT], places.get(_REPORTS)


def _optional(given: dict[str, str], name: str) -> str:
    return value if name in given and (value := value_of(given, name)) != _UNDEFINED else ""


def _required(given: dict[str, str], name: str) -> str:
    if not (path := _optional(given, name)):
        raise UsageError(f"{name} is required. Give it as {name}=FOLDER.")
    return path


def _number(given: dict[str, str], name: str, kind: type) -> Any:
    value = value_of(given, name)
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
